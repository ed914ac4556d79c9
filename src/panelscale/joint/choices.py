"""The comparisons' part of the joint likelihood."""

import math
from typing import NamedTuple, Self

import numpy as np

from panelscale.comparisons.graph import Graph, Places
from panelscale.comparisons.sites import Judgements, Signs
from panelscale.data import Floats
from panelscale.families.choice import logistic, tie, win
from panelscale.numerics.jit import lean_kernel


class Choices(NamedTuple):
    """The distinct judgements, with the ties after those `decided`.

    `side` is 1 where the `winner` stood left, −1 where right, and 0 if that is not known.
    `by_rater` has four columns: the side habit, the lapse rate, and the derivatives in each.
    """

    winner: Places
    loser: Places
    rater: Places
    side: Signs
    copies: Floats
    decided: int
    tie_share: float
    by_rater: Floats
    scratch: Floats

    @classmethod
    def of(cls, judgements: Judgements, graph: Graph, raters: int, tie_share: float) -> Self:
        pair, sign, rater, side, copies, decided = judgements
        ends = graph.first[pair], graph.second[pair]
        winner, loser = np.where(sign > 0, ends, ends[::-1])
        # In an order by case, each sum into the gradient would wait for the one before.
        order = np.lexsort((loser.astype(int) - winner, np.arange(len(pair)) >= decided))
        room = np.zeros((raters, 4)), np.zeros((3, len(pair)))
        columns = winner[order], loser[order], rater[order], side[order], copies[order]
        return cls(*columns, decided, tie_share, *room)


@lean_kernel
def log_likelihood(
    choices: Choices,
    severity: Floats,
    spread: float,
    threshold: float,
    d_severity: Floats,
    with_value: bool,
) -> tuple[float, float, float]:
    """With its derivatives in log s and t. Adds to `d_severity`, and fills in the raters' own."""
    winner, loser, rater, side, copies, _, _, by_rater, scratch = choices
    lead, lapse, chance = scratch[0], scratch[1], scratch[2]
    for n in range(len(copies)):
        lead[n] = spread * (severity[winner[n]] - severity[loser[n]])
        lead[n] += side[n] * by_rater[rater[n], 0]
        lapse[n] = by_rater[rater[n], 1]
    d_threshold = _differentiate(choices, threshold, lead, lapse, chance)

    for j in range(len(by_rater)):
        by_rater[j, 2] = by_rater[j, 3] = 0.0
    d_log_spread = 0.0
    for n in range(len(copies)):
        d_severity[winner[n]] += spread * lead[n]
        d_severity[loser[n]] -= spread * lead[n]
        d_log_spread += spread * lead[n] * (severity[winner[n]] - severity[loser[n]])
        by_rater[rater[n], 2] += side[n] * lead[n]
        by_rater[rater[n], 3] += lapse[n]
    return _sum_logs(chance, copies) if with_value else 0.0, d_log_spread, d_threshold


@lean_kernel
def _differentiate(
    choices: Choices, threshold: float, lead: Floats, lapse: Floats, chance: Floats
) -> float:
    """Fill `chance`, and replace `lead` and `lapse` with the derivatives in them. Returns t's."""
    copies, share, total = choices.copies, choices.tie_share, 0.0
    for n in range(np.uint64(choices.decided)):
        chance[n], d_lead, _, d_threshold, d_lapse = win(
            logistic(lead[n] - threshold), lapse[n], share
        )
        lead[n], lapse[n] = copies[n] * d_lead, copies[n] * d_lapse
        total += copies[n] * d_threshold
    for n in range(np.uint64(choices.decided), np.uint64(len(copies))):
        past, short = logistic(lead[n] - threshold), logistic(lead[n] + threshold)
        chance[n], d_lead, _, d_threshold, d_lapse = tie(past, short, lapse[n], share)
        lead[n], lapse[n] = copies[n] * d_lead, copies[n] * d_lapse
        total += copies[n] * d_threshold
    return total


@lean_kernel
def _sum_logs(chance: Floats, copies: Floats) -> float:
    """Single judgements share a logarithm until their product nears underflow."""
    total, product = 0.0, 1.0
    for n in range(len(chance)):
        if copies[n] == 1:
            product *= chance[n]
        else:
            total += copies[n] * math.log(chance[n])
        if product < 1e-200:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)
