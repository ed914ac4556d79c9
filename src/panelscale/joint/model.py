"""Grades and comparisons of the same severities: the graded response model, and

    P(a chosen over b) = λ/2 + (1 − λ) σ(s (θ_a − θ_b))

with the priors that s and λ have for comparisons alone.
"""

import math
from typing import NamedTuple

import numpy as np

from panelscale.comparisons.prior import LAPSE_SHAPES, SPREAD_SCALE
from panelscale.data import Comparisons, Floats, Grades, Indices
from panelscale.grades.model import density
from panelscale.grades.model.building import Form, GradeModel, build_model, rough_severities
from panelscale.grades.model.predictor import Places
from panelscale.inference import priors, transforms
from panelscale.inference.model import Kernels, Model
from panelscale.inference.parameters import Blocks, write_kept
from panelscale.inference.transforms import Bounded
from panelscale.numerics.jit import lean_kernel
from panelscale.numerics.normal import exp_negative

# Chances are above λ/2, so this many can share one logarithm.
_BLOCK = 16


class WinArrays(NamedTuple):
    """How often `winner` beat `loser`. The first `singles` happened once each."""

    winner: Places
    loser: Places
    times: Floats
    singles: int
    scratch: Floats


class JointTerms(NamedTuple):
    graded: density.Terms
    wins: WinArrays
    # The coordinates are log s in the frame's unit, and logit λ.
    z_spread: int
    z_lapse: int
    spread: slice
    lapse: slice


def build_joint_model(
    grades: Grades,
    pairs: Comparisons,
    form: Form,
    witness: Indices,
    alone: Floats,
    sd: Floats,
    spread: float,
) -> tuple[Model, GradeModel]:
    """Both records list the same cases. From the comparisons alone come rough severities with
    their SDs, in units of their `spread`; NaN for a case that was not compared."""
    blocks, wins, (rough, precision) = Blocks(), _count_wins(pairs), rough_severities(grades)
    added = np.nan_to_num(np.maximum(sd**-2 - 1, 0))
    rough += added / (precision + added) * np.nan_to_num(alone - rough)
    z = [blocks.coordinates(start, 0.1).start for start in (math.log(max(spread, 0.3)), -3.0)]
    values = blocks.values(1), blocks.values(1)
    for name, block in zip(("spread", "lapse"), values, strict=True):
        blocks.keep(name, block, 0)
    graded = build_model(grades, form, witness, blocks=blocks, rough=(rough, precision + added))
    terms = JointTerms(graded.terms, wins, z[0], z[1], *values)
    return graded.for_sampler(
        Kernels(joint_density, write_joint), terms, len(wins.times) // 2
    ), graded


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


@lean_kernel
def _log_wins(
    wins: WinArrays,
    severity: Floats,
    spread: float,
    lapse: float,
    d_severity: Floats,
    with_value: bool,
) -> tuple[float, float, float]:
    """The log likelihood and its derivatives in log s and λ; adds to the severities' gradient."""
    winner, loser, times, singles, scratch = wins
    lead, chance = scratch[0], scratch[1]
    for n in range(len(times)):
        lead[n] = spread * (severity[winner[n]] - severity[loser[n]])
    d_log_spread, d_lapse = _evaluate(times, lapse, lead, chance)
    for n in range(len(times)):
        d_severity[winner[n]] += spread * lead[n]
        d_severity[loser[n]] -= spread * lead[n]

    value = 0.0
    if with_value:
        for first in range(0, singles, _BLOCK):
            product = 1.0
            for n in range(np.uint64(first), np.uint64(min(first + _BLOCK, singles))):
                product *= chance[n]
            value += math.log(product)
        for n in range(singles, len(times)):
            value += times[n] * math.log(chance[n])
    return value, d_log_spread, d_lapse


@lean_kernel
def _evaluate(times: Floats, lapse: float, lead: Floats, chance: Floats) -> tuple[float, float]:
    """Fill `chance`, and replace each `lead` with the log likelihood's derivative in it."""
    d_log_spread = d_lapse = 0.0
    for n in range(len(times)):
        odds = exp_negative(max(lead[n], -40.0))
        total = 1 + odds
        scaled_chance = 1 - lapse + 0.5 * lapse * total
        inverse = 1 / (total * scaled_chance)
        d_lead = times[n] * (1 - lapse) * odds * inverse
        d_log_spread += d_lead * lead[n]
        d_lapse += times[n] * (0.5 * total - 1) * total * inverse
        lead[n], chance[n] = d_lead, scaled_chance * scaled_chance * inverse
    return d_log_spread, d_lapse


@lean_kernel
def _place(terms: JointTerms, position: Floats) -> tuple[float, Bounded]:
    values = terms.graded.store.values
    spread = math.exp(position[terms.z_spread] - values[terms.graded.frame.log_unit])
    lapse = transforms.share(position[terms.z_lapse], 1.0)
    values[terms.spread.start], values[terms.lapse.start] = spread, lapse.value
    return spread, lapse


@lean_kernel
def joint_density(terms: JointTerms, position: Floats, gradient: Floats, with_value: bool) -> float:
    graded, (values, d_values, _) = terms.graded, terms.graded.store
    placed = density.place(graded, position)
    spread, lapse = _place(terms, position)
    severity, d_severity = values[graded.inputs.severity], d_values[graded.inputs.severity]
    of_wins, d_log_spread, d_lapse = _log_wins(
        terms.wins, severity, spread, lapse.value, d_severity, with_value
    )

    of_spread, d_spread = priors.rayleigh(spread, SPREAD_SCALE, with_value)
    log_jacobian = position[terms.z_spread] - values[graded.frame.log_unit]
    gradient[terms.z_spread] = d_log_spread + spread * d_spread + 1
    d_values[graded.frame.log_unit] -= gradient[terms.z_spread]
    of_lapse, by_prior = priors.beta(lapse.value, LAPSE_SHAPES[0], LAPSE_SHAPES[1], with_value)
    of_bound, gradient[terms.z_lapse] = transforms.unbound(lapse, d_lapse + by_prior, with_value)
    own = of_wins + of_spread + log_jacobian + of_lapse + of_bound
    return own + density.log_posterior(graded, placed, position, gradient, with_value)


@lean_kernel
def write_joint(
    terms: JointTerms, position: Floats, random: np.random.Generator, outputs: Floats
) -> None:
    density.place(terms.graded, position)
    _place(terms, position)
    write_kept(terms.graded.store, outputs)
