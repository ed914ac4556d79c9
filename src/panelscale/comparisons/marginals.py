"""Each case's own distribution, with the skew and the long tail that a Gaussian misses.

Every site that touches a case is swapped for its true factor, averaged over the other case given
this one: the factorised correction of Cseke and Heskes (2011). It matters most at the ends of the
scale, where a case that lost nearly all its comparisons could lie far lower still.
"""

from functools import cache

import numpy as np

from panelscale.comparisons.sweep import Sweep
from panelscale.data import Floats

# Corrections are worked out at a few points, in SDs from the mean, and interpolated to these.
_GRID = np.linspace(-7.0, 7.0, 57)
FEW_SITES, MANY_POINTS, FEW_POINTS = 4000, 21, 9


def correct_marginals(sweep: Sweep, variance: Floats, pair_variance: Floats) -> Floats:
    """By case, in three rows: a shift of the mean, a factor for the variance, the third cumulant."""
    points, interpolation = _points(
        MANY_POINTS if len(sweep.sites.pair) < FEW_SITES else FEW_POINTS
    )
    sd = np.sqrt(variance).clip(1e-12)
    correction = _prior_correction(sweep, sd, points)
    for side in (1.0, -1.0):
        correction += _judgement_correction(sweep, side, sd, pair_variance, points)
    log_density = interpolation @ correction
    log_density -= _GRID[:, None] ** 2 / 2
    log_density -= log_density.max(axis=0)
    mass, *sums = _GRID ** np.arange(4)[:, None] @ np.exp(log_density, out=log_density)
    first, second, third = sums / mass
    third += first * (2 * first * first - 3 * second)
    return np.array([first * sd, second - first * first, third * variance * sd])


@cache
def _points(count: int) -> tuple[Floats, Floats]:
    """Points that crowd towards 0, and the matrix of cubics through the four nearest."""
    points = np.sinh(np.linspace(-1.0, 1.0, count) * 1.6) * _GRID[-1] / np.sinh(1.6)
    interpolation = np.zeros((len(_GRID), count))
    for row, x in zip(interpolation, _GRID, strict=True):
        first = np.clip(points.searchsorted(x) - 2, 0, count - 4)
        near = slice(first, first + 4)
        row[near] = np.linalg.inv(np.vander(points[near] - x))[-1]
    return points, interpolation


def _prior_correction(sweep: Sweep, sd: Floats, points: Floats) -> Floats:
    _, _, precision, pull, _ = sweep.sites.split(sweep.state)
    severity = sweep.mean + points[:, None] * sd
    return sweep.hyperparameters.log_prior(severity) - severity * (pull - precision * severity / 2)


def _judgement_correction(
    sweep: Sweep, side: float, sd: Floats, pair_variance: Floats, points: Floats
) -> Floats:
    """log E[factor / site | case], summed over the pairs whose first (side 1) or second it is."""
    sites, graph = sweep.sites, sweep.sites.graph
    precision, pull, *_ = sites.split(sweep.state)
    case = (graph.first if side > 0 else graph.second)[sites.pair].astype(np.int64)
    variance, margin = pair_variance[sites.pair], sites.sign * sweep.pair_mean[sites.pair]
    covariance = (graph.difference(sd * sd)[sites.pair] + side * variance) / 2
    # At z SDs from the case's mean, the site's variable is N(margin + reach·z, left_over).
    reach = sites.sign * covariance / sd[case]
    left_over = np.maximum(variance - reach * reach, 1e-6 * variance)
    widening = 1 / np.maximum(1 - precision * left_over, 0.01)
    force = (pull - precision * margin) * widening
    cavity_mean, cavity_variance = margin - left_over * force, left_over * widening

    def by_case(values: Floats) -> Floats:
        return np.bincount(case, sites.count * values, graph.cases)

    correction = np.outer(points**2 / 2, by_case(precision * widening * reach * reach))
    correction -= np.outer(points, by_case(force * reach))
    reach *= widening
    for row, z in zip(correction, points, strict=True):
        chance = sites.tilt(cavity_mean + reach * z, cavity_variance, sweep.hyperparameters.lapse)[
            0
        ]
        row += by_case(np.log(chance))
    return correction
