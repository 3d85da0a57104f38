"""The command line's jobs as Python functions that return pandas DataFrames."""

from pathlib import Path
from typing import Any

import pandas as pd

from nidsbench import folders
from nidsbench.console import plain_console
from nidsbench.protocol.ranking import rank
from nidsbench.reports.records import records
from nidsbench.store.selection import current
from nidsbench.store.store import Store


def run(*, config: str | Path | None = None, progress: bool = True, **options: Any) -> pd.DataFrame:
    """Run a benchmark, and return its figures as `results` does.

    The options are the keys of a configuration file, such as `all=True`, `datasets`, `detectors`
    and `db`. A plugin may be a name or an instance, and a dataset also a path or a DataFrame.
    Results that failed are in the returned frame's `attrs["failures"]`.
    """
    from nidsbench.runner.config import Config
    from nidsbench.runner.run import Run

    settings = Config.of(Path(config) if config else None, **options)
    rows = Run([settings], plain_console(stderr=True, quiet=not progress)).execute()
    return records(rows)


def results(db: str | Path | None = None, *, profile: str | None = None) -> pd.DataFrame:
    """The stored figures, a row each. The profile is by default the one last run."""
    return records(_current(db, profile))


def ranking(
    db: str | Path | None = None,
    *,
    dataset: str | None = None,
    view: str = "full",
    profile: str | None = None,
) -> pd.DataFrame:
    """The overall ranking, or that of one dataset."""
    return rank(_current(db, profile), dataset, view)


def _current(db: str | Path | None, profile: str | None) -> pd.DataFrame:
    return current(Store(Path(db or folders.database_file())).frame(), profile)
