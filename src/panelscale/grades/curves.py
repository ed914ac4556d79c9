"""How a rater answers at each severity, from the bounds slope × (threshold_r − severity).

`slope` has any shape, such as (draw, rater); `threshold` has that shape and then R − 1.
"""

import numpy as np

from panelscale.data import Floats
from panelscale.families.ordinal import bounds_of, probabilities

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


def latent_bounds(slope: Floats, threshold: Floats, severity: Floats) -> Floats:
    """Each threshold's distance above each severity, in the rater's SDs: (..., severity, R − 1)."""
    return bounds_of(slope[..., None], threshold[..., None, :], severity)


def marginal_bounds(slope: Floats, threshold: Floats) -> Floats:
    """The same for a case drawn at random, whose severity adds to the noise: (..., R − 1)."""
    return threshold * (slope / np.hypot(slope, 1))[..., None]


def mean_and_sd(chances: Floats) -> tuple[Floats, Floats]:
    """Of the grade, in steps from the lowest."""
    places = np.arange(chances.shape[-1])
    mean = chances @ places
    return mean, np.sqrt(np.maximum(chances @ places**2 - mean**2, 0.0))


def normalised(log_mass: Floats) -> Floats:
    """Probabilities that sum to 1 on the last axis, from their logarithms up to a constant."""
    mass = np.exp(log_mass - log_mass.max(axis=-1, keepdims=True))
    return mass / mass.sum(axis=-1, keepdims=True)


def same_grade_twice(bounds: Floats, correlation: Floats) -> Floats:
    """The chance that two standard normal readings with this correlation get one grade.

    It is Σp² for independent readings. Correlation adds to each P(X ≤ h, Y ≤ k) the integral
    over t from 0 to asin(correlation) of exp(−(h² + k² − 2hk sin t) / (2 cos² t)) / 2π.
    """
    chance = (probabilities(bounds) ** 2).sum(axis=-1)
    if not np.any(correlation):
        return chance
    reach = np.arcsin(correlation)
    squares, products = bounds**2, bounds[..., :-1] * bounds[..., 1:]
    halves = (squares[..., :-1] + squares[..., 1:]) / 2
    for node, weight in zip(_NODES, _WEIGHTS, strict=True):
        sine = np.sin(reach * (node + 1) / 2)[..., None]
        within = np.exp(-squares / (1 + sine)).sum(axis=-1)
        across = np.exp((products * sine - halves) / (1 - sine**2)).sum(axis=-1)
        chance += weight * reach / (2 * np.pi) * (within - across)
    return chance


def overall_consistency(slope: Floats, threshold: Floats, repeat_correlation: Floats) -> Floats:
    """The chance of giving one grade twice to a case drawn at random."""
    correlation = (slope**2 + repeat_correlation) / (slope**2 + 1)
    return same_grade_twice(marginal_bounds(slope, threshold), correlation)


def logistic_approximation(slope: Floats, threshold: Floats) -> tuple[Floats, Floats]:
    """Steepness g and location h of the logistic curve that stands for an expected-score curve.

    Scaled to run from 0 to 1, that curve is the distribution function of an even mixture of
    N(threshold_r, 1 / slope²). The logistic distribution is given its mean and variance.
    """
    variance = threshold.var(axis=-1) + slope**-2.0
    return np.pi / np.sqrt(3 * variance), threshold.mean(axis=-1)
