"""Results as records: one row a figure."""

import pandas as pd

from nidsbench.protocol.suspects import suspicions
from nidsbench.store import tables
from nidsbench.store.selection import RECORD_KEYS

_MARKS = ["profile", "synthetic"]


def records(rows: pd.DataFrame) -> pd.DataFrame:
    """`RECORD_KEYS`, `metric` and `value`, then `profile` and `synthetic`, from `Store.frame` rows.

    A failed result has no figures; it is listed in `attrs["failures"]`.
    """
    wide = rows.assign(suspect=(suspicions(rows) != "").astype(float))
    metrics = [name for name in wide.columns if name not in tables.results.c]
    long = wide.melt([*RECORD_KEYS, *_MARKS], metrics, "metric").dropna(subset="value")
    long = long.sort_values([*RECORD_KEYS, "metric"], na_position="first", ignore_index=True)
    long = long[[*RECORD_KEYS, "metric", "value", *_MARKS]]
    long.attrs["failures"] = problems(rows, "failed").to_dict("records")
    return long


def problems(rows: pd.DataFrame, status: str) -> pd.DataFrame:
    """The results that failed, or were skipped, with each cause once and how many it affected."""
    keys = ["dataset", "detector", "defense", "message"]
    found = rows[rows["status"] == status].groupby(keys, dropna=False)
    return found.size().rename("results").reset_index()
