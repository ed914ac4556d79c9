"""The default prior on the raters. The second argument of N is the SD.

    log a_j    ~ N(μ_h, σ_h)                        μ_h ~ N(0.5, 1)
    middle_j   ~ N(μ_m, σ_m)                        μ_m ~ N(0, 1.5)
    log gap_jk ~ N(γ_k, σ_g),  k = 1 … R − 2        γ_k ~ N(log(3 / (R − 1)), 1)
    σ_h, σ_m, σ_g ~ HalfNormal(0.5)

A rater's thresholds have these gaps between them, and their mean is the middle. Each kind of
effect is a row of coordinates: one for each rater, and then the row's level in the frame.
"""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Grades
from panelscale.data.readings import tally
from panelscale.grades.model.frame import Frame
from panelscale.grades.model.predictor import Inputs
from panelscale.inference import priors, transforms
from panelscale.inference.parameters import Blocks, Store
from panelscale.inference.transforms import Bounded
from panelscale.numerics.jit import lean_kernel
from panelscale.numerics.normal import exp_negative

# The rows. Further gaps follow, and share the first one's SD.
SLOPE, MIDDLE, GAP = 0, 1, 2
Sds = tuple[Bounded, Bounded, Bounded]


class PooledPrior(NamedTuple):
    # By row: the prior mean and SD of μ; and scratch space.
    mean: Floats
    mean_sd: Floats
    former: Floats
    # (row, rater)
    information: Floats
    weights: Floats
    width: Floats
    effect: Floats
    d_effect: Floats
    gap: Floats
    z_sd: slice
    z: slice
    sd: slice


def build(blocks: Blocks, grades: Grades, thresholds: Floats) -> PooledPrior:
    """`thresholds` are a rough guess at the panel's."""
    counts = tally(grades.grade, grades.rater, (len(grades.scale), len(grades.raters)))
    # A rater's slope shows only against the other grades of the same case.
    others = np.bincount(grades.case)[grades.case] - 1
    telling = np.maximum(others - 1, 0) / (others + 3)
    slope = 0.4 * np.bincount(grades.rater, telling, len(grades.raters))
    information = np.vstack([slope, 0.7 * counts.sum(axis=0), 0.7 * counts[1:-1]])

    gaps = len(thresholds) - 1
    levels = np.r_[0.3, thresholds.mean(), np.log(np.diff(thresholds))]
    start = np.column_stack([np.zeros_like(information), levels])
    spread = np.column_stack([np.full_like(information, 0.7), (information.sum(1) + 9) ** -0.5])
    width, effect, d_effect, gap = np.zeros((4, *information.shape))
    prior = PooledPrior(
        np.r_[0.5, 0.0, [math.log(3 / len(thresholds))] * gaps],
        np.r_[1.0, 1.5, [1.0] * gaps],
        np.zeros(len(levels)),
        information,
        (information + 1) / (information + 1).sum(axis=1, keepdims=True),
        width,
        effect,
        d_effect,
        gap,
        blocks.coordinates([2.0] * 3, 2 * (len(grades.raters) + 5) ** -0.5),
        blocks.coordinates(start, spread),
        blocks.values(3),
    )
    for kind, name in enumerate(["log_slope_sd", "middle_sd", "log_gap_sd"]):
        blocks.keep(name, prior.sd, kind)
    return prior


