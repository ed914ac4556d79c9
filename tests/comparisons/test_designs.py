"""The designs and raters that people really have. Each test fails without its term of the model."""

from dataclasses import replace

import numpy as np
import pytest

from panelscale import Comparisons, fit_comparisons
from tests.comparisons.studies import recovery, study, trusted


@pytest.mark.parametrize(
    "design",
    [
        {"bridges": 150},
        {"bridges": 4, "mixed": 4},
        {"reach": 10},
        {"ties": 3.2},
        {"side": 1.2, "left": "first"},
        {"left": "worse"},
        {"clusters": [-3, 3]},
        {"quirks": 1.2},
        {"lapses": [0, 0, 0.05, 0.1, 0.4, 1]},
    ],
    ids=str,
)
def test_intervals_cover_and_the_reliability_is_true(design):
    fits = recovery(5, **design).mean()
    assert fits["converged"] == 1
    assert fits["coverage"] >= 0.9
    assert fits["claimed"] == pytest.approx(fits["r2"], abs=0.05)
    assert fits["r2"] > fits["r2_map"]


def test_a_dozen_bridges_leave_the_strata_in_doubt():
    fits = recovery(5, bridges=12).mean()
    assert fits["coverage"] >= 0.9
    assert fits["r2"] > fits["r2_map"] + 0.2


def test_a_random_design_gets_no_further_term():
    summary = fit_comparisons(study(0)[0]).summary
    assert (summary["weak_directions"], summary["clusters"], summary["quirk_sd"]) == (0, 1, 0)


def test_adaptive_pairs_that_are_not_marked_do_not_inflate_the_scale(real):
    """The same essays, judged in adaptive and in random pairs."""
    adaptive, random = (fit_comparisons(real(f"bramley2018_{x}")) for x in ("adaptive", "random"))
    assert adaptive.reliability == pytest.approx(random.reliability, abs=0.07)


def test_habits_and_lapse_rates_lie_in_their_intervals():
    side, lapses = np.array([1.5, -1, 0, 0, 0.5, 0]), np.array([0.03, 0.03, 0.05, 0.1, 0.3, 0.6])
    covered = []
    for seed in range(6):
        raters = fit_comparisons(study(seed, 150, 40, side=side, lapses=lapses)[0]).raters
        covered.append((raters["side_low"] < side) & (side < raters["side_high"]))
        covered.append((raters["lapse_low"] < lapses) & (lapses < raters["lapse_high"]))
        assert raters["side_low"].iloc[0] > 0.5
        assert raters["lapse_low"].iloc[-1] > 0.3
    assert np.mean(covered) > 0.85


def test_raters_who_never_call_a_tie_are_not_taken_to_guess():
    pairs, truth = study(0, ties=[0, 0, 1, 3, 3, 5])
    fit = fit_comparisons(pairs)
    assert fit.converged
    assert fit.raters["lapse"].max() < 0.15
    assert fit.raters["side"].abs().max() < 0.4
    assert fit.reliability == pytest.approx(np.corrcoef(fit.estimate, truth)[0, 1] ** 2, abs=0.04)


def test_one_rater_who_calls_only_ties_does_not_set_the_threshold():
    pairs = study(0, ties=0.5)[0]
    fit = fit_comparisons(replace(pairs, score=np.where(pairs.rater == 0, 0.5, pairs.score)))
    assert fit.summary["tie_threshold"] == pytest.approx(0.5, abs=0.2)


def test_a_real_rater_who_calls_nearly_all_ties_lets_the_fit_settle(real):
    assert fit_comparisons(real("cems")).converged


def test_the_chance_of_a_pair_that_was_judged_holds_its_quirk():
    pairs = Comparisons.build("q", list("abcbca"), list("bcaabc"), 1, [90] * 3 + [10] * 3)
    fit = fit_comparisons(pairs)
    assert fit.probability(list("abcb"), list("bcaa")) == pytest.approx([0.9] * 3 + [0.1], abs=0.03)
    assert [check.name for check in fit.verdict.failed] == ["circles"]


@pytest.mark.parametrize("design", [{}, {"cases": 20}, {"quirks": 1.0}, {"bridges": 40}], ids=str)
def test_sound_studies_are_trusted(design):
    assert trusted(3, **design) == 1


@pytest.mark.parametrize(("fault", "size"), [("camps", 0.0), ("camps", -1.0), ("circles", 3.0)])
def test_camps_and_circles_are_named(fault, size):
    summary = fit_comparisons(study(0, **{fault: size})[0]).summary
    assert summary["trusted"] != "yes"
    assert not summary["checks"][fault]["passed"]


def test_a_careless_rater_is_no_camp():
    assert trusted(3, lapses=[0, 0, 0, 0, 1, 1]) == 1


def test_upsets_that_no_distance_prevents_fail_their_check():
    pairs, truth = study(0, 100, 60, spread=3)
    lead = truth[pairs.left] - truth[pairs.right]
    # Close pairs are judged without fault, and distant ones carelessly.
    slip = (np.random.default_rng(0).random(len(lead)) < 0.3) & (abs(lead) > 6)
    verdict = fit_comparisons(replace(pairs, score=1.0 * ((lead > 0) ^ slip))).verdict
    assert any(check.name.startswith("upsets") for check in verdict.failed)


def test_nothing_but_ties_is_not_trusted():
    pairs = Comparisons.build("q", list("abcab"), list("bcacc"), [0.5] * 5)
    assert "decided" in [check.name for check in fit_comparisons(pairs).verdict.failed]


@pytest.mark.parametrize("strays", [1, 100])
def test_a_list_of_winners_with_strays_is_no_side_habit(strays):
    pairs = study(0)[0]
    turn = pairs.score == 0
    turn[np.flatnonzero(turn)[:strays]] = False
    left, right = np.where(turn, [pairs.right, pairs.left], [pairs.left, pairs.right])
    fit = fit_comparisons(replace(pairs, left=left, right=right, score=pairs.score + turn))
    unsided = fit_comparisons(replace(pairs, sided=False))
    np.testing.assert_allclose(fit.estimate, unsided.estimate, atol=1e-6)
    assert not fit.rater_flags.any(axis=None)
    assert "winner on that side" in fit.notes[0]


def test_a_panel_that_nearly_always_presses_left_is_flagged_and_makes_no_scale():
    pairs = study(0)[0]
    fit = fit_comparisons(replace(pairs, score=1.0 * (np.arange(len(pairs)) % 30 > 0)))
    assert fit.rater_flags["favours the left"].all()
    assert fit.reliability < 0.2
