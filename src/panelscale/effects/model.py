"""The graded response model under the regressions of `prior`, for the sampler.

    P(Y_ijc ≤ r) = (1 − λ) Φ(a_jc (τ_jcr − θ_ic) / s_i) + λ r / R

The grades fix neither the origin nor the unit of θ. Here the severities of these cases are held
near a mean of 0 and an SD of 1 (`frame.log_anchor`), and the priors are in that unit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Indices
from panelscale.effects.design import Design
from panelscale.effects.prior import Prior
from panelscale.families import ordinal
from panelscale.grades.model import frame, predictor, rater_rows, slips
from panelscale.grades.model.building import rough_severities, rough_thresholds
from panelscale.grades.model.density import AMBIGUITY_SCALE
from panelscale.inference import effects, hierarchy
from panelscale.inference.model import Kernels, Model
from panelscale.inference.parameters import Blocks, Store, write_kept
from panelscale.inference.transforms import Bounded
from panelscale.numerics.jit import lean_kernel


class Guess(NamedTuple):
    nodes: Floats
    sds: Floats


class Terms(NamedTuple):
    store: Store
    inputs: predictor.Inputs
    tree: hierarchy.Hierarchy
    ambiguity: effects.Effects
    slips: slips.Slips
    rows: rater_rows.Rows
    # By showing: its case, and its weight in the anchor. By row: its first reader among the values.
    case: Indices
    weights: Floats
    first_reader: Indices
    predictor: predictor.Predictor
    readings: ordinal.Readings


def first_guess(design: Design, prior: Prior) -> Guess:
    guess = np.zeros(len(prior.nodes.mean))
    severity = rough_severities(design.grades)[0]
    guess[prior.showings] = severity
    guess[prior.cases] = np.bincount(design.case, severity) / np.bincount(design.case)
    levels = rater_rows.rough_levels(rough_thresholds(design.grades))
    starts = np.r_[prior.showings[-1], prior.readers[:-1, -1]] + 1
    for level, start, effect, own in zip(
        levels, starts, prior.reader_effects, prior.readers, strict=True
    ):
        guess[start : own[-1] + 1], guess[effect] = level, 0.0
    return Guess(guess, 0.6 * prior.nodes.scales)


def build_model(
    design: Design, prior: Prior, guess: Guess, robust: bool = True, pilot: bool = False
) -> tuple[Model, Blocks]:
    """A `pilot` keeps every node, from which to make a better guess."""
    grades, blocks = design.grades, Blocks()
    readers, levels = len(grades.raters), len(grades.scale)
    counted = rough_severities(grades)[1] - 1
    # The rough counts are for slopes near 1.5.
    sharpness = np.exp(2 * guess.nodes[prior.readers[rater_rows.SLOPE]].clip(-1, 1.5)) / 2.25
    direct = np.zeros(len(guess.nodes))
    direct[prior.showings] = (counted + 0.5) * sharpness.mean() ** 0.5
    direct[prior.readers] = rater_rows.rough_information(grades)
    direct[prior.readers[rater_rows.MIDDLE]] *= sharpness**0.5

    by_case = 0.25 * np.bincount(design.case, counted)
    ambiguity = effects.build(blocks, by_case, AMBIGUITY_SCALE, robust)
    slipping = slips.build(blocks, robust)
    tree = hierarchy.build(blocks, prior.nodes, *guess, direct)
    severity = slice(tree.x.start + prior.showings[0], tree.x.start + prior.showings[-1] + 1)
    of_readers = blocks.values(readers), blocks.values(readers * (levels - 1))
    inputs = predictor.Inputs(
        severity, blocks.values(len(design.case)), *of_readers, readers, levels
    )

    blocks.keep("sd", tree.sd)
    if pilot:
        blocks.keep("nodes", tree.x)
    else:
        blocks.keep("case_effect", tree.x, prior.case_effects)
        blocks.keep("reader_effect", tree.x, prior.reader_effects[: rater_rows.GAP])
        blocks.keep("severity", tree.x, prior.cases)
        blocks.keep("showing", tree.x, prior.showings)
        blocks.keep("log_slope", inputs.log_slope)
        order = np.arange(readers)[:, None] + readers * np.arange(levels - 1)
        blocks.keep("threshold", inputs.threshold, order)
    if robust:
        blocks.keep("ambiguity_sd", ambiguity.sd, 0)
        blocks.keep("log_ambiguity", ambiguity.x)

    runs = np.lexsort((grades.grade, grades.rater))
    in_runs = replace(
        grades, case=grades.case[runs], rater=grades.rater[runs], grade=grades.grade[runs]
    )
    terms = Terms(
        blocks.store(),
        inputs,
        tree,
        ambiguity,
        slipping,
        rater_rows.new_rows(grades),
        design.case,
        frame.TIGHTNESS * (1 + direct[prior.showings]),
        tree.x.start + prior.readers[:, 0],
        predictor.build(in_runs, robust),
        ordinal.new_readings(len(grades)),
    )
    # Each column of the raters' regression has a node in every row, and those are correlated.
    columns = (len(guess.nodes) - prior.showings[-1] - 1) // levels
    cost = len(grades) + 3 * len(guess.nodes)
    return blocks.model(Kernels(density, write), terms, cost, columns, levels), blocks


@lean_kernel
def _place(terms: Terms, position: Floats) -> tuple[Bounded, Bounded]:
    store, effect = terms.store, terms.rows.effect
    hierarchy.place(terms.tree, position, store)
    for row in range(len(effect)):
        for j in range(effect.shape[1]):
            effect[row, j] = store.values[terms.first_reader[row] + j]
    rater_rows.place(terms.rows, terms.inputs, store.values)
    ambiguity_sd = effects.place(terms.ambiguity, position, store)
    of_case, log_s = store.values[terms.ambiguity.x], store.values[terms.inputs.log_ambiguity]
    for i in range(len(log_s)):
        log_s[i] = of_case[terms.case[i]]
    return ambiguity_sd, slips.place(terms.slips, position, store)


@lean_kernel
def density(terms: Terms, position: Floats, gradient: Floats, with_value: bool) -> float:
    store, inputs, readings = terms.store, terms.inputs, terms.readings
    values, d_values, count = store.values, store.d_values, len(terms.predictor.case)
    d_values.fill(0.0)
    ambiguity_sd, slip = _place(terms, position)
    predictor.place_bounds(terms.predictor, inputs, store, readings)
    total = slips.log_likelihood(terms.slips, readings, count, inputs.levels, store, with_value)
    predictor.undo_bounds(terms.predictor, inputs, store, readings)

    d_of_case, d_log_s = d_values[terms.ambiguity.x], d_values[inputs.log_ambiguity]
    for i in range(len(d_log_s)):
        d_of_case[terms.case[i]] += d_log_s[i]
    rater_rows.undo(terms.rows, inputs, d_values)
    for row in range(inputs.levels):
        for j in range(inputs.raters):
            d_values[terms.first_reader[row] + j] = terms.rows.d_effect[row, j]
    severity, d_severity = values[inputs.severity], d_values[inputs.severity]
    total += frame.log_anchor(severity, terms.weights, 1.0, d_severity)[0]
    total += hierarchy.log_prior(terms.tree, position, gradient, store, with_value)
    total += effects.log_prior(terms.ambiguity, ambiguity_sd, position, gradient, store, with_value)
    return total + slips.log_prior(terms.slips, slip, gradient, store, with_value)


@lean_kernel
def write(terms: Terms, position: Floats, random: np.random.Generator, outputs: Floats) -> None:
    _place(terms, position)
    write_kept(terms.store, outputs)
