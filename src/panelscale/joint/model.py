"""Grades and comparisons of the same severities: the graded response model, and a choice
(`families.choice`) whose lead is

    s (θ_left − θ_right) + side + side_j,    with logit λ_j = logit λ + lapse_j

s, λ, the side and the ties' threshold have the priors that they have for comparisons alone.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from panelscale.comparisons.graph import Graph
from panelscale.comparisons.model import LAPSE, SIDE, THRESHOLD, has_sides
from panelscale.comparisons.posterior import Posterior
from panelscale.comparisons.prior import SPREAD
from panelscale.comparisons.sites import Judgements
from panelscale.data import Comparisons, Floats, Grades, Indices
from panelscale.grades.caseloads import Directions
from panelscale.grades.model import density
from panelscale.grades.model.building import Form, GradeModel, build_model, rough_severities
from panelscale.inference import effects, priors, transforms
from panelscale.inference.effects import Effects
from panelscale.inference.model import Kernels, Model
from panelscale.inference.parameters import Blocks, write_kept
from panelscale.inference.transforms import Bounded
from panelscale.joint.choices import Choices, log_likelihood
from panelscale.numerics.jit import lean_kernel

# The half-normal scales of the SDs between raters: of side habits, and of logits of lapse rates.
SIDE_SD, LAPSE_SD = 0.5, 0.75
_SPREAD, _SIDE, _THRESHOLD, _LAPSE = SPREAD.scale, SIDE.scale, THRESHOLD.scale, (LAPSE.a, LAPSE.b)


class JointTerms(NamedTuple):
    graded: density.Terms
    choices: Choices
    sides: Effects
    lapses: Effects
    # The coordinates: log s in the frame's unit, logit λ, the side and log t. Data without sides
    # or ties lack the last two, which are then −1.
    z_spread: int
    z_lapse: int
    z_side: int
    z_threshold: int
    # The values of those four, in a row.
    panel: slice
    # Each rater's side habit, and then each one's lapse rate.
    habits: slice


class Placed(NamedTuple):
    lapse: Bounded
    side_sd: Bounded
    lapse_sd: Bounded


def build_joint_model(
    grades: Grades,
    pairs: Comparisons,
    form: Form,
    witness: Indices,
    alone: Floats,
    sd: Floats,
    posterior: Posterior,
    weak: Directions | None = None,
) -> tuple[Model, GradeModel]:
    """Both records list the same cases. From the comparisons' own `posterior` come rough
    severities with their SDs, in units of their spread; NaN for a case that was not compared."""
    blocks, (rough, precision) = Blocks(), rough_severities(grades)
    added = np.nan_to_num(np.maximum(sd**-2 - 1, 0))
    rough += added / (precision + added) * np.nan_to_num(alone - rough)

    sided, choice, graph = has_sides(pairs), posterior.choice, Graph.of(pairs)
    count = np.bincount(pairs.rater, pairs.count, max(len(pairs.raters), 1))
    choices = Choices.of(Judgements.of(pairs, graph, sided)[0], graph, len(count), choice.tie_share)
    z = (
        blocks.coordinates(math.log(max(posterior.spread, 0.3)), 0.1).start,
        blocks.coordinates(logit(choice.lapse), 0.3).start,
        blocks.coordinates(0.0, 0.1).start if sided else -1,
        blocks.coordinates(math.log(choice.threshold), 0.1).start if choice.threshold else -1,
    )
    panel = blocks.values(4)
    for place, name in enumerate(("spread", "lapse", "side", "tie_threshold")):
        if z[place] >= 0:
            blocks.keep(name, panel, place)
    # A choice's information about a side habit is about a tenth, and less about a lapse rate.
    sides = effects.build(blocks, count / 10, SIDE_SD, sided and len(count) > 1)
    lapses = effects.build(blocks, count / 200, LAPSE_SD, len(count) > 1)
    habits = blocks.values(2 * len(count))
    if sides.active:
        blocks.keep("rater_side", habits, slice(len(count)))
    if lapses.active:
        blocks.keep("rater_lapse", habits, slice(len(count), None))
    graded = build_model(grades, form, witness, weak, blocks, (rough, precision + added))
    terms = JointTerms(graded.terms, choices, sides, lapses, *z, panel, habits)
    kernels = Kernels(joint_density, write_joint)
    return graded.for_sampler(kernels, terms, len(choices.copies) // 2), graded


@lean_kernel
def _place(terms: JointTerms, position: Floats) -> Placed:
    store = terms.graded.store
    panel, lapse = store.values[terms.panel], transforms.share(position[terms.z_lapse], 1.0)
    panel[0] = math.exp(position[terms.z_spread] - store.values[terms.graded.frame.log_unit])
    panel[1] = lapse.value
    panel[2] = position[terms.z_side] if terms.z_side >= 0 else 0.0
    panel[3] = math.exp(position[terms.z_threshold]) if terms.z_threshold >= 0 else 0.0
    side_sd = effects.place(terms.sides, position, store)
    return Placed(lapse, side_sd, effects.place(terms.lapses, position, store))


@lean_kernel
def joint_density(terms: JointTerms, position: Floats, gradient: Floats, with_value: bool) -> float:
    graded, store = terms.graded, terms.graded.store
    values, d_values, _ = store
    placed, (lapse, side_sd, lapse_sd) = density.place(graded, position), _place(terms, position)
    panel, habits = values[terms.panel], terms.choices.by_rater
    spread, side, threshold = panel[0], panel[2], panel[3]
    sides, lapses = values[terms.sides.x], values[terms.lapses.x]
    for j in range(len(sides)):
        habits[j, 0] = side + sides[j]
        habits[j, 1] = transforms.share(position[terms.z_lapse] + lapses[j], 1.0).value

    severity, d_severity = values[graded.inputs.severity], d_values[graded.inputs.severity]
    log_p, d_log_spread, d_threshold = log_likelihood(
        terms.choices, severity, spread, threshold, d_severity, with_value
    )
    d_sides, d_lapses, d_side, d_logit = d_values[terms.sides.x], d_values[terms.lapses.x], 0.0, 0.0
    for j in range(len(sides)):
        d_sides[j], d_lapses[j] = habits[j, 2], habits[j, 3] * habits[j, 1] * (1 - habits[j, 1])
        d_side, d_logit = d_side + d_sides[j], d_logit + d_lapses[j]
    log_p += effects.log_prior(terms.sides, side_sd, position, gradient, store, with_value)
    log_p += effects.log_prior(terms.lapses, lapse_sd, position, gradient, store, with_value)

    of_spread, d_spread = priors.rayleigh(spread, _SPREAD, with_value)
    log_p += of_spread + position[terms.z_spread] - values[graded.frame.log_unit]
    gradient[terms.z_spread] = d_log_spread + spread * d_spread + 1
    d_values[graded.frame.log_unit] -= gradient[terms.z_spread]
    of_lapse, d_lapse = priors.beta(lapse.value, _LAPSE[0], _LAPSE[1], with_value)
    of_bound, by_prior = transforms.unbound(lapse, d_lapse, with_value)
    log_p, gradient[terms.z_lapse] = log_p + of_lapse + of_bound, d_logit + by_prior
    if terms.z_side >= 0:
        of_side, by_prior = priors.half_normal(side, _SIDE)  # On the whole line, a normal.
        log_p, gradient[terms.z_side] = log_p + of_side, d_side + by_prior
    if terms.z_threshold >= 0:
        of_threshold, by_prior = priors.half_normal(threshold, _THRESHOLD)
        log_p += of_threshold + position[terms.z_threshold]
        gradient[terms.z_threshold] = threshold * (d_threshold + by_prior) + 1
    return log_p + density.log_posterior(graded, placed, position, gradient, with_value)


@lean_kernel
def write_joint(
    terms: JointTerms, position: Floats, random: np.random.Generator, outputs: Floats
) -> None:
    density.place(terms.graded, position)
    _place(terms, position)
    values = terms.graded.store.values
    panel, sides, lapses = values[terms.panel], values[terms.sides.x], values[terms.lapses.x]
    habits, raters, side = values[terms.habits], len(sides), panel[2]
    # The panel's lapse rate and side are kept as their means over these raters.
    panel[1] = panel[2] = 0.0
    for j in range(raters):
        habits[j] = side + sides[j]
        habits[raters + j] = transforms.share(position[terms.z_lapse] + lapses[j], 1.0).value
        panel[1] += habits[raters + j] / raters
        panel[2] += habits[j] / raters
    write_kept(terms.graded.store, outputs)
