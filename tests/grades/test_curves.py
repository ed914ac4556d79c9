import numpy as np
import pytest
from scipy import optimize, special, stats

from panelscale.data import Scale
from panelscale.families import ordinal
from panelscale.grades import curves
from panelscale.grades.panel import Panel
from panelscale.grades.profiles import scores

SLOPE, THRESHOLD = np.array(1.7), np.array([-1.2, -0.3, 0.9])


@pytest.mark.parametrize("correlation", [0.0, 0.3, 0.9, 0.99])
@pytest.mark.parametrize("bounds", [[0.4], [-1.2, -0.3, 0.9], [-0.1, 0.0, 0.1, 3.0]])
def test_same_grade_twice_matches_bivariate_normal_squares(bounds, correlation):
    edges = [-9, *bounds, 9]
    normal = stats.multivariate_normal(cov=[[1, correlation], [correlation, 1]], seed=0)
    squares = [
        normal.cdf([edges[r + 1]] * 2, lower_limit=[edges[r]] * 2) for r in range(len(edges) - 1)
    ]
    ours = curves.same_grade_twice(np.array(bounds), np.array(correlation))
    assert ours == pytest.approx(sum(squares), abs=1e-3)


@pytest.mark.parametrize(("ambiguity_sd", "slip"), [(0.0, 0.0), (0.8, 0.05)])
def test_summaries_over_random_cases_match_a_simulation(ambiguity_sd, slip):
    random = np.random.default_rng(0)
    severity, z, habit, *fresh = random.standard_normal((5, 400_000))
    error = np.exp(ambiguity_sd * z) / SLOPE
    first, second = (
        np.where(
            random.random(len(z)) < slip,
            random.integers(4, size=len(z)),
            np.searchsorted(THRESHOLD, severity + (0.5 * habit + 0.75**0.5 * own) * error),
        )
        for own in fresh
    )
    draws = SLOPE[None, None], THRESHOLD[None, None], THRESHOLD[None], [ambiguity_sd], [slip]
    panel, rho, near = (
        Panel(Scale(tuple("abcd")), ("A",), *draws),
        np.array([[0.25]]),
        abs(severity) < 0.05,
    )
    assert panel.consistency(rho).item() == pytest.approx(np.mean(first == second), abs=0.003)
    mean, sd = curves.mean_and_sd(panel.shares())
    assert mean.item() == pytest.approx(first.mean(), abs=0.006)
    assert sd.item() == pytest.approx(first.std(), abs=0.004)
    # 16,000 cases are that near, which gives a standard error of 0.004.
    at_0 = panel.tracelines(np.zeros(1)).ravel(), panel.consistency(rho, np.zeros(1)).item()
    assert at_0[0] == pytest.approx(np.bincount(first[near]) / near.sum(), abs=0.016)
    assert at_0[1] == pytest.approx(np.mean((first == second)[near]), abs=0.016)


@pytest.mark.parametrize("slip", [0.0, 0.1])
def test_likelihood_is_the_log_of_the_traceline(slip):
    bounds = curves.latent_bounds(SLOPE, THRESHOLD, np.array([-0.5, 0.0, 1.0]))
    logs = [ordinal.log_prob(bounds, grade, slip) for grade in range(4)]
    assert pytest.approx(ordinal.probabilities(bounds, slip)) == np.exp(logs).T


def test_likelihood_keeps_both_tails():
    bounds = curves.latent_bounds(SLOPE, THRESHOLD, np.array([-10.0, 10.0]))
    expected = special.log_ndtr(-SLOPE * np.array([10.9, 11.2]))
    assert ordinal.log_prob(bounds, [3, 0]) == pytest.approx(expected)


def test_logistic_approximation_is_near_the_least_squares_curve():
    severity = np.linspace(-5, 5, 201)
    curve = (
        ordinal.probabilities(curves.latent_bounds(SLOPE, THRESHOLD, severity)) @ np.arange(4) / 3
    )
    (g, h), _ = optimize.curve_fit(lambda x, g, h: special.expit(g * (x - h)), severity, curve)
    steepness, location = curves.logistic_approximation(SLOPE, THRESHOLD)
    assert steepness == pytest.approx(g, rel=0.15)
    assert location == pytest.approx(h, abs=0.05)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("0 1 2", [0, 1, 2]), ("-1 0 1", [-1, 0, 1]), ("I II", [1, 2]), ("0 50 100", [1, 2, 3])],
)
def test_scores(labels, expected):
    assert scores(Scale(tuple(labels.split()))).tolist() == expected
