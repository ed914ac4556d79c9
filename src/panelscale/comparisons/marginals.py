"""Each case's own distribution, with the skew and the long tail that a Gaussian misses.

Every site that touches a case is swapped for its true factor, averaged over the other case given
this one: the factorised correction of Cseke and Heskes (2011). It matters most at the ends of the
scale, where a case that lost nearly all its comparisons could lie far lower still.
"""

from functools import cache

import numpy as np

from panelscale.comparisons.graph import Places
from panelscale.comparisons.sweep import Sweep
from panelscale.data import Floats
from panelscale.numerics.jit import kernel

# Corrections are worked out at a few points, in SDs from the mean, and interpolated to these.
_GRID = np.linspace(-7.0, 7.0, 43)
FEW_SITES, MANY_POINTS, FEW_POINTS = 4000, 21, 9


def correct_marginals(sweep: Sweep, centred_variance: Floats) -> tuple[Floats, Floats, Floats]:
    """For centred severities: a shift of the mean, a factor for the variance, a third cumulant."""
    few_sites = len(sweep.sites.pair) < FEW_SITES
    points, interpolation = _points(MANY_POINTS if few_sites else FEW_POINTS)
    sd = np.sqrt(sweep.variance)
    correction = _prior_correction(sweep, sd, points)
    for block in sweep.sites.blocks():
        _add_judgements(sweep, block, points, correction)
    log_density = interpolation @ correction.T
    log_density -= _GRID[:, None] ** 2 / 2
    log_density -= log_density.max(axis=0)
    density = np.exp(log_density, out=log_density)
    mass, *sums = _GRID ** np.arange(4)[:, None] @ density
    first, second, third = sums / mass
    third += first * (2 * first * first - 3 * second)
    # A centred severity follows the case's own by this share. Where the tails do not die away,
    # the factors are not independent enough, and the correction is dropped.
    share = np.minimum(centred_variance / sweep.variance, 1) * (density[[0, -1]].max(axis=0) < 0.01)
    scale = share * sd
    return first * scale, 1 + share * (second - first * first - 1), third * scale * scale * scale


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
    severity = sweep.mean[:, None] + np.outer(sd, points)
    log_site = severity * (pull[:, None] - precision[:, None] * severity / 2)
    return sweep.hyperparameters.log_prior(severity) - log_site


def _add_judgements(sweep: Sweep, block: slice, points: Floats, correction: Floats) -> None:
    """Add log E[factor / site | case] to both cases of each site in `block`."""
    sites, graph = sweep.sites, sweep.sites.graph
    pair, sign = sites.pair[block], sites.sign[block]
    precision, pull = (values[block] for values in sites.split(sweep.state)[:2])
    variance, margin = sweep.pair_variance[pair], sign * sweep.pair_mean[pair]
    cases = graph.first[pair], graph.second[pair]
    own = sweep.variance[cases[0]], sweep.variance[cases[1]]
    for case, case_variance, side in zip(cases, own, (1, -1), strict=True):
        # At z SDs from the case's mean, the site's variable is N(margin + reach·z, left_over).
        reach = sign * (own[0] - own[1] + side * variance) / (2 * np.sqrt(case_variance))
        left_over = np.maximum(variance - reach * reach, 1e-6 * variance)
        widening = 1 / np.maximum(1 - precision * left_over, 0.01)
        force = (pull - precision * margin) * widening
        cavity_mean = np.outer(points, reach * widening)
        cavity_mean += margin - left_over * force
        lapse = sweep.hyperparameters.lapse
        chance = sites.chance(block, cavity_mean, left_over * widening, lapse)
        log_site = force * reach, precision * widening * reach * reach / 2
        _scatter(
            case, sites.count[block], np.log(chance, out=chance), *log_site, points, correction
        )


@kernel
def _scatter(
    case: Places,
    count: Floats,
    log_factor: Floats,
    slope: Floats,
    bend: Floats,
    points: Floats,
    correction: Floats,
) -> None:
    for site in range(len(case)):
        for point, z in enumerate(points):
            log_site = z * (slope[site] - bend[site] * z)
            correction[case[site], point] += count[site] * (log_factor[point, site] - log_site)
