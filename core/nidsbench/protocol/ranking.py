"""The ranking rule, shared by the command line, the Python API and the leaderboard."""

from typing import Any

import numpy as np
import pandas as pd

from nidsbench.protocol.rules import (
    HEADLINE_BUDGET,
    HEADLINE_DATASETS,
    HEADLINE_THREAT,
    MAX_RANKED_FPR,
    PROFILES,
    WORST_CASE,
)
from nidsbench.protocol.suspects import suspicions

ENTRY = ["detector", "defense"]
COLUMNS = [
    *("rank", *ENTRY, "supervised", "robust", "robust_low", "robust_high", "edited_fpr"),
    *("detection_rate", "fpr", "auroc", "cross_auroc", "cross_detection_rate", "cross_fpr"),
    *("p99_ms", "tied", "suspect", "zeroed", "note", "imported"),
]
_METRICS = ["detection_rate", "fpr", "edited_fpr", "flows", "auroc", "p99_ms"]
_Z = 1.96
_STUDENT_T = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78, 6: 2.57, 7: 2.45, 8: 2.36, 9: 2.31}


def headline_datasets(results: pd.DataFrame, view: str = "full") -> list[str]:
    """The datasets that the overall ranking averages over."""
    measured = (results["status"] == "ok") & (results["view"] == view) & ~results["synthetic"]
    held = results.loc[measured & (results["track"] != "cross-dataset"), "dataset"].unique()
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
    the entry above; `zeroed` names the datasets that count as zero for their false positives. An
    entry that cannot be ranked has no `rank`, and a `note` that says why.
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
    table = table.join(
        cross_dataset_means(rows, ["auroc", "detection_rate", "fpr"]).add_prefix("cross_")
    )
    timed = timed_on_one_machine(ok).groupby([*ENTRY, "dataset"])
    table["p99_ms"] = timed["p99_ms"].median().groupby(ENTRY).max()

    threat = ranked_threat(results, dataset)
    attacked = own[(own["track"] == "adaptive") & (own["threat"] == threat)]
    worst = attacked[(attacked["attack"] == WORST_CASE) & (attacked["budget"] == HEADLINE_BUDGET)]
    worst = worst.assign(suspect=suspicions(attacked))
    table["note"] = _missing(table.index, own, worst)
    table = table.join(_robust(_like_for_like(worst, table.index[table["note"] == ""])))
    unusable = table["too_many_alarms"].eq(True)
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
    # Rounded, so that equal counts of flows give equal ranks.
    table = entries[["robust", "edited_fpr"]].mean().round(10)
    width = entries["squared_width"].sum() ** 0.5 / entries.size()
    table["robust_low"] = (table["robust"] - width).clip(lower=0)
    table["robust_high"] = (table["robust"] + width).clip(upper=1)
    table["too_many_alarms"] = entries["too_many_alarms"].all()
    zeroed = each[~usable].reset_index("dataset")["dataset"]
    table["zeroed"] = zeroed.groupby(ENTRY).agg(", ".join)
    table["suspect"] = worst.groupby(ENTRY)["suspect"].agg(
        lambda found: "; ".join(sorted({s for text in found for s in text.split("; ") if s}))
    )
    return table


def _required(own: pd.DataFrame, worst: pd.DataFrame) -> set[tuple[str, int]]:
    """The datasets and seeds that an entry needs: those that any entry was run on.

    Left out are a dataset on which the threat model applies to no entry, and seeds beyond the
    profile's own, so that trying one on a single entry does not unrank the others.
    """
    runs = own[own["status"] != "skipped"].drop_duplicates(["dataset", "seed"])
    exempt = (worst["status"] == "skipped").groupby(worst["dataset"]).all()
    runs = runs[~runs["dataset"].isin(exempt.index[exempt])]
    profile = PROFILES.get(own["profile"].iloc[0])
    usual = runs["seed"].isin(profile.seeds if profile else ())
    runs = runs[usual | ~usual.groupby(runs["dataset"]).transform("any")]
    return _tuples(runs, ["dataset", "seed"])


def _missing(entries: pd.Index, own: pd.DataFrame, worst: pd.DataFrame) -> list[str]:
    """Why each entry cannot be ranked, or an empty string.

    An attack that does not apply leaves the worst case whole. A dataset that the entry declined
    does not, or a detector could rise by declining the hard ones.
    """
    required = _required(own, worst)
    have = _tuples(worst[worst["status"] == "ok"], [*ENTRY, "dataset", "seed"])
    failed = _tuples(own[own["status"] == "failed"], [*ENTRY, "dataset"])
    whole = own["attack"].isna() | (own["attack"] == WORST_CASE)
    declined = _tuples(
        own[whole & (own["status"] == "skipped") & (own["threat"] != "feature")],
        [*ENTRY, "dataset"],
    )
    notes = []
    for entry in entries:
        lacking = sorted({name for name, seed in required if (*entry, name, seed) not in have})
        gaps = {(*entry, name) for name in lacking}
        cause = (
            "failed" if gaps & failed else "does not run" if gaps <= declined else "no worst case"
        )
        notes.append(f"incomplete: {cause} on {', '.join(lacking)}" if lacking else "")
    return notes if required else ["the ranked threat model does not apply"] * len(entries)


def _like_for_like(worst: pd.DataFrame, complete: pd.Index) -> pd.DataFrame:
    """The complete entries' results, on the datasets and seeds that every one of them has."""
    worst = worst[(worst["status"] == "ok") & pd.MultiIndex.from_frame(worst[ENTRY]).isin(complete)]
    return worst[worst.groupby(["dataset", "seed"])["status"].transform("size") == len(complete)]


def _tuples(rows: pd.DataFrame, columns: list[str]) -> set[Any]:
    return set(rows[columns].drop_duplicates().itertuples(index=False, name=None))


def cross_dataset_pairs(results: pd.DataFrame) -> pd.DataFrame:
    """The cross-dataset results of each pair of datasets in the pair's most exact view."""
    cross = results[(results["track"] == "cross-dataset") & (results["status"] == "ok")]
    exact = (cross["view"] != "core").groupby([cross["dataset"], cross["target"]]).transform("any")
    return cross[(cross["view"] != "core") == exact]


def cross_dataset_means(results: pd.DataFrame, figures: list[str]) -> pd.DataFrame:
    """Means over `cross_dataset_pairs` by `ENTRY`: missing for an entry that lacks a pair."""
    cross = cross_dataset_pairs(results).fillna({"defense": ""})
    pairs = cross.groupby([*ENTRY, "dataset", "target"])[figures].mean().groupby(ENTRY)
    return pairs.mean().where(pairs.size() == len(cross.drop_duplicates(["dataset", "target"])))


def timed_on_one_machine(ok: pd.DataFrame) -> pd.DataFrame:
    """The latency results of one machine: the last used here, or else the last imported."""
    timed = ok[ok["track"] == "latency"]
    local = timed[timed["origin"].isna()]
    timed = (local if len(local) else timed).sort_values("used_at", kind="stable")
    return timed[timed["hardware"].isin(timed["hardware"].tail(1))]


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(ranked=table["note"] == "").reset_index()
    table = table.sort_values(["ranked", "robust", "detection_rate"], ascending=False)
    robust = table["robust"].where(table["ranked"])
    table["rank"] = robust.rank(method="min", ascending=False).astype("Int64")
    table["tied"] = table["ranked"] & (table["robust_high"] >= table["robust_low"].shift())
    table["defense"] = table["defense"].where(table["defense"] != "")
    return table.fillna({"suspect": "", "zeroed": ""})[COLUMNS].reset_index(drop=True)
