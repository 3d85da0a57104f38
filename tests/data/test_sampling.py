"""The streamed sample is the one that a reader of the whole table would take."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from nidsbench import quotas
from nidsbench.data.hashing import mix
from nidsbench_datasets.tables import formats, reader
from nidsbench_datasets.tables.reservoir import Reservoir

FAMILIES = ["benign", "a", "b", "c"]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(0, 150), min_size=4, max_size=4), st.integers(2, 80), st.integers(0, 99)
)
def test_pruning_while_streaming_changes_nothing(sizes, limit, seed):
    random = np.random.default_rng(seed)
    codes = np.repeat(range(4), [sizes[0] + 1, *sizes[1:]])
    ids = mix(np.arange(len(codes), dtype=np.uint64), seed)
    stream = np.r_[np.arange(len(ids)), random.integers(0, len(ids), 50)]
    stream = random.permutation(stream) if seed % 2 else np.sort(stream)[::-1]
    reservoir = Reservoir(1, limit)
    for rows in np.array_split(stream, 9):
        used, own = np.unique(codes[rows], return_inverse=True)
        names = [FAMILIES[code] for code in used]
        reservoir.add(rows[None].astype(float), ids[rows], ids[rows], names, own, test=False)

    quota = quotas(
        dict(zip(FAMILIES, np.bincount(codes, minlength=4).tolist(), strict=True)), limit
    )
    order = np.argsort(ids)
    expected = [order[codes[order] == code][: quota[name]] for code, name in enumerate(FAMILIES)]
    assert sorted(reservoir.sample()[0][:, 0]) == sorted(np.concatenate(expected))
    assert reservoir.distinct() == len(ids)


def test_rare_rows_survive_and_order_does_not_matter(write, load, monkeypatch):
    monkeypatch.setattr(reader, "MAX_ROWS", 100)
    monkeypatch.setattr(formats, "BLOCK_BYTES", 4000)
    rows = np.arange(6000)
    table = pd.DataFrame(
        {
            "size": rows % 3000,
            "port": rows,  # no feature, so it tells duplicates apart only after the fact
            "service": np.array(["web", "dns", "mail"])[rows % 3],
            "label": np.where(rows % 600, "flood", "benign"),
        }
    )
    first = load(write("first.csv", table))
    shuffled = table.sample(frac=1, random_state=0)
    write("second/a.csv", shuffled[:999])
    second = load(write("second/b.csv", shuffled[999:]).parent)
    assert first.describe()["families"] == {"flood": 95, "benign": 5}
    assert first.reading.dropped == {"duplicate": 3000, "beyond the sample of 100": 2900}
    np.testing.assert_array_equal(first.reading.flows.values, second.reading.flows.values)
