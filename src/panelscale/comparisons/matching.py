"""The kernels of a sweep: from sites to pairs, and from the Gaussian back to better sites."""

import numpy as np
from numpy.typing import NDArray

from panelscale.comparisons.graph import Places
from panelscale.comparisons.likelihood import tilt_ties, tilt_wins
from panelscale.data import Floats
from panelscale.numerics.jit import kernel

Signs = NDArray[np.int8]

# The share of the way that a site moves in one sweep.
DAMPING = 0.85
# The share of a case's precision that its upsets may take away.
WIDENING = 0.5
# Sites are matched so many at a time, which keeps the work in the processor's cache.
_BLOCK = 512


@kernel
def add_by_pair(
    pair: Places,
    sign: Signs,
    count: Floats,
    precision: Floats,
    pull: Floats,
    weight: Floats,
    pair_pull: Floats,
) -> None:
    for site in range(len(pair)):
        weight[pair[site]] += count[site] * precision[site]
        pair_pull[pair[site]] += count[site] * sign[site] * pull[site]


@kernel
def fill_cavities(
    pair: Places,
    sign: Signs,
    precision: Floats,
    pull: Floats,
    gaussian: tuple[Floats, Floats, float],
    mean: Floats,
    variance: Floats,
) -> None:
    """Each site's variable with one copy of the site left out.

    `gaussian` holds the pairs' means and variances, and the widest that a cavity may be: other
    upsets could otherwise leave it improper.
    """
    pair_mean, pair_variance, widest = gaussian
    for site in range(len(pair)):
        mean[site], variance[site] = sign[site] * pair_mean[pair[site]], pair_variance[pair[site]]
    for site in range(len(pair)):
        least = min(variance[site] / widest, 0.7)
        variance[site] /= max(1 - precision[site] * variance[site], least)
        mean[site] -= variance[site] * (pull[site] - precision[site] * mean[site])


@kernel
def match_sites(
    pair: Places,
    sign: Signs,
    count: Floats,
    decided: int,
    gaussian: tuple[Floats, Floats, float],
    lapse: float,
    precision: Floats,
    pull: Floats,
) -> tuple[float, float]:
    """Move each site towards the one that gives its tilted mean and variance.

    Returns the log evidence's slope in λ, and the sum of its terms' squares.
    """
    work = np.empty((6, _BLOCK))
    total = squares = 0.0
    start = 0
    while start < len(pair):
        end = min(start + _BLOCK, decided if start < decided else len(pair))
        size, copies = end - start, count[start:end]
        precisions, pulls = precision[start:end], pull[start:end]
        mean, variance, chance = work[0, :size], work[1, :size], work[2, :size]
        slope, bend, by_lapse = work[3, :size], work[4, :size], work[5, :size]
        fill_cavities(pair[start:end], sign[start:end], precisions, pulls, gaussian, mean, variance)
        if start < decided:
            tilt_wins(mean, variance, lapse, chance, slope, bend, by_lapse)
        else:
            tilt_ties(mean, variance, lapse, chance, slope, bend, by_lapse)
        for site in range(size):
            matched = -bend[site] / (1 + variance[site] * bend[site])
            tilted_mean = mean[site] + variance[site] * slope[site]
            precisions[site] += DAMPING * (matched - precisions[site])
            pulls[site] += DAMPING * (slope[site] + matched * tilted_mean - pulls[site])
            total += copies[site] * by_lapse[site]
            squares += copies[site] * by_lapse[site] ** 2
        start = end
    return total, squares


@kernel
def limit_widening(
    first: Places, second: Places, cases: int, weight: Floats, variance: Floats, wanted: Floats
) -> Floats:
    """Turn each pair's `wanted` weight, in place, into what must be added to it.

    An upset may be a lapse, so it widens the posterior: its weight is negative. But together a
    case's upsets may take only a share of the precision that it would have without them.
    """
    allowed, asked = np.zeros(cases), np.zeros(cases)
    for pair in range(len(wanted)):
        if min(wanted[pair], weight[pair]) < 0:
            for case in (first[pair], second[pair]):
                allowed[case] += max(-weight[pair], 0.0) * variance[pair]
                asked[case] += max(-wanted[pair], 0.0) * variance[pair]
    for pair in range(len(wanted)):
        refused = 0.0
        if wanted[pair] < 0:
            for case in (first[pair], second[pair]):
                refused = max(refused, 1 - WIDENING * (1 + allowed[case]) / asked[case])
        wanted[pair] *= -refused
    return wanted


@kernel
def add_weight(
    pair: Places,
    sign: Signs,
    extra: Floats,
    pair_count: Floats,
    pair_mean: Floats,
    precision: Floats,
    pull: Floats,
) -> None:
    """Share out each pair's `extra` weight among its judgements, without moving its mean."""
    for site in range(len(pair)):
        if extra[pair[site]] > 0:
            share = extra[pair[site]] / pair_count[pair[site]]
            precision[site] += share
            pull[site] += share * sign[site] * pair_mean[pair[site]]
