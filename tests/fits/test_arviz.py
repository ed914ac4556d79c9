"""`to_arviz()` against plain densities, which read nothing but the exported tree."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit, ndtr
from scipy.stats import norm

import panelscale as ps
from panelscale.data import Comparisons, Grades
from panelscale.fits import arviz
from panelscale.grades.pointwise import Gradings

pytestmark = pytest.mark.filterwarnings("ignore::panelscale.ConvergenceWarning")
SHORT = {"chains": 2, "warmup": 150, "draws": 200}


def one_draw(tree, group):
    return tree[group].to_dataset().sel(chain=1, draw=8)


def plain_chance(bounds, grades, rho, slip):
    """Of one rater's readings of a case: docs/methods/grades.md, "Repeats"."""
    edges, grades = np.array([-np.inf, *bounds, np.inf]), np.array(grades, int)

    def given(u):
        chances = np.diff(ndtr((edges - rho**0.5 * u) / (1 - rho) ** 0.5))
        return np.exp(-(u**2) / 2) * np.prod(((1 - slip) * chances + slip / len(chances))[grades])

    steps = np.clip(bounds, -9, 9)
    return quad(given, -10, 10, points=steps, epsabs=0, limit=200)[0] * norm.pdf(0)


def assert_grades_have_the_plain_density(tree):
    draw, about = one_draw(tree, "posterior"), tree["constant_data"]
    case, rater = about["grade_case"].values, about["grade_rater"].values
    grade, log_p = tree["observed_data"]["grade"].values, one_draw(tree, "log_likelihood")["grade"]
    for n in range(0, len(grade), 5):
        own = draw.sel(case=case[n], rater=rater[n])
        bounds = own["slope"] * (own["threshold"] - own["severity"]) / own.get("ambiguity", 1)
        rest = float(own.get("rater_correlation", 0)), float(own.get("slip", 0))
        cell = np.flatnonzero((case == case[n]) & (rater == rater[n]))
        whole, others = (
            plain_chance(bounds.values, grade[at], *rest) for at in (cell, cell[cell != n])
        )
        assert log_p[n] == pytest.approx(np.log(whole / others), abs=1e-5)


def plain_choices(tree):
    """(chain, draw, comparison, code): docs/methods/comparisons.md, "The model"."""
    draws, about = tree["posterior"].to_dataset(), tree["constant_data"]
    left, right = (draws["severity"].sel(case=about[f"choice_{end}"]) for end in ("left", "right"))
    own = draws.sel(chooser=about["choice_rater"]) if "chooser" in draws.dims else draws
    lead = draws.get("spread", 1) * (left.drop_vars("case") - right.drop_vars("case"))
    lead, t = lead + own.get("rater_side", 0), draws.get("tie_threshold", 0)
    lapse, ties = own.get("rater_lapse", 0), float((tree["observed_data"]["choice"] == 2).mean())
    wins = [(1 - lapse) * expit(x - t) + lapse * (1 - ties) / 2 for x in (-lead, lead)]
    wins = [each.transpose("chain", "draw", "comparison").values for each in wins]
    return np.stack([*wins, 1 - sum(wins)], axis=-1)


def assert_choices_have_the_plain_density(tree):
    chances, observed = plain_choices(tree), tree["observed_data"]["choice"].values
    expected = np.log(chances[:, :, np.arange(len(observed)), observed])
    np.testing.assert_allclose(tree["log_likelihood"]["choice"], expected, atol=1e-9)
    copies = tree["posterior_predictive"]["choice"].values
    shares = (copies[..., None] == np.arange(3)).mean(axis=(0, 1))
    assert abs(shares - chances.mean(axis=(0, 1))).max() < 4.5 * 0.5 / copies[..., 0].size ** 0.5


def with_habits(severity):
    """Three raters who call ties, and of whom one favours the left."""
    pairs, random = ps.simulate_comparisons(severity, raters=3)[0], np.random.default_rng(0)
    true = severity[list(pairs.cases)].to_numpy()
    x = true[pairs.left] - true[pairs.right] + 1.5 * (pairs.rater == 0)
    x += random.logistic(size=len(x))
    return replace(pairs, score=0.5 * (x > -0.6) + 0.5 * (x > 0.6))


@pytest.fixture(scope="module")
def hip():
    return ps.fit_grades(ps.load_example("hip").grades["hip"], **SHORT)


def test_grades_with_repeats(hip):
    tree = hip.to_arviz()
    assert_grades_have_the_plain_density(tree)
    assert tree["log_likelihood"]["grade"].dims == ("chain", "draw", "judgement")
    observed = tree["observed_data"]["grade"]
    assert list(np.array(observed.levels)[observed]) == list(hip.grades.to_frame()["grade"])


def test_grades_under_the_plain_model_and_their_predictions():
    tree = ps.fit_grades(ps.simulate_grades(20, 5)[0], model="plain", **SHORT).to_arviz()
    assert_grades_have_the_plain_density(tree)
    right = tree["posterior_predictive"]["grade"] == tree["observed_data"]["grade"]
    surplus = (right - np.exp(tree["log_likelihood"]["grade"])).mean(["chain", "draw"])
    assert abs(surplus).max() < 4.5 * 0.5 / 400**0.5


