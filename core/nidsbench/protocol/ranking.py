"""The ranking rule, shared by the command line, the Python API and the leaderboard."""

import numpy as np
import pandas as pd

from nidsbench.protocol.rules import (
    HEADLINE_BUDGET,
    HEADLINE_DATASETS,
    HEADLINE_THREAT,
    MAX_RANKED_FPR,
    WORST_CASE,
)
from nidsbench.protocol.suspects import suspicions

ENTRY = ["detector", "defense"]
COLUMNS = [
    *("rank", *ENTRY, "supervised", "robust", "robust_low", "robust_high", "edited_fpr"),
    *("detection_rate", "fpr", "auroc", "cross_auroc", "p99_ms", "tied", "suspect", "note"),
    "imported",
]
_METRICS = ["detection_rate", "fpr", "edited_fpr", "flows", "auroc", "p99_ms"]
_Z = 1.96
_STUDENT_T = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78, 6: 2.57, 7: 2.45, 8: 2.36, 9: 2.31}


def headline_datasets(results: pd.DataFrame, view: str = "full") -> list[str]:
    """The datasets that the overall ranking averages over."""
    measured = results[(results["status"] == "ok") & (results["view"] == view)]
    held = set(
        measured.loc[~measured["synthetic"] & (measured["track"] != "cross-dataset"), "dataset"]
    )
    return [name for name in HEADLINE_DATASETS if name in held]


def ranked_threat(results: pd.DataFrame, dataset: str | None = None) -> str:
    """`traffic`, or `feature` for a dataset whose columns cannot express a traffic edit."""
    worst = results[(results["dataset"] == dataset) & (results["attack"] == WORST_CASE)]
    status = worst.loc[worst["threat"] == HEADLINE_THREAT, "status"]
    return "feature" if len(status) and (status == "skipped").all() else HEADLINE_THREAT


def rank(results: pd.DataFrame, dataset: str | None = None, view: str = "full") -> pd.DataFrame:
    """The table of one dataset, or the overall one, from `selection.current` results.

    One row an entry, best first, with `COLUMNS`. `robust` is the mean over datasets of the
    worst-case detection rate, with a 95% interval; `tied` says that the interval overlaps that of
    the entry above. An entry that cannot be ranked has no `rank`, and a `note` that says why.
    """
    datasets = [dataset] if dataset else headline_datasets(results, view)
    rows = results[results["dataset"].isin(datasets) & results["detector"].notna()]
    rows = rows.reindex(columns=rows.columns.union(_METRICS)).fillna({"defense": ""})
    own = rows[(rows["view"] == view) & (rows["track"] != "cross-dataset")]
    attempted = own[own["status"] != "skipped"]
    if attempted.empty:
        return pd.DataFrame(columns=COLUMNS)
    ok = own[own["status"] == "ok"]

    entries = attempted.groupby(ENTRY)
    table = pd.concat([entries["supervised"].first(), entries["origin"].count() > 0], axis=1)
    table = table.rename(columns={"origin": "imported"})
    clean = ok[ok["track"] == "clean"].groupby([*ENTRY, "dataset"])
    table = table.join(clean[["detection_rate", "fpr", "auroc"]].mean().groupby(ENTRY).mean())
    table["cross_auroc"] = _cross_auroc(rows)
    table["p99_ms"] = _latency(ok)

    threat = ranked_threat(results, dataset)
    own = own.assign(suspect=suspicions(own))
    worst = own[
        (own["attack"] == WORST_CASE)
        & (own["threat"] == threat)
        & (own["budget"] == HEADLINE_BUDGET)
    ]
    table = table.join(_robust(worst[worst["status"] == "ok"]))
    table["note"] = _missing(table.index, attempted, worst)
    table.loc[table["note"] != "", ["robust", "robust_low", "robust_high"]] = np.nan
    unusable = table["too_many_alarms"].eq(True) & (table["note"] == "")
    table.loc[unusable, "note"] = f"flags over {MAX_RANKED_FPR:.0%} of benign flows"
    return _in_order(table)


