"""The default prior on the raters. The second argument of N is the SD.

    log a_j    ~ N(μ_h, σ_h)                        μ_h ~ N(0.5, 1)
    middle_j   ~ N(μ_m, σ_m)                        μ_m ~ N(0, 1.5)
    log gap_jk ~ N(γ_k, σ_g),  k = 1 … R − 2        γ_k ~ N(log(3 / (R − 1)), 1)
    σ_h, σ_m, σ_g ~ HalfNormal(0.5)

Each kind of effect is a row of coordinates: one for each rater, and then the row's level in the
frame. All gaps share one SD.
"""

from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Grades
from panelscale.grades.model import rater_rows
from panelscale.grades.model.frame import Frame
from panelscale.grades.model.predictor import Inputs
from panelscale.grades.model.rater_rows import GAP, MIDDLE, SLOPE, Rows
from panelscale.inference import priors, transforms
from panelscale.inference.parameters import Blocks, Store
from panelscale.inference.transforms import Bounded
from panelscale.numerics.jit import lean_kernel

Sds = tuple[Bounded, Bounded, Bounded]


class PooledPrior(NamedTuple):
    # By row: the prior mean and SD of μ; and scratch space.
    mean: Floats
    mean_sd: Floats
    former: Floats
    # (row, rater). The pull is the information times a rough deviation from the level.
    information: Floats
    pull: Floats
    weights: Floats
    width: Floats
    rows: Rows
    z_sd: slice
    z: slice
    sd: slice


def build(blocks: Blocks, grades: Grades, thresholds: Floats) -> PooledPrior:
    """`thresholds` are a rough guess at the panel's."""
    information, levels = rater_rows.rough_information(grades), rater_rows.rough_levels(thresholds)
    start = np.column_stack([np.zeros_like(information), levels])
    spread = np.column_stack([np.full_like(information, 0.7), (information.sum(1) + 9) ** -0.5])
    prior = PooledPrior(
        *rater_rows.prior_of_levels(len(levels)),
        np.zeros(len(levels)),
        information,
        information * rater_rows.rough_deviations(grades),
        (information + 1) / (information + 1).sum(axis=1, keepdims=True),
        np.zeros_like(information),
        rater_rows.new_rows(grades),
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
    values, z_sd, (rows, raters) = store.values, position[prior.z_sd], prior.rows.effect.shape
    sds = transforms.positive(z_sd[0]), transforms.positive(z_sd[1]), transforms.positive(z_sd[2])
    for row in range(rows):
        sd = values[prior.sd.start + min(row, GAP)] = sds[min(row, GAP)].value
        z = position[prior.z.start + row * (raters + 1) :]
        if row == MIDDLE:
            level = values[frame.origin] + values[frame.unit] * z[raters]
        else:
            level = z[raters] + (-1 if row == SLOPE else 1) * values[frame.log_unit]
        effect = prior.rows.effect[row]
        transforms.partly_centre(z[:raters], sd, prior.information[row], prior.width[row], effect)
        transforms.pull_towards(prior.pull[row], prior.width[row], effect)
        prior.former[row] = transforms.move_to_level(effect, prior.weights[row], level)
    for kind in range(rows, 3):
        values[prior.sd.start + kind] = sds[kind].value
    rater_rows.place(prior.rows, inputs, values)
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
    (rows, raters), values, d_values = prior.rows.effect.shape, store.values, store.d_values
    rater_rows.undo(prior.rows, inputs, d_values)
    total, d_sds = values[frame.log_unit], d_values[prior.sd]
    d_values[frame.log_unit] += 1
    for row in range(rows):
        sd, d_effect = sds[min(row, GAP)].value, prior.rows.d_effect[row]
        first = prior.z.start + row * (raters + 1)
        z, d_z = position[first:], gradient[first:]
        of_effects, by_prior = priors.exchangeable(
            prior.rows.effect[row], sd, prior.mean[row], prior.mean_sd[row], d_effect, with_value
        )
        of_former, d_level, by_level = transforms.undo_move_to_level(
            prior.former[row], sd, prior.weights[row], prior.information[row], d_effect, with_value
        )
        of_centring, by_centring = transforms.undo_partly_centre(
            z[:raters], sd, prior.width[row], d_effect, d_z, with_value
        )
        by_centring += transforms.undo_pull_towards(prior.pull[row], sd, prior.width[row], d_effect)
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
