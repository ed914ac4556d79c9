"""The kernels of a sweep: from sites to pairs, and from the Gaussian back to better sites."""

from typing import NamedTuple

import numpy as np

from panelscale.comparisons.graph import Places
from panelscale.comparisons.sites import Judgements
from panelscale.data import Floats
from panelscale.families.choice import logistic_normal, tie, win
from panelscale.numerics.jit import kernel

# The share of the way that a site moves in one sweep.
DAMPING = 0.85
# The share of a case's precision that its upsets may take away.
WIDENING = 0.5
# Sites are matched so many at a time, which keeps the work in the processor's cache.
_BLOCK = 512


class Leads(NamedTuple):
    """The Gaussian of the leads' parts, by pair and by rater, and the widest that a cavity may
    be: other upsets could otherwise leave it improper."""

    pair_mean: Floats
    pair_variance: Floats
    side_mean: Floats
    side_variance: Floats
    widest: float


@kernel
def sum_by_pair(
    judgements: Judgements, precision: Floats, shift: Floats, side_mean: Floats, pairs: int
) -> tuple[Floats, Floats]:
    """The product of each pair's sites, as a precision and a shift in its difference."""
    pair, sign, rater, side, count, _ = judgements
    weight, pair_shift = np.zeros(pairs), np.zeros(pairs)
    for site in range(len(pair)):
        habit = side[site] * side_mean[rater[site]]
        weight[pair[site]] += count[site] * precision[site]
        pair_shift[pair[site]] += count[site] * sign[site] * (shift[site] - precision[site] * habit)
    return weight, pair_shift


@kernel
def marginals(judgements: Judgements, leads: Leads, start: int, end: int) -> tuple[Floats, Floats]:
    """The mean and variance of some sites' variables."""
    pair, sign = judgements.pair[start:end], judgements.sign[start:end]
    rater, side = judgements.rater[start:end], judgements.side[start:end]
    pair_mean, pair_variance, side_mean, side_variance, _ = leads
    mean, variance = np.empty(len(pair)), np.empty(len(pair))
    for site in range(len(pair)):
        mean[site] = sign[site] * pair_mean[pair[site]] + side[site] * side_mean[rater[site]]
        variance[site] = pair_variance[pair[site]] + side_variance[rater[site]]
    return mean, variance


@kernel
def remove_sites(
    precision: Floats, shift: Floats, widest: float, mean: Floats, variance: Floats
) -> None:
    """Turn marginals into cavities, by leaving out one copy of each site."""
    for site in range(len(mean)):
        least = min(variance[site] / widest, 0.7)
        variance[site] /= max(1 - precision[site] * variance[site], least)
        mean[site] -= variance[site] * (shift[site] - precision[site] * mean[site])


@kernel
def tilt(
    mean: Floats, variance: Floats, decided: int, lapse: Floats, threshold: Floats, share: float
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """`choice.Answer` for each cavity. `share` is that of ties among lapses."""
    size = len(mean)
    mass, gradient, hessian = np.empty(size), np.empty(size), np.empty(size)
    d_threshold, d_lapse = np.empty(size), np.empty(size)
    for n in range(min(decided, size)):
        past = logistic_normal(mean[n] - threshold[n], variance[n])
        mass[n], gradient[n], hessian[n], d_threshold[n], d_lapse[n] = win(past, lapse[n], share)
    for n in range(np.uint64(min(decided, size)), np.uint64(size)):
        past = logistic_normal(mean[n] - threshold[n], variance[n])
        short = logistic_normal(mean[n] + threshold[n], variance[n])
        answer = tie(past, short, lapse[n], share)
        mass[n], gradient[n], hessian[n], d_threshold[n], d_lapse[n] = answer
    return mass, gradient, hessian, d_threshold, d_lapse


@kernel
def match_sites(
    judgements: Judgements,
    leads: Leads,
    lapse: Floats,
    threshold: Floats,
    tie_share: float,
    precision: Floats,
    shift: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Sites moved towards those that give their tilted means and variances.

    Then, as (rater, term, order), the log evidence's gradient and curvature in the side habit,
    in λ and in the threshold. The last two curvatures are sums of squared gradients.
    """
    new_precision, new_shift = np.empty_like(precision), np.empty_like(shift)
    sums = np.zeros((len(lapse), 3, 2))
    for start in range(0, len(shift), _BLOCK):
        end = min(start + _BLOCK, len(shift))
        rater, side = judgements.rater[start:end], judgements.side[start:end]
        count, decided = judgements.copies[start:end], max(judgements.decided - start, 0)
        old_precision, old_shift = precision[start:end], shift[start:end]
        mean, variance = marginals(judgements, leads, start, end)
        remove_sites(old_precision, old_shift, leads.widest, mean, variance)
        _, gradient, hessian, d_threshold, d_lapse = tilt(
            mean, variance, decided, lapse[rater], threshold[rater], tie_share
        )
        precisions, shifts = new_precision[start:end], new_shift[start:end]
        for n in range(len(mean)):
            matched = -hessian[n] / (1 + variance[n] * hessian[n])
            matched_shift = gradient[n] + matched * (mean[n] + variance[n] * gradient[n])
            precisions[n] = old_precision[n] + DAMPING * (matched - old_precision[n])
            shifts[n] = old_shift[n] + DAMPING * (matched_shift - old_shift[n])
        for n in range(len(mean)):
            who, copies = rater[n], count[n]
            sums[who, 0, 0] += copies * side[n] * gradient[n]
            sums[who, 0, 1] -= copies * hessian[n]
            sums[who, 1, 0] += copies * d_lapse[n]
            sums[who, 1, 1] += copies * d_lapse[n] ** 2
            sums[who, 2, 0] += copies * d_threshold[n]
            sums[who, 2, 1] += copies * d_threshold[n] ** 2
    return new_precision, new_shift, sums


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
    judgements: Judgements,
    leads: Leads,
    extra: Floats,
    pair_count: Floats,
    precision: Floats,
    shift: Floats,
) -> None:
    """Share out each pair's `extra` weight among its judgements, without moving their means."""
    pair, sign, rater, side, _, _ = judgements
    for site in range(len(pair)):
        if extra[pair[site]] > 0:
            share = extra[pair[site]] / pair_count[pair[site]]
            habit = side[site] * leads.side_mean[rater[site]]
            precision[site] += share
            shift[site] += share * (sign[site] * leads.pair_mean[pair[site]] + habit)
