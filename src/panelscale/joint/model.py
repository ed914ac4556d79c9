"""Grades and comparisons of the same severities: the graded response model, and

    P(a chosen over b) = λ/2 + (1 − λ) σ(s (θ_a − θ_b))

with the priors that s and λ have for comparisons alone. The two added coordinates are the log of
s in the frame's unit, and the logit of λ.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from panelscale.comparisons.prior import LAPSE_SHAPES, SPREAD_SCALE
from panelscale.data import Comparisons, Floats, Grades
from panelscale.grades.frame import LOG_UNIT
from panelscale.grades.likelihood import Places
from panelscale.grades.model import GradedArrays, build_model, graded_density, write_graded
from panelscale.inference.model import Model, register
from panelscale.numerics.jit import kernel
from panelscale.numerics.normal import exp_negative

_ADDED = 2
# Chances are above λ/2, so this many can share one logarithm.
_BLOCK = 16


class WinArrays(NamedTuple):
    """How often `winner` beat `loser`. The first `singles` happened once each."""

    winner: Places
    loser: Places
    times: Floats
    singles: int
    scratch: Floats


class JointArrays(NamedTuple):
    graded: GradedArrays
    wins: WinArrays


def build_joint_model(
    grades: Grades, pairs: Comparisons, prior: str, alone: Floats, sd: Floats, spread: float
) -> Model:
    """Both records list the same cases. From the comparisons alone come rough severities with
    their SDs, in units of their `spread`; NaN for a case that was not compared."""
    precision = np.nan_to_num(np.maximum(sd**-2 - 1, 0))
    model, wins = build_model(grades, prior, _ADDED, precision), _count_wins(pairs)
    start, cases, added = model.start.copy(), len(alone), model.arrays.panel_start - _ADDED
    start[:cases] += precision / model.arrays.precisions * np.nan_to_num(alone - start[:cases])
    start[added : added + _ADDED] = math.log(max(spread, 0.3)), -3.0
    return replace(
        model,
        arrays=JointArrays(model.arrays, wins),
        start=start,
        outputs=model.outputs + _ADDED,
        cost=model.cost + len(wins.times) // 2,
    )


def _count_wins(pairs: Comparisons) -> WinArrays:
    """A tie is half a win each way."""
    cases = len(pairs.cases)
    keys = np.r_[pairs.left * cases + pairs.right, pairs.right * cases + pairs.left]
    shares = np.r_[pairs.score * pairs.count, (1 - pairs.score) * pairs.count]
    keys, place = np.unique(keys[shares > 0], return_inverse=True)
    times = np.bincount(place, shares[shares > 0]).astype(np.float64)
    # In an order by case, each sum into the gradient would wait for the one before.
    order = np.lexsort((keys % cases - keys // cases, times != 1))
    winner, loser = np.divmod(keys[order], cases)
    return WinArrays(
        winner.astype(np.uint32),
        loser.astype(np.uint32),
        times[order],
        int((times == 1).sum()),
        np.zeros((2, len(times))),
    )


@kernel
def _log_wins(
    wins: WinArrays,
    position: Floats,
    spread: float,
    lapse: float,
    gradient: Floats,
    with_value: bool,
) -> tuple[float, float, float]:
    """The log likelihood and its derivatives in log s and λ; adds to the severities' gradient."""
    winner, loser, times, singles, scratch = wins
    lead, chance = scratch[0], scratch[1]
    for n in range(len(times)):
        lead[n] = spread * (position[winner[n]] - position[loser[n]])
    by_log_spread, by_lapse = _evaluate(times, lapse, lead, chance)
    for n in range(len(times)):
        gradient[winner[n]] += spread * lead[n]
        gradient[loser[n]] -= spread * lead[n]

    value = 0.0
    if with_value:
        for first in range(0, singles, _BLOCK):
            product = 1.0
            for n in range(np.uint64(first), np.uint64(min(first + _BLOCK, singles))):
                product *= chance[n]
            value += math.log(product)
        for n in range(singles, len(times)):
            value += times[n] * math.log(chance[n])
    return value, by_log_spread, by_lapse


@kernel
def _evaluate(times: Floats, lapse: float, lead: Floats, chance: Floats) -> tuple[float, float]:
    """Fill `chance`, and replace each `lead` with the log likelihood's derivative in it."""
    by_log_spread = by_lapse = 0.0
    for n in range(len(times)):
        odds = exp_negative(max(lead[n], -40.0))
        total = 1 + odds
        scaled_chance = 1 - lapse + 0.5 * lapse * total
        inverse = 1 / (total * scaled_chance)
        by_lead = times[n] * (1 - lapse) * odds * inverse
        by_log_spread += by_lead * lead[n]
        by_lapse += times[n] * (0.5 * total - 1) * total * inverse
        lead[n], chance[n] = by_lead, scaled_chance * scaled_chance * inverse
    return by_log_spread, by_lapse


@kernel
def _spread_and_lapse(arrays: JointArrays, position: Floats) -> tuple[float, float]:
    panel_start = arrays.graded.panel_start
    return (
        math.exp(position[panel_start - 2] - position[panel_start + LOG_UNIT]),
        1 / (1 + math.exp(-position[panel_start - 1])),
    )


@kernel
def joint_density(
    arrays: JointArrays, position: Floats, gradient: Floats, with_value: bool
) -> float:
    value = graded_density(arrays.graded, position, gradient, with_value)
    panel_start = arrays.graded.panel_start
    spread, lapse = _spread_and_lapse(arrays, position)
    of_wins, by_log_spread, by_lapse = _log_wins(
        arrays.wins, position, math.exp(position[panel_start - 2]), lapse, gradient, with_value
    )
    # s is Rayleigh and λ is Beta, here on the log and the logit scale.
    (a, b), square = LAPSE_SHAPES, (spread / SPREAD_SCALE) ** 2
    gradient[panel_start - 2] = by_log_spread + 2 - square
    gradient[panel_start + LOG_UNIT] -= 2 - square
    gradient[panel_start - 1] = by_lapse * lapse * (1 - lapse) + a - (a + b) * lapse
    prior = math.log(square) - square / 2 + a * math.log(lapse) + b * math.log1p(-lapse)
    return value + of_wins + prior


@kernel
def write_joint(
    arrays: JointArrays, position: Floats, random: np.random.Generator, outputs: Floats
) -> None:
    write_graded(arrays.graded, position, random, outputs)
    outputs[-2], outputs[-1] = _spread_and_lapse(arrays, position)


register(JointArrays, joint_density, write_joint)