@pytest.mark.parametrize("rho", [0.01, 0.9, 0.999])
def test_three_readings_of_two_raters_who_count_as_one(hip, rho):
    grades = Grades.build("q", hip.grades.scale, ["x"] * 3, ["A", "A", "B"], [1, 1, 2], [1, 2, 1])
    bounds = np.array([-1.0, 0.3, 2.0])
    draw = {"severity": np.zeros(1), "slope": np.ones(2), "threshold": np.array([bounds] * 2)}
    draw["rater_correlation"] = np.full(2, rho)
    rests = [plain_chance(bounds, rest, rho, 0) for rest in ([1, 2], [1, 2], [1, 1])]
    expected = np.log(plain_chance(bounds, [1, 1, 2], rho, 0) / np.array(rests))
    assert Gradings(grades, np.zeros(2, int)).log_likelihood(draw) == pytest.approx(expected, 1e-5)


def test_readings_that_only_repeat_the_first_are_left_out(hip):
    steady = hip.draws["rater_correlation"].copy()
    steady[..., 0] = 1.0
    tree = replace(hip, draws={**hip.draws, "rater_correlation": steady}).to_arviz(20)
    assert (tree["constant_data"]["grade_rater"] == "A").sum() == 15
    assert np.isfinite(tree["log_likelihood"]["grade"]).all()


def test_a_large_study_keeps_its_posterior_and_thins_the_rest(hip, monkeypatch):
    monkeypatch.setattr(arviz, "MOST_VALUES", 100 * len(hip.grades))
    tree = hip.to_arviz()
    assert np.array_equal(tree["posterior"]["slope"], hip.draws["slope"])
    assert tree["posterior_predictive"]["grade"].shape == (2, 50, 240)
    assert_grades_have_the_plain_density(tree)
    with pytest.raises(ps.InputError, match="at least 1"):
        hip.to_arviz(0)


def loo(tree):
    """By plain importance sampling, each choice's chance given all the others."""
    return 1 / np.exp(-tree["log_likelihood"]["choice"].values[0]).mean(axis=0)


def with_quirks():
    random, (left, right) = np.random.default_rng(0), np.triu_indices(12, 1)
    severity = random.normal(0, 1.5, 12)
    lead = np.tile(severity[left] - severity[right] + random.normal(0, 1.5, len(left)), 10)
    ends = (np.tile(end, 10).astype(str) for end in (left, right))
    rater = np.repeat(list("ABCDEFGHIJ"), len(left))
    return Comparisons.build("q", *ends, lead > random.logistic(size=len(lead)), rater=rater)


@pytest.mark.parametrize("pairs", [ps.simulate_comparisons(80, per_case=6)[0], with_quirks()])
def test_leaving_a_choice_out_gives_the_fits_own_held_out_loss(pairs):
    fit = ps.fit_comparisons(pairs)
    assert -np.log(loo(fit.to_arviz())).mean() == pytest.approx(fit.summary["log_loss"], abs=0.01)


def test_well_measured_choices_have_the_plain_density_of_their_draw():
    pairs = ps.simulate_comparisons(8, per_case=300, spread=1)[0]
    tree = ps.fit_comparisons(pairs, "mle").to_arviz(400)
    observed = tree["observed_data"]["choice"].values
    plain = np.log(plain_choices(tree)[:, :, np.arange(len(observed)), observed])
    error = tree["log_likelihood"]["choice"].values - plain
    # The quantiles of 400 draws are off by about a tenth of an SD.
    assert (error.std(axis=1) < 0.2 * plain.std(axis=1)).all()
    assert abs(error.mean()) < 0.002


def test_predicted_choices_have_the_raters_ties_and_habits():
    fit = ps.fit_comparisons(with_habits(ps.simulate_comparisons(30)[1].severity))
    tree = fit.to_arviz()
    observed, copies = (
        tree[group]["choice"] for group in ("observed_data", "posterior_predictive")
    )
    for code, rater in product(range(3), "ABC"):
        own = tree["constant_data"]["choice_rater"].values == rater
        shares = (copies.values[0][:, own] == code).mean(axis=1)
        assert abs((observed[own] == code).mean() - shares.mean()) < 2 * shares.std()


def test_counts_of_winners_become_single_choices_whose_side_tells_nothing():
    pairs = Comparisons.build("q", list("abbc"), list("bacb"), 1, [30, 10, 10, 30], sided=False)
    tree = ps.fit_comparisons(pairs, "mle").to_arviz()
    about, left_won = tree["constant_data"], tree["observed_data"]["choice"].values
    assert set(zip(about["choice_left"].values, about["choice_right"].values, strict=True)) == {
        ("a", "b"),
        ("b", "c"),
    }
    expected = np.where((about["choice_left"] == "a") == left_won, 29 / 39, 9 / 39)
    assert loo(tree) == pytest.approx(expected, abs=0.01)


def test_the_joint_fit_has_both_kinds():
    grades, truth = ps.simulate_grades(20, 3)
    tree = ps.fit_joint(grades, with_habits(2 * truth.severity), **SHORT).to_arviz()
    assert_grades_have_the_plain_density(tree)
    assert_choices_have_the_plain_density(tree)
    draws = tree["posterior"]
    np.testing.assert_allclose(draws["rater_lapse"].mean("chooser"), draws["lapse"])
    assert draws["rater_side"].mean(["chain", "draw"]).argmax("chooser") == 0