def _robust(worst: pd.DataFrame) -> pd.DataFrame:
    grouped = worst.groupby([*ENTRY, "dataset"])
    each = grouped[["detection_rate", "fpr", "edited_fpr", "flows"]].mean()
    seeds, usable = grouped.size(), each["fpr"] <= MAX_RANKED_FPR
    # The wider of two intervals: Agresti-Coull over the attacked flows, Student's over the seeds.
    flows = each["flows"] * seeds + _Z**2
    centre = (each["detection_rate"] * (flows - _Z**2) + _Z**2 / 2) / flows
    sampling = _Z * (centre * (1 - centre) / flows) ** 0.5
    between = seeds.map(_STUDENT_T).fillna(2.26) * grouped["detection_rate"].sem().fillna(0)
    each["robust"] = each["detection_rate"] * usable
    each["squared_width"] = (np.maximum(sampling, between) * usable) ** 2
    each["too_many_alarms"] = ~usable

    entries = each.groupby(ENTRY)
    table = entries[["robust", "edited_fpr"]].mean()
    width = entries["squared_width"].sum() ** 0.5 / entries.size()
    table["robust_low"] = (table["robust"] - width).clip(lower=0)
    table["robust_high"] = (table["robust"] + width).clip(upper=1)
    table["too_many_alarms"] = entries["too_many_alarms"].all()
    table["suspect"] = worst.groupby(ENTRY)["suspect"].agg(
        lambda found: "; ".join(sorted({s for text in found for s in text.split("; ") if s}))
    )
    return table


def _missing(entries: pd.Index, attempted: pd.DataFrame, worst: pd.DataFrame) -> list[str]:
    """What each entry lacks of the datasets and seeds that any entry was run on."""
    wanted = set(zip(attempted["dataset"], attempted["seed"], strict=True))
    settled = worst[worst["status"] != "failed"]
    have = set(settled[[*ENTRY, "dataset", "seed"]].itertuples(index=False, name=None))
    measured = set(settled.loc[settled["status"] == "ok", ENTRY].itertuples(index=False, name=None))
    failed = set(attempted.loc[attempted["status"] == "failed", ENTRY].itertuples(index=False))
    notes = []
    for entry in entries:
        lacking = sorted({name for name, seed in wanted if (*entry, name, seed) not in have})
        if lacking:
            cause = "failed" if entry in failed else "no worst case"
            notes.append(f"incomplete: {cause} on {', '.join(lacking)}")
        else:
            notes.append("" if entry in measured else "the ranked threat model does not apply")
    return notes


def _cross_auroc(rows: pd.DataFrame) -> pd.Series:
    """Mean zero-shot AUROC over each pair's most exact view, for entries that have every pair."""
    cross = rows[(rows["track"] == "cross-dataset") & (rows["status"] == "ok")]
    exact = (cross["view"] != "core").groupby([cross["dataset"], cross["target"]]).transform("any")
    cross = cross[(cross["view"] != "core") == exact]
    pairs = cross.groupby([*ENTRY, "dataset", "target"])["auroc"].mean().groupby(ENTRY)
    return pairs.mean().where(pairs.size() == len(cross.drop_duplicates(["dataset", "target"])))


def _latency(ok: pd.DataFrame) -> pd.Series:
    """The slowest dataset's p99, on one machine: the last used here, or else the last imported."""
    timed = ok[ok["track"] == "latency"]
    local = timed[timed["origin"].isna()]
    timed = (local if len(local) else timed).sort_values("used_at")
    timed = timed[timed["hardware"].isin(timed["hardware"].tail(1))]
    return timed.groupby([*ENTRY, "dataset"])["p99_ms"].median().groupby(ENTRY).max()


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(ranked=table["note"] == "").reset_index()
    table = table.sort_values(["ranked", "robust", "detection_rate"], ascending=False)
    robust = table["robust"].where(table["ranked"])
    table["rank"] = robust.rank(method="min", ascending=False).astype("Int64")
    table["tied"] = table["ranked"] & (table["robust_high"] >= table["robust_low"].shift())
    table["defense"] = table["defense"].where(table["defense"] != "")
    return table.fillna({"suspect": ""})[COLUMNS].reset_index(drop=True)
