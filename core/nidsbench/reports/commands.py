"""The command that measures an entry again."""

import shlex

import pandas as pd

from nidsbench.protocol.rules import PROFILES


def reproducing_command(rows: pd.DataFrame) -> str:
    """For one entry's rows. Every name is quoted, so that a shell takes it as text."""
    first = rows.iloc[0]
    # Own data goes by its name and a hash; where it lies is not stored.
    datasets = [
        f"PATH/TO/{n.partition('@')[0]}" if "@" in n else n for n in rows["dataset"].unique()
    ]
    options = {
        "detector": [first["detector"]],
        "defense": rows["defense"].dropna().unique(),
        "dataset": sorted(datasets),
        "profile": [first["profile"]],
    }
    own = rows[rows["track"] != "cross-dataset"]
    if set(own["view"]) - {"full"}:
        options["view"] = sorted(rows["view"].unique())
    if (seeds := sorted(rows["seed"].unique())) != list(PROFILES[first["profile"]].seeds):
        options["seed"] = seeds
    words = [
        word for name, values in options.items() for it in values for word in (f"--{name}", it)
    ]
    return shlex.join(["nidsbench", "run", *map(str, words)])
