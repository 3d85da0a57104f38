"""Reading the database once for each state that it is in, for every visitor."""

from functools import cache, lru_cache
from pathlib import Path

from nidsbench import folders
from nidsbench.protocol.rules import PROTOCOL
from nidsbench.reports.board import Board
from nidsbench.store.selection import current, latest_profile
from nidsbench.store.store import Store


class Snapshot:
    """profiles: those with results under today's protocol, the one last run first."""

    def __init__(self, store: Store, *, reference: bool = False) -> None:
        frame = store.frame()
        frame = frame[frame["protocol"] == PROTOCOL.name]
        last = latest_profile(frame)
        self.profiles: list[str] = sorted(frame["profile"].unique(), key=lambda p: (p != last, p))
        self.board = cache(lambda profile: Board(store, current(frame, profile)))
        self.reference = reference


def latest(db: Path | None) -> Snapshot | None:
    """The results as they are now, or None if there are none."""
    path = db or folders.database_file()
    snapshot = _read(path, stamp(db)) if stamp(db) else None
    return snapshot if snapshot and snapshot.profiles else None


def stamp(db: Path | None) -> tuple[int, int] | None:
    """Changes whenever the database is written to."""
    path = db or folders.database_file()
    status = path.stat() if path.is_file() else None
    return (status.st_mtime_ns, status.st_size) if status and status.st_size else None


@lru_cache(maxsize=1)
def _read(path: Path, stamp: object) -> Snapshot:
    return Snapshot(Store(path))
