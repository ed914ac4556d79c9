"""ROC areas, their intervals, and the test within grades."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from panelscale import explain_severity, fit_comparisons
from panelscale.comparisons.scores import auc, placements
from panelscale.explain.choices import Choices, bootstrap_error
from panelscale.explain.within import coin_flip_p
from panelscale.simulation import simulate_comparisons


@pytest.fixture(scope="module")
def study():
    pairs, truth = simulate_comparisons(200, 4, 24)
    looks = truth.severity + np.random.default_rng(1).normal(0, 1.5, 200)
    grade = pd.cut(looks, [-99, -1, 1, 99], labels=["mild", "moderate", "severe"])
    fit = fit_comparisons(pairs)
    return fit, explain_severity(fit, {"looks": looks}, grades={"grade": grade})


def test_the_scales_area_is_that_of_its_fit(study):
    fit, why = study
    ours = why.models.loc["continuous scale"]
    assert ours["auc"] == pytest.approx(fit.summary["auc"], abs=1e-6)
    assert ours["auc_in_sample"] == pytest.approx(fit.summary["auc_in_sample"], abs=1e-6)


def test_a_grades_area_and_interval_are_delongs(study):
    fit, why = study
    pairs, fitted = fit.comparisons, why.predictions["grade"].fitted
    difference = fitted[pairs.left] - fitted[pairs.right]
    wins = np.sign(difference[pairs.score == 1, None] - difference[pairs.score == 0]) / 2 + 0.5
    se = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    ours = why.models.loc["grade"]
    # Ours counts each choice from both sides, which removes a little noise from the sides' lottery.
    assert ours["auc_in_sample"] == pytest.approx(wins.mean(), abs=0.002)
    assert ours["delong_high"] - ours["delong_low"] == pytest.approx(2 * 1.96 * se, rel=0.03)
    assert ours["high"] - ours["low"] > 1.5 * 2 * 1.96 * se


def test_the_curves_enclose_their_areas(study):
    roc = study[1].roc
    for name, (false, true) in roc.held_out.items():
        assert np.trapezoid(true, false) == pytest.approx(roc.areas["auc"][name], abs=1e-3)


def test_the_closed_form_is_the_bootstrap_over_cases(study):
    fit, why = study
    choices = Choices.of(fit, fit.estimate.index)
    margin = why.predictions["grade"].margins(choices.chosen, choices.other)[0]
    draws = np.random.default_rng(0).multinomial(200, np.full(200, 1 / 200), 1000)
    areas = [auc(margin, 1.0 * times[choices.chosen] * times[choices.other]) for times in draws]
    closed = bootstrap_error(placements(margin, choices.count), choices)
    assert closed == pytest.approx(np.std(areas), rel=0.07)


def test_adaptive_pairs_are_not_scored(study):
    pairs = study[0].comparisons
    adaptive = np.arange(len(pairs)) % 3 == 0
    fit = fit_comparisons(replace(pairs, adaptive=adaptive))
    assert explain_severity(fit, {"x": study[0].estimate}).roc.choices == (~adaptive).sum()


def same_pair_again(pairs):
    return pairs.select(np.tile(np.arange(len(pairs)), 2))


def lower_name_on_the_left(pairs):
    ends = np.sort([pairs.left, pairs.right], axis=0)
    return replace(pairs, left=ends[0], right=ends[1])


@pytest.mark.parametrize(
    ("cases", "side", "change"),
    [(30, 0, None), (30, 0, same_pair_again), (30, 1, lower_name_on_the_left), (500, 0, None)],
)
def test_coin_flips_are_called_discernment_one_time_in_twenty(cases, side, change):
    rng, p = np.random.default_rng(0), []
    for _ in range(200):
        pairs, _ = simulate_comparisons(cases, 3, 10, spread=0, side=side, seed=rng)
        p.append(coin_flip_p(change(pairs) if change else pairs, rng))
    assert 0.01 <= np.mean(np.array(p) < 0.05) <= 0.095


def test_a_grade_that_says_everything_leaves_nothing_to_discern(study):
    grade = np.arange(200) % 4
    fit = fit_comparisons(simulate_comparisons(1.5 * grade, 4, 24)[0])
    why = explain_severity(fit, grades={"grade": pd.Series(grade, fit.estimate.index)})
    within = why.within_grades["grade"].loc["all"]
    assert within["p"] > 0.05
    assert within["auc"] == pytest.approx(0.5, abs=0.09)
    assert study[1].within_grades["grade"]["p"].max() < 0.001
