import numpy as np
import pytest
from scipy import optimize, special, stats

from panelscale.data import Scale
from panelscale.grades import curves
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


def test_summaries_over_random_cases_match_a_simulation():
    severity, habit, *slips = np.random.default_rng(0).standard_normal((4, 400_000))
    first, second = (
        np.searchsorted(THRESHOLD, severity + (0.5 * habit + 0.75**0.5 * slip) / SLOPE)
        for slip in slips
    )
    bounds = curves.marginal_bounds(SLOPE, THRESHOLD)
    same = curves.overall_consistency(SLOPE, THRESHOLD, np.array(0.25))
    assert same == pytest.approx(np.mean(first == second), abs=0.003)
    assert curves.expected_place(bounds) == pytest.approx(first.mean(), abs=0.006)
    assert curves.spread_of_grades(bounds) == pytest.approx(first.std(), abs=0.004)


def test_likelihood_is_the_log_of_the_traceline_and_keeps_both_tails():
    severity = np.array([-0.5, 0.0, 1.0])
    logs = [curves.log_likelihood(SLOPE, THRESHOLD, grade, severity) for grade in range(4)]
    assert pytest.approx(curves.tracelines(SLOPE, THRESHOLD, severity)) == np.exp(logs).T
    top = curves.log_likelihood(SLOPE, THRESHOLD, 3, np.array([-10.0]))
    bottom = curves.log_likelihood(SLOPE, THRESHOLD, 0, np.array([10.0]))
    assert [*top, *bottom] == pytest.approx(special.log_ndtr(-SLOPE * np.array([10.9, 11.2])))


def test_logistic_approximation_is_near_the_least_squares_curve():
    severity = np.linspace(-5, 5, 201)
    curve = curves.expected_place(curves.latent_bounds(SLOPE, THRESHOLD, severity)) / 3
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
