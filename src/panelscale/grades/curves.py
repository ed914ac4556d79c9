"""How a rater answers at each severity, from P(Y ≤ r) = Φ(slope × (threshold_r − severity)).

`slope` has any shape, such as (draw, rater); `threshold` has that shape and then R − 1.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from panelscale.data import Floats

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


def latent_bounds(slope: Floats, threshold: Floats, severity: Floats) -> Floats:
    """Each threshold's distance above each severity, in the rater's SDs: (..., severity, R − 1)."""
    return slope[..., None, None] * (threshold[..., None, :] - severity[:, None])


def marginal_bounds(slope: Floats, threshold: Floats) -> Floats:
    """The same for a case drawn at random, whose severity adds to the noise: (..., R − 1)."""
    return threshold * (slope / np.hypot(slope, 1))[..., None]


def chances_between(bounds: Floats) -> Floats:
    """The chance of each of R grades, from R − 1 latent bounds on the last axis."""
    return np.diff(ndtr(bounds), prepend=0.0, append=1.0)


def expected_place(bounds: Floats) -> Floats:
    """The mean grade, counted from 0."""
    return ndtr(-bounds).sum(axis=-1)


def spread_of_grades(bounds: Floats) -> Floats:
    """The SD of the grade, in steps of the scale."""
    chances, places = chances_between(bounds), np.arange(bounds.shape[-1] + 1)
    return np.sqrt(np.maximum(chances @ places**2 - (chances @ places) ** 2, 0.0))


def tracelines(slope: Floats, threshold: Floats, severity: Floats) -> Floats:
    """The chance of each grade at each severity: (..., severity, R)."""
    return chances_between(latent_bounds(slope, threshold, severity))


def mean_tracelines(slope: Floats, threshold: Floats, severity: Floats) -> Floats:
    """From draws (draw, rater), the posterior mean of each traceline: (rater, severity, R)."""
    raters = zip(slope.T, threshold.swapaxes(0, 1), strict=True)
    return np.array([tracelines(*rater, severity).mean(axis=0) for rater in raters])


def log_likelihood(slope: Floats, threshold: Floats, grade: ArrayLike, severity: Floats) -> Floats:
    """log P(grade) at each severity, accurate far into both tails: (..., severity)."""
    ends = np.full((*slope.shape, 1), np.inf)
    edges = np.concatenate([-ends, threshold, ends], axis=-1)
    places = np.broadcast_to(grade, slope.shape)[..., None]
    low, high = (
        slope[..., None] * (np.take_along_axis(edges, places + step, -1) - severity)
        for step in (0, 1)
    )
    # Φ keeps its digits only below 0, so mirror the intervals that lie above.
    side = np.where(low > 0, -1.0, 1.0)
    return np.log(np.maximum(side * (ndtr(side * high) - ndtr(side * low)), 1e-300))


def normalised(log_mass: Floats) -> Floats:
    """Probabilities that sum to 1 on the last axis, from their logarithms up to a constant."""
    mass = np.exp(log_mass - log_mass.max(axis=-1, keepdims=True))
    return mass / mass.sum(axis=-1, keepdims=True)


def same_grade_twice(bounds: Floats, correlation: Floats) -> Floats:
    """The chance that two standard normal readings with this correlation get one grade.

    It is Σp² for independent readings. Correlation adds to each P(X ≤ h, Y ≤ k) the integral
    over t from 0 to asin(correlation) of exp(−(h² + k² − 2hk sin t) / (2 cos² t)) / 2π.
    """
    chance = (chances_between(bounds) ** 2).sum(axis=-1)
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
