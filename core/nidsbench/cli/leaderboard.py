"""`nidsbench leaderboard`."""

from nidsbench.cli.options import Database


def leaderboard(db: Database = None) -> None:
    """Browse the results."""
