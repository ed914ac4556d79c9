import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, ndtr

from panelscale import InputError
from panelscale.simulation import draw_severity, simulate_comparisons, simulate_grades


@pytest.mark.parametrize(("shape", "skew"), [("normal", 0), ("skewed", -1), ("bimodal", 0)])
def test_every_shape_is_standard(shape, skew):
    severity = draw_severity(200_000, shape, np.random.default_rng(0))
    assert [severity.mean(), severity.std()] == pytest.approx([0, 1], abs=0.01)
    assert stats.skew(severity) == pytest.approx(skew, abs=0.04)


def test_grades_follow_the_model():
    severity = np.full(20_000, 0.3)
    grades, truth = simulate_grades(severity, 3, 4, lapses=0.1)
    for rater, (slope, cuts) in enumerate(zip(truth.raters["slope"], truth.threshold, strict=True)):
        chances = 0.9 * np.diff(ndtr(slope * (cuts - 0.3)), prepend=0, append=1) + 0.1 / 4
        counts = np.bincount(grades.grade[grades.rater == rater])
        assert stats.chisquare(counts, 20_000 * chances).pvalue > 0.001


def test_repeats_have_the_stated_correlation():
    grades, _ = simulate_grades(np.zeros(20_000), 1, 2, disparity=0, repeats=1)
    same = np.mean(grades.grade[grades.reading == 1] == grades.grade[grades.reading == 2])
    assert same == pytest.approx(0.5 + np.arcsin(0.3) / np.pi, abs=0.011)


def test_a_sparse_panel_gives_each_case_different_raters():
    grades, truth = simulate_grades(40, 30, ["low", "mid", "high"], per_case=3)
    assert (grades.to_frame().groupby("case")["rater"].nunique() == 3).all()
    assert tuple(truth.raters.index) == grades.raters
    assert tuple(truth.severity.index) == grades.cases


def test_choices_follow_the_model():
    severity = pd.Series({"b": 1.0, "a": 0.0})
    pairs, truth = simulate_comparisons(severity, 2, 40_000, slope=[1, -2], lapses=0.1, side=0.5)
    assert truth.severity.to_dict() == {"a": -0.5, "b": 0.5}
    for rater, slope in enumerate([1, -2]):
        chosen = pairs.score[(pairs.rater == rater) & (pairs.left == 1)]
        assert chosen.mean() == pytest.approx(0.05 + 0.9 * expit(slope + 0.5), abs=0.014)


def test_rounds_give_every_case_and_rater_the_same_load():
    pairs, _ = simulate_comparisons(100, 2, 6)
    assert set(np.bincount(np.concatenate([pairs.left, pairs.right]))) == {6}
    assert set(np.bincount(pairs.rater)) == {150}
    assert len(simulate_comparisons(101, 3, pairs=777, repeats=1 / 7)[0]) == 888


@pytest.mark.parametrize("simulate", [simulate_grades, simulate_comparisons])
def test_the_seed_decides_everything(simulate):
    one, again, other = (simulate(seed=seed)[0].to_frame() for seed in [1, 1, 2])
    assert one.equals(again)
    assert not one.equals(other)


@pytest.mark.parametrize(
    ("simulate", "options", "message"),
    [
        (simulate_grades, {"cases": 1}, "'cases' must be from 2"),
        (simulate_grades, {"grades": 1}, "'grades' must be from 2"),
        (simulate_grades, {"per_case": 9}, "from 1 to 5, not 9"),
        (simulate_grades, {"thresholds": [1, 0, 2]}, "3 rising thresholds"),
        (simulate_grades, {"shape": "flat"}, "normal, skewed or bimodal"),
        (simulate_grades, {"slope": np.nan}, "'slope' must be"),
        (simulate_comparisons, {"slope": [1, 2]}, "one for each of the 5 raters"),
        (simulate_comparisons, {"lapses": 5}, "from 0 to 1, not 5"),
        (simulate_comparisons, {"per_case": 10**9}, "'pairs' must be"),
        (simulate_comparisons, {"cases": [0, np.nan]}, "finite severity"),
    ],
)
def test_an_impossible_design_is_named(simulate, options, message):
    with pytest.raises(InputError, match=message):
        simulate(**options)
