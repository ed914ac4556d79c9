import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from panelscale.families.choice import Choice, logistic, logistic_normal, tie, win

LEADS = np.linspace(-9, 9, 19)


def plain(lead, lapse, threshold, tie_share):
    """Rao and Kupper (1967): P(left) = σ(lead − t) and P(right) = σ(−lead − t). Then lapses."""
    left, right = expit(lead - threshold), expit(-lead - threshold)
    guessed = (1 - tie_share) / 2, tie_share, (1 - tie_share) / 2
    attentive = right, 1 - left - right, left
    return np.array([lapse * g + (1 - lapse) * a for g, a in zip(guessed, attentive, strict=True)])


@pytest.mark.parametrize("settings", [(0.04, 0.0, 0.0), (0.1, 1.5, 0.3)])
def test_probabilities_follow_the_formula_and_average_over_a_normal(settings):
    choice, nodes = Choice(*settings), np.linspace(-8, 8, 801)
    np.testing.assert_allclose(choice.probabilities(LEADS), plain(LEADS, *settings), atol=1e-12)
    averaged = plain(LEADS[:, None] + 2 * nodes, *settings) @ stats.norm.pdf(nodes) * 0.02
    np.testing.assert_allclose(choice.probabilities(LEADS, 4.0), averaged, atol=1e-4)


def test_a_tie_is_half_a_win_each_way_only_where_there_is_no_threshold():
    right, _, left = plain(LEADS, 0.04, 0, 0)
    assert Choice(0.04).log_prob(0.5, LEADS) == pytest.approx(np.log(left * right) / 2)
    for score in 0, 0.5, 1:
        expected = np.log(plain(LEADS, 0.04, 1, 0.2)[int(2 * score)])
        assert Choice(0.04, 1, 0.2).log_prob(score, LEADS) == pytest.approx(expected)


def test_simulated_answers_have_those_chances():
    scores = Choice(0.1, 1.5, 0.3).simulate(np.full(40_000, 0.7), np.random.default_rng(0))
    shares = np.bincount((2 * scores).astype(int)) / len(scores)
    assert shares == pytest.approx(plain(0.7, 0.1, 1.5, 0.3), abs=0.01)


@pytest.mark.parametrize("lead", [-4.0, 0.3, 2.5])
@pytest.mark.parametrize("sigmoid", [logistic, lambda x: logistic_normal(x, 0.0)])
def test_the_kernels_derivatives_are_those_of_the_formula(lead, sigmoid):
    point, step = np.array([lead, 0.05, 1.2, 0.2]), 1e-4 * np.eye(4)
    past, short = sigmoid(lead - 1.2), sigmoid(lead + 1.2)
    for row, answer in (2, win(past, 0.05, 0.2)), (1, tie(past, short, 0.05, 0.2)):
        here = np.log(plain(*point)[row])
        up, down = (np.log(plain(*(point + sign * step).T)[row]) for sign in (1, -1))
        first, second = (up - down) / 2e-4, (up + down - 2 * here) / 1e-8
        expected = np.exp(here), first[0], second[0], first[2], first[1]
        assert answer == pytest.approx(expected, rel=0.01, abs=5e-3)


def test_information_is_the_expected_fall_in_variance():
    choice, x = Choice(0.05, 1.2, 0.2), np.linspace(-12, 14, 2601)
    mass = plain(x, 0.05, 1.2, 0.2) * stats.norm.pdf(x, 1, 1.5) * 0.01
    fall = np.sum((mass @ (x - 1)) ** 2 / mass.sum(axis=1))
    assert choice.information(np.ones(1), np.full(1, 2.25)) * 2.25**2 == pytest.approx(fall, 1e-3)