@lean_kernel
def place(prior: PooledPrior, frame: Frame, inputs: Inputs, position: Floats, store: Store) -> Sds:
    """Fill in the log slopes and thresholds. Returns the three SDs."""
    values, z_sd, (rows, raters) = store.values, position[prior.z_sd], prior.effect.shape
    sds = transforms.positive(z_sd[0]), transforms.positive(z_sd[1]), transforms.positive(z_sd[2])
    for row in range(rows):
        sd = values[prior.sd.start + min(row, GAP)] = sds[min(row, GAP)].value
        z = position[prior.z.start + row * (raters + 1) :]
        if row == MIDDLE:
            level = values[frame.origin] + values[frame.unit] * z[raters]
        else:
            level = z[raters] + (-1 if row == SLOPE else 1) * values[frame.log_unit]
        effect = prior.effect[row]
        transforms.partly_centre(z[:raters], sd, prior.information[row], prior.width[row], effect)
        prior.former[row] = transforms.move_to_level(effect, prior.weights[row], level)
    for kind in range(rows, 3):
        values[prior.sd.start + kind] = sds[kind].value

    log_slope, threshold = values[inputs.log_slope], values[inputs.threshold]
    for j in range(raters):
        log_slope[j], threshold[j] = prior.effect[SLOPE, j], prior.effect[MIDDLE, j]
    for row in range(GAP, rows):
        for j in range(raters):
            prior.gap[row, j] = exp_negative(-prior.effect[row, j])
            threshold[j] -= prior.gap[row, j] * ((rows - row) / (rows - 1))
    for row in range(GAP, rows):
        below, above = threshold[(row - 2) * raters :], threshold[(row - 1) * raters :]
        for j in range(raters):
            above[j] = below[j] + prior.gap[row, j]
    return sds


@lean_kernel
def log_prior(
    prior: PooledPrior,
    sds: Sds,
    frame: Frame,
    inputs: Inputs,
    position: Floats,
    gradient: Floats,
    store: Store,
    with_value: bool,
) -> float:
    """With the log Jacobian. Carries the derivatives in log slopes and thresholds back too."""
    (rows, raters), values, d_values = prior.effect.shape, store.values, store.d_values
    _undo_thresholds(prior, d_values[inputs.log_slope], d_values[inputs.threshold])
    total, d_sds = values[frame.log_unit], d_values[prior.sd]
    d_values[frame.log_unit] += 1
    for row in range(rows):
        sd, d_effect = sds[min(row, GAP)].value, prior.d_effect[row]
        first = prior.z.start + row * (raters + 1)
        z, d_z = position[first:], gradient[first:]
        of_effects, by_prior = priors.exchangeable(
            prior.effect[row], sd, prior.mean[row], prior.mean_sd[row], d_effect, with_value
        )
        of_former, d_level, by_level = transforms.undo_move_to_level(
            prior.former[row], sd, prior.weights[row], prior.information[row], d_effect, with_value
        )
        of_centring, by_centring = transforms.undo_partly_centre(
            z[:raters], sd, prior.width[row], d_effect, d_z, with_value
        )
        total += of_effects + of_former + of_centring
        d_sds[min(row, GAP)] += by_prior + by_level + by_centring
        if row == MIDDLE:
            d_z[raters] = values[frame.unit] * d_level
            d_values[frame.origin] += d_level
            d_values[frame.log_unit] += d_z[raters] * z[raters]
        else:
            d_z[raters] = d_level
            d_values[frame.log_unit] += (-1 if row == SLOPE else 1) * d_level
    for kind in range(3):
        of_sd, d_sd = priors.half_normal(sds[kind].value, 0.5)
        of_bound, gradient[prior.z_sd.start + kind] = transforms.unbound(
            sds[kind], d_sds[kind] + d_sd, with_value
        )
        total += of_sd + of_bound
    return total


@lean_kernel
def _undo_thresholds(prior: PooledPrior, d_log_slope: Floats, d_threshold: Floats) -> None:
    (rows, raters), d_effect = prior.effect.shape, prior.d_effect
    for j in range(raters):
        d_effect[SLOPE, j], d_effect[MIDDLE, j] = d_log_slope[j], d_threshold[j]
    # A gap raises the thresholds above it, and lowers all of them to keep their mean.
    for row in range(GAP, rows):
        above = d_threshold[(row - 1) * raters :]
        for j in range(raters):
            d_effect[row, j] = d_effect[MIDDLE, j]
            d_effect[MIDDLE, j] += above[j]
    for row in range(GAP, rows):
        for j in range(raters):
            d_gap = d_effect[MIDDLE, j] * ((row - 1) / (rows - 1)) - d_effect[row, j]
            d_effect[row, j] = prior.gap[row, j] * d_gap
