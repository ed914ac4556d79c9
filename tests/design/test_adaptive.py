from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from panelscale import InputError, fit_comparisons
from panelscale.design.adaptive import next_pairs
from panelscale.simulation import simulate_comparisons
from panelscale.tables import read_comparisons
from tests.comparisons.studies import KNEES, PAIRS, SPREAD, measure, run_adaptive_study


def times_asked(*tables):
    return Counter(frozenset(pair) for t in tables for pair in zip(t.left, t.right, strict=True))


@given(st.integers(2, 14), st.integers(1, 60), st.integers(0, 120), st.integers(0, 5))
def test_always_count_pairs_and_none_again_until_all_are_used(cases, before, count, seed):
    names = [f"k{case}" for case in range(cases)]
    first = next_pairs(names, None, before, seed).assign(choice="left")
    second = next_pairs(names, first, count, seed)
    assert (len(first), len(second)) == (before, count)
    times = times_asked(first, second)
    assert all(len(pair) == 2 for pair in times)
    fewest = min(times.values()) if len(times) == cases * (cases - 1) // 2 else 0
    assert max(times.values()) <= fewest + 1


def test_the_start_is_random_balanced_and_connected():
    start = next_pairs(map(str, range(101)), None, 110)
    assert (start.pairing == "random").all()
    table = fit_comparisons(read_comparisons(start.assign(choice="left"))).severity
    assert table["n"].between(2, 4).all()
    assert (table["group"] == 1).all()


def test_new_cases_come_in_and_retired_and_pending_ones_stay_out():
    pairs, _ = simulate_comparisons(20, per_case=6)
    cases = [*pairs.cases[1:], "new"]
    first = next_pairs(cases, pairs, 40)
    second = next_pairs(cases, pairs, 40, pending=zip(first.left, first.right, strict=True))
    assert {*first.left, *first.right} == set(cases)
    assert not times_asked(first) & (times_asked(second) + times_asked(pairs.to_frame()))
    assert first.equals(next_pairs(reversed(cases), pairs, 40))
    assert 3 <= (second.pairing == "random").sum() <= 5


@pytest.mark.parametrize("shape", ["normal", "skewed"])
def test_half_the_pairs_match_the_paper_and_stay_honest(shape):
    paper, truth = simulate_comparisons(KNEES, 13, pairs=PAIRS[32], shape=shape, spread=SPREAD)
    adaptive = run_adaptive_study(truth.severity, PAIRS[32] // 2, seed=0, size=KNEES // 2)
    fit = fit_comparisons(adaptive)
    result = measure(fit, truth.severity)
    assert result["error"] < measure(fit_comparisons(paper, "map"), truth.severity)["error"]
    assert result["coverage"] >= 0.9
    assert abs(result["reliability_gap"]) <= 0.03
    assert fit.summary["scored"] == (~adaptive.adaptive).sum()
    with pytest.warns(UserWarning, match="inflates"):
        assert "inflates" in repr(fit_comparisons(adaptive, "map"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "a"],), "at least two cases"),
        (("cases.csv",), "list of their names"),
        ((["a", "b"], None, -1), "whole number"),
        ((["a", "b"], None, 10**9), "up to 1,000,000"),
        ((["a", "b"], None, 3, -1), "seed"),
        ((["a", "b"], simulate_comparisons(9)[0]), "none in common"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        next_pairs(*arguments)
