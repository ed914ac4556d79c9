"""What is assumed of a score's error, against the truth behind it."""

import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermefit

from panelscale import fit_comparisons
from panelscale.explain.noise import comparison_noise
from panelscale.simulation import simulate_comparisons


@pytest.mark.parametrize(("spread", "per_case"), [(1, 6), (2, 6), (3, 32)])
def test_reliability_and_flattening(spread, per_case):
    pairs, truth = simulate_comparisons(6000, 2, per_case, spread=spread, lapses=0.02)
    noise = comparison_noise(fit_comparisons(pairs))
    _, linear, _, cubic = hermefit(truth.severity / truth.severity.std(), noise.unshrunk, 3)
    assert noise.reliability == pytest.approx(noise.unshrunk.corr(truth.severity) ** 2, abs=0.02)
    assert noise.flattening == pytest.approx(-np.sqrt(6) * cubic / linear, abs=0.03)


def unit(outcome_lapses, spread):
    """The mean length of a feature's logit in true logits, where its own raters never lapse."""
    outcome = fit_comparisons(
        simulate_comparisons(1000, 13, 32, spread=3, lapses=outcome_lapses)[0]
    )
    slopes = []
    for seed in range(6):
        pairs, truth = simulate_comparisons(1000, 2, 6, spread=spread, seed=seed)
        unshrunk = comparison_noise(fit_comparisons(pairs), outcome).unshrunk
        slopes.append(unshrunk.cov(truth.severity) / truth.severity.var())
    return np.mean(slopes)


def test_the_outcomes_lapse_rate_settles_a_features_unit():
    assert unit(outcome_lapses=0, spread=1) == pytest.approx(1, abs=0.05)


def test_a_lapse_rate_that_the_features_comparisons_rule_out_is_not_borrowed():
    assert unit(outcome_lapses=0.15, spread=2) == pytest.approx(1, abs=0.13)
