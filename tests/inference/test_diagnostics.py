import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from panelscale.inference.diagnostics import diagnose, diagnose_draws


def chains(correlation, length=1000, quantities=20):
    noise = np.random.default_rng(0).standard_normal((4, length, quantities))
    return lfilter([1], [1, -correlation], noise, axis=1)


@pytest.mark.parametrize(
    "draws",
    [
        chains(0.0),
        chains(0.9),
        chains(-0.4),
        np.exp(3 * chains(0.5)),
        chains(0.5) + np.arange(4)[:, None, None] / 4,
        np.repeat(chains(0.0, 500), 2, axis=1),
    ],
    ids=["independent", "sticky", "antithetic", "heavy tail", "apart", "repeated draws"],
)
def test_figures_equal_those_of_arviz(draws):
    rhat, bulk, tail = diagnose_draws(draws)
    axes = {"chain_axis": 0, "draw_axis": 1}
    assert rhat == pytest.approx(array_stats.rhat(draws, **axes), abs=1e-4)
    assert bulk == pytest.approx(array_stats.ess(draws, method="bulk", **axes), rel=0.002)
    expected = array_stats.ess(draws, method="tail", prob=(0.05, 0.95), **axes)
    assert tail == pytest.approx(expected, rel=0.002)


def test_an_odd_chain_loses_its_middle_draw():
    draws = chains(0.5, 201)
    assert np.array_equal(diagnose_draws(draws), diagnose_draws(np.delete(draws, 100, axis=1)))


@pytest.mark.parametrize(
    ("draws", "divergences", "problem"),
    [
        (chains(0.0) * np.array([1, 1, 1, 2])[:, None, None], 0, "chains disagree"),
        (chains(0.0, 60), 0, "independent ones"),
        (chains(0.0), 10, "10 of 4,000 transitions diverged"),
        (np.ones((4, 100, 2)), 0, "chains disagree"),
    ],
)
def test_each_fault_is_named(draws, divergences, problem):
    assert problem in diagnose(draws, divergences, 0).verdict
    assert diagnose(chains(0.0), 0, 0).converged
