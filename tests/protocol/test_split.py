import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nidsbench import BENIGN, NotApplicable
from nidsbench.protocol.rules import PROFILES, PROTOCOL
from nidsbench.protocol.split import split
from toys import flows_of, table

QUICK = PROFILES["quick"]


def parts_of(flows, seed=0, view="full", protocol=PROTOCOL):
    result = split(flows, view, seed, protocol, QUICK)
    return [result.train, result.validation, result.test, result.attacker]


def rows(flows):
    return set(map(tuple, flows.x))


def random_table(seed, count=4000, **optional):
    rng = np.random.default_rng(seed)
    families = rng.choice([BENIGN, "flood", "scan"], count, p=[0.7, 0.25, 0.05])
    return table(rng.integers(0, 60, (count, 2)), families, **optional)


def assert_disjoint(sets):
    assert all(sets)
    assert not any(a & b for a, b in itertools.combinations(sets, 2))


@given(st.integers(0, 1000))
@settings(max_examples=15, deadline=None, derandomize=True)
def test_equal_features_never_straddle_splits_even_with_conflicting_labels(seed):
    flows = random_table(seed)
    assert rows(flows.benign) & rows(flows.attacks)
    parts = parts_of(flows, seed)
    assert_disjoint([rows(part) for part in parts])
    assert set().union(*map(rows, parts)) == rows(flows)


@pytest.mark.parametrize("view", ["size-timing", "core"])
def test_rows_that_a_view_makes_equal_do_not_straddle_either(view):
    assert_disjoint([rows(part) for part in parts_of(flows_of(), view=view)])


@pytest.mark.parametrize("dataset", ["cic-ddos2019", "cic-ids2017", "unsw-nb15"])
def test_no_real_duplicate_straddles(shared, dataset):
    assert_disjoint([rows(part) for part in parts_of(flows_of(dataset, shared / "data"))])


def test_a_group_stays_in_one_split():
    groups = np.arange(4000) // 40
    families = np.where(groups % 3, BENIGN, "scan")
    flows = table(np.c_[groups, np.arange(4000)], families, groups=groups)
    assert_disjoint([set(part.x[:, 0]) for part in parts_of(flows)])


def test_no_large_group_sets_the_threshold_alone():
    groups = np.repeat(np.arange(43), [2000, 2000, 2000, *[100] * 40])
    groups, families = np.r_[groups, [-1] * 500], np.repeat([BENIGN, "scan"], [10_000, 500])
    flows = table(np.c_[groups, np.arange(len(groups))], families, groups=groups)
    for seed in range(10):
        for part in parts_of(flows, seed)[1:]:
            assert len(set(part.benign.x[:, 0])) >= 5


def test_each_family_is_split_by_the_protocols_shares():
    families = np.repeat([BENIGN, "flood", "rare"], [2000, 1000, 20])
    parts = parts_of(table(np.arange(3020)[:, None], families))
    assert [int((part.family == "flood").sum()) for part in parts] == [500, 150, 200, 150]
    assert [int((part.family == "rare").sum()) for part in parts] == [10, 3, 4, 3]


def test_the_seed_decides_the_split_and_row_order_does_not():
    flows = random_table(0)
    shuffled = flows[np.random.default_rng(1).permutation(len(flows))]
    for ours, theirs in zip(parts_of(flows), parts_of(shuffled), strict=True):
        assert np.array_equal(ours.ids, theirs.ids)
    assert rows(parts_of(flows, 1)[2]) != rows(parts_of(flows, 0)[2])


def test_an_official_test_set_is_kept_whole_and_its_overlap_leaves_train():
    official = np.arange(4000) < 800
    flows = random_table(0, official_test=official)
    parts = parts_of(flows)
    assert rows(parts[2]) == rows(flows[official])
    assert_disjoint([rows(part) for part in parts])


@pytest.mark.parametrize(
    ("benign", "attacks", "cause"),
    [(162, 5000, "too few benign flows"), (900, 0, "one class"), (900, 2, "too few flows")],
)
def test_too_little_data_is_refused_with_the_cause(benign, attacks, cause):
    families = np.repeat([BENIGN, "scan"], [benign, attacks])
    with pytest.raises(NotApplicable, match=cause):
        parts_of(table(np.arange(len(families))[:, None], families))


def test_oversampling_balances_train_alone():
    plain = parts_of(flows_of())
    balanced = parts_of(flows_of(), protocol=replace(PROTOCOL, oversample=True))
    assert balanced[0].y.mean() == 0.5
    assert np.array_equal(balanced[2].ids, plain[2].ids)
