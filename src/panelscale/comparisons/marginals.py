"""Each case's own distribution, with the skew and the long tail that a Gaussian misses.

Every site that touches a case is swapped for its true factor, averaged over the other case given
this one: the factorised correction of Cseke and Heskes (2011). It matters most at the ends of the
scale, where a case that lost nearly all its comparisons could lie far lower still.
"""

from functools import cache

import numpy as np

from panelscale.comparisons import matching
from panelscale.comparisons.graph import Places
from panelscale.comparisons.sweep import Sweep
from panelscale.data import Floats
from panelscale.numerics.jit import kernel

# Corrections are worked out at a few points, in SDs from the mean, and interpolated to these.
_GRID = np.linspace(-7.0, 7.0, 43)
FEW_SITES, MANY_POINTS, FEW_POINTS = 4000, 21, 9
# Sites are taken so many at a time, which keeps the work in the processor's cache.
_BLOCK = 4000


def correct_marginals(sweep: Sweep, centred_variance: Floats) -> tuple[Floats, Floats, Floats]:
    """For centred severities: a shift of the mean, a factor for the variance, a third cumulant."""
    few_sites = len(sweep.state.shift) < FEW_SITES
    points, interpolation = _points(MANY_POINTS if few_sites else FEW_POINTS)
    sd = np.sqrt(sweep.variance)
    correction = _prior_correction(sweep, points).T.copy()
    for start in range(0, len(sweep.state.shift), _BLOCK):
        _add_judgements(sweep, start, points, correction)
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


def _prior_correction(sweep: Sweep, points: Floats) -> Floats:
    """(point, case): log E[prior / site | case]."""
    state, covariance = sweep.state, sweep.variance_alone
    if blocks := sweep.blocks:
        covariance = covariance - (blocks.loadings * (blocks.root @ blocks.giving_way)).sum(axis=0)
    marginal, site = (
        (sweep.own_mean, sweep.own_variance),
        (state.prior_precision, state.prior_shift),
    )
    means, variance, log_site = _given_case(
        *marginal, covariance / sweep.variance**0.5, *site, points
    )
    log_mass = [sweep.prior.tilt(1 / variance, mean / variance).log_mass for mean in means]
    return log_mass - means**2 / (2 * variance) - log_site


def _add_judgements(sweep: Sweep, start: int, points: Floats, correction: Floats) -> None:
    """Add log E[factor / site | case] to both cases of each site in a block."""
    block, graph = slice(start, start + _BLOCK), sweep.model.graph
    judgements = sweep.model.judgements.part(block)
    pair, rater = judgements.pair, judgements.rater
    habits = sweep.lapse[rater], sweep.threshold[rater], sweep.model.tie_share
    marginal = matching.marginals(judgements, sweep.leads, 0, _BLOCK)
    site = sweep.state.precision[block], sweep.state.shift[block]
    cases = graph.first[pair], graph.second[pair]
    own = sweep.variance[cases[0]], sweep.variance[cases[1]]
    share = judgements.sign * np.broadcast_to(sweep.heeded, graph.first.shape)[pair]
    for case, variance, end in zip(cases, own, (1, -1), strict=True):
        covariance = share * (own[0] - own[1] + end * sweep.difference_variance[pair]) / 2
        means, left_over, log_site = _given_case(
            *marginal, covariance / variance**0.5, *site, points
        )
        for mean, row in zip(means, log_site, strict=True):
            row -= np.log(matching.tilt(mean, left_over, judgements.decided, *habits)[0])
        _subtract(case, judgements.copies, log_site, correction)


def _given_case(
    mean: Floats, variance: Floats, slope: Floats, precision: Floats, shift: Floats, points: Floats
) -> tuple[Floats, Floats, Floats]:
    """At z SDs from a case's mean, a site's variable has the mean `mean` + `slope`·z.

    Returns its cavity's means there, as (point, site), their variance, and log E[site].
    """
    left_over = np.maximum(variance - slope * slope, 1e-6 * variance)
    widening = 1 / np.maximum(1 - precision * left_over, 0.01)
    force = (shift - precision * mean) * widening
    powers = points[:, None] ** np.arange(3)
    means = powers[:, :2] @ np.array([mean - left_over * force, slope * widening])
    log_site = powers[:, 1:] @ np.array([force * slope, -precision * widening * slope * slope / 2])
    return means, left_over * widening, log_site


@kernel
def _subtract(case: Places, count: Floats, values: Floats, totals: Floats) -> None:
    for site in range(len(case)):
        for point in range(len(values)):
            totals[case[site], point] -= count[site] * values[point, site]
