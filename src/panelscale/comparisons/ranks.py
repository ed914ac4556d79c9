"""Each case's rank within its group, and how far it could move."""

import math

import numpy as np

from panelscale.comparisons.posterior import Posterior
from panelscale.data import Floats, Indices
from panelscale.numerics.jit import kernel
from panelscale.numerics.normal import normal_cdf

Z = 1.959964
# A few cases lean on each other, so their ranks come from joint draws.
FEW_CASES, DRAWS = 100, 1000
# In a large group, ranks are interpolated between this many severities.
KNOTS = 96


def rank_intervals(posterior: Posterior) -> Floats:
    """The best and worst rank of a 95% interval, in two rows. Rank 1 is the most severe."""
    component = posterior.solver.graph.component
    if len(component) > FEW_CASES:
        return _as_if_independent(posterior.mean, posterior.own_variance, component)
    draws = posterior.mean + posterior.draw_deviations(
        DRAWS, np.random.default_rng(0), posterior.reordering_drift
    )
    # Keep the components apart, and take off the places that earlier ones fill.
    places = np.argsort(np.argsort(1e6 * component - draws, axis=1), axis=1)
    ranks = places + 1 - np.sort(component).searchsorted(component)
    return np.sort(ranks, axis=0)[[DRAWS // 40, -1 - DRAWS // 40]]


def _as_if_independent(mean: Floats, variance: Floats, component: Indices) -> Floats:
    """A case's rank is one more than the number of others above it.

    That number varies with the case's own severity, and with the others' at any given one; the
    two are added in quadrature.
    """
    size = np.bincount(component)
    # Centring narrows each severity, but not the differences that decide ranks.
    sd = np.sqrt(variance * (size / np.maximum(size - 1, 1))[component]).clip(1e-12)
    order = np.lexsort((mean, component))
    mean, sd = mean[order], sd[order]
    levels = mean + np.array([[Z], [0.0], [-Z]]) * sd
    above, doubt = _count_above(mean, sd, levels, np.concatenate([[0], size.cumsum()]))
    rank = 1 + above[1]
    reach = np.sqrt((above[[0, 2]] - above[1]) ** 2 + Z**2 * doubt[1].clip(0))
    bounds = np.empty((2, len(mean)))
    bounds[:, order] = rank - reach[0], rank + reach[1]
    return bounds.round().clip(1, size[component])


@kernel
def _count_above(mean: Floats, sd: Floats, levels: Floats, start: Indices) -> Floats:
    """The mean and variance of the number of a case's fellows above each of its `levels`."""
    result = np.empty((2, *levels.shape))
    for group in range(len(start) - 1):
        first, end = start[group], start[group + 1]
        fellows = mean[first:end], sd[first:end]
        exact = end - first <= 3 * KNOTS
        knots = np.empty(0 if exact else KNOTS)
        at_knots = np.empty((2, len(knots)))
        for knot in range(len(knots)):
            # Closer together in the tails, where one rank spans a wide range of severities.
            side = 2 * knot / (KNOTS - 1) - 1
            share = 0.5 + 0.5 * math.sin(math.pi / 2 * side)
            beyond = 3 * side**5 * sd[first if side < 0 else end - 1]
            knots[knot] = mean[first + round(share * (end - first - 1))] + beyond
            at_knots[0, knot], at_knots[1, knot] = _above(knots[knot], *fellows)
        for row in range(3):
            knot = 0
            for case in range(first, end):
                level = levels[row, case]
                if exact:
                    count, doubt = _above(level, *fellows)
                else:
                    while knot > 0 and knots[knot] > level:
                        knot -= 1
                    while knot < KNOTS - 2 and knots[knot + 1] < level:
                        knot += 1
                    share = (level - knots[knot]) / max(knots[knot + 1] - knots[knot], 1e-300)
                    share = min(max(share, 0.0), 1.0)
                    count = (1 - share) * at_knots[0, knot] + share * at_knots[0, knot + 1]
                    doubt = (1 - share) * at_knots[1, knot] + share * at_knots[1, knot + 1]
                own = normal_cdf((mean[case] - level) / sd[case])
                result[0, row, case], result[1, row, case] = count - own, doubt - own * (1 - own)
    return result


@kernel
def _above(level: float, mean: Floats, sd: Floats) -> tuple[float, float]:
    count = doubt = 0.0
    for case in range(len(mean)):
        chance = normal_cdf((mean[case] - level) / sd[case])
        count += chance
        doubt += chance * (1 - chance)
    return count, doubt
