"""Choosing the stored results that belong together."""

import pandas as pd

from nidsbench.protocol.rules import PROTOCOL

RECORD_KEYS = [
    *("dataset", "detector", "defense", "view", "track", "attack", "threat", "budget", "target"),
    "seed",
]


def latest_profile(frame: pd.DataFrame, protocol: str = PROTOCOL.name) -> str | None:
    rows = _by_precedence(frame[frame["protocol"] == protocol])
    return str(rows["profile"].iloc[-1]) if len(rows) else None


def current(
    frame: pd.DataFrame, profile: str | None = None, protocol: str = PROTOCOL.name
) -> pd.DataFrame:
    """The rows of `Store.frame` that may be compared with each other.

    They are of one protocol and one profile (by default the one last run), and of the files and
    plugin code that were last used under each name. What was measured here comes before imports.
    """
    profile = profile or latest_profile(frame, protocol)
    rows = _by_precedence(frame[(frame["protocol"] == protocol) & (frame["profile"] == profile)])
    # A dataset that once could not be read at all, and has been read since.
    unread = rows["fingerprint"].isna() & rows.duplicated("dataset", keep="last")
    rows = rows[~unread]
    files = rows.groupby("dataset")["fingerprint"].last()
    rows = rows[rows["fingerprint"].isna() | (rows["fingerprint"] == rows["dataset"].map(files))]
    of_target = rows["target"].map(files)
    rows = rows[of_target.isna() | (rows["target_fingerprint"] == of_target)]
    code = rows.groupby(["detector", "defense"], dropna=False)["entry"].transform("last")
    rows = rows[rows["entry"].isna() | (rows["entry"] == code)]
    return rows.drop_duplicates([*RECORD_KEYS, "goal"], keep="last").sort_index()


def _by_precedence(rows: pd.DataFrame) -> pd.DataFrame:
    order = rows.assign(local=rows["origin"].isna()).sort_values(
        ["local", "used_at"], kind="stable"
    )
    return rows.loc[order.index]
