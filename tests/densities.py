"""Checks that every model for the sampler must pass."""

import numba
import numpy as np
import pytest

from panelscale.inference.diagnostics import diagnose_draws


@numba.njit
def _call(density, terms, position, gradient, with_value):
    return density(terms, position, gradient, with_value)


def log_density(model, position, gradient=None, with_value=True):
    gradient = np.zeros(len(position)) if gradient is None else gradient
    return _call(model.compile().density, model.terms, position, gradient, with_value)


def somewhere(model):
    return model.start + model.spread * np.random.default_rng(0).normal(size=len(model.start))


def assert_gradient_matches_differences(model, within=1e-4):
    position, (gradient, unvalued) = somewhere(model), np.zeros((2, len(model.start)))
    log_density(model, position, gradient)
    log_density(model, position, unvalued, False)
    differences = [
        log_density(model, position + step) - log_density(model, position - step)
        for step in 1e-4 * np.eye(len(position))
    ]
    assert gradient == pytest.approx(np.array(differences) / 2e-4, rel=1e-4, abs=within)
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
