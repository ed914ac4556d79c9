"""Checks that every model for the sampler must pass."""

import numpy as np
import pytest

from panelscale.inference.diagnostics import diagnose_draws


def assert_gradient_matches_differences(model, density):
    position = model.start + model.spread * np.random.default_rng(0).normal(size=len(model.start))
    gradient, unvalued, spare = np.zeros((3, len(position)))
    density(model.arrays, position, gradient, True)
    density(model.arrays, position, unvalued, False)
    differences = [
        density(model.arrays, position + step, spare, True)
        - density(model.arrays, position - step, spare, True)
        for step in 1e-4 * np.eye(len(position))
    ]
    assert gradient == pytest.approx(np.array(differences) / 2e-4, rel=1e-4, abs=1e-4)
    assert unvalued == pytest.approx(gradient)


def moments(draws):
    """Of (chain, draw, quantity): means, SDs, and the Monte Carlo error of each."""
    mean, sd = draws.mean(axis=(0, 1)), draws.std(axis=(0, 1))
    squares = (draws - mean) ** 2
    square_error = squares.std(axis=(0, 1)) / np.sqrt(diagnose_draws(squares)[1])
    return mean, sd, sd / np.sqrt(diagnose_draws(draws)[1]), square_error / (2 * sd)


def quantities(draws):
    """Severities, log slopes and thresholds as (chain, draw, quantity)."""
    thresholds = draws["threshold"].reshape(*draws["slope"].shape[:2], -1)
    return np.concatenate([draws["severity"], np.log(draws["slope"]), thresholds], axis=2)
