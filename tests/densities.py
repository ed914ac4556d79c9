"""Checks that every model for the sampler must pass."""

import numba
import numpy as np
import pytest

from panelscale.families.ordinal import Readings
from panelscale.inference.diagnostics import diagnose_draws


@numba.njit
def _call(density, terms, position, gradient, with_value):
    return density(terms, position, gradient, with_value)


def log_density(model, position, gradient=None, with_value=True):
    """As the sampler calls it."""
    gradient = np.zeros(len(position)) if gradient is None else gradient
    return _call(model.compile().density, model.terms, position, gradient, with_value)


def in_double_precision(terms):
    if isinstance(terms, Readings):
        return Readings(*(array.astype(float) for array in terms))
    return type(terms)(*map(in_double_precision, terms)) if hasattr(terms, "_fields") else terms


def exact_density(model, position, gradient=None):
    """The same code, run as Python and in double precision."""
    gradient = np.zeros(len(position)) if gradient is None else gradient
    return model.kernels.density(in_double_precision(model.terms), position, gradient, True)


def somewhere(model):
    return model.start + model.spread * np.random.default_rng(0).normal(size=len(model.start))


def assert_gradient_matches_differences(model, within=1e-4):
    """Along random directions, each of which would show an error in any coordinate."""
    position, (gradient, compiled, unvalued) = somewhere(model), np.zeros((3, len(model.start)))
    value = exact_density(model, position, gradient)
    for step in 1e-5 * np.random.default_rng(1).normal(size=(3, len(position))):
        difference = exact_density(model, position + step) - exact_density(model, position - step)
        assert gradient @ step / 1e-5 == pytest.approx(difference / 2e-5, abs=within)
    assert log_density(model, position, compiled) == pytest.approx(value, abs=1e-3)
    log_density(model, position, unvalued, False)
    assert compiled == pytest.approx(gradient, abs=1e-3)
    assert unvalued == pytest.approx(compiled)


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
