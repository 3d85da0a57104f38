"""The script that Streamlit runs for every page. Its argument is the database, if one was named."""

import sys
from pathlib import Path

from nidsbench_leaderboard.layout import show

show(Path(sys.argv[1]) if sys.argv[1:] else None)
