"""The default prior: raters' log slopes, middles and log gaps are each normal about a panel mean.

Each such effect is sampled as x_j = level + σ (y_j − Σ w y), with y_j = z_j / √(1 + σ² I_j) and
I_j a rough count of what the data say about x_j. That is non-centred where data are weak and
centred where they are strong, so neither has a funnel. The panel mean is integrated out, and
Σ w y, which the effects do not depend on, gets a normal density of its own. Any I and w give
the same posterior.
"""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Grades
from panelscale.grades.frame import LOG_UNIT, ORIGIN
from panelscale.numerics.jit import kernel
from panelscale.numerics.normal import exp_negative

# Rows of the effects; the log gaps follow. Their three SDs follow the frame among the singles.
SLOPE, MIDDLE, GAP = 0, 1, 2
FIRST_SD = 3
# An SD is this × softplus(coordinate): linear where the log would make a wall.
_SD_KNEE = 0.1


class PooledArrays(NamedTuple):
    """All (effect, rater), but `scratch` holds three such and `sds` is σ and dσ/dcoordinate."""

    information: Floats
    weights: Floats
    scratch: Floats
    sds: Floats


def arrange(grades: Grades) -> PooledArrays:
    counts = np.zeros((len(grades.scale), len(grades.raters)))
    np.add.at(counts, (grades.grade, grades.rater), 1)
    # A rater's slope shows only against the other grades of the same case.
    others = np.bincount(grades.case)[grades.case] - 1
    telling = np.maximum(others - 1, 0) / (others + 3)
    slope = 0.4 * np.bincount(grades.rater, telling, len(grades.raters))
    information = np.vstack([slope, 0.7 * counts.sum(axis=0), 0.7 * counts[1:-1]])
    weights = (information + 1) / (information + 1).sum(axis=1, keepdims=True)
    return PooledArrays(information, weights, np.zeros((3, *information.shape)), np.zeros((2, 3)))


def start(grades: Grades, cuts: Floats) -> tuple[Floats, Floats]:
    """A starting block and its rough SDs, (effect, raters + 1), from the panel's thresholds."""
    information = arrange(grades).information
    levels = np.r_[0.3, cuts.mean(), np.log(np.diff(cuts))]
    return (
        np.column_stack([np.zeros_like(information), levels]),
        np.column_stack([np.full_like(information, 0.7), (information.sum(axis=1) + 9) ** -0.5]),
    )


@kernel
def place_raters(arrays: PooledArrays, singles: Floats, block: Floats, raters: Floats) -> None:
    """Fill `raters` with slopes and cuts. The last column of `block` holds the levels."""
    information, weights, scratch, sds = arrays
    effects, count = information.shape
    for kind in range(3):
        odds = math.exp(singles[FIRST_SD + kind])
        sds[0, kind], sds[1, kind] = _SD_KNEE * math.log1p(odds), _SD_KNEE * odds / (1 + odds)
    for effect in range(effects):
        sd = sds[0, min(effect, GAP)]
        centre = 0.0
        for j in range(count):
            scratch[0, effect, j] = 1 / math.sqrt(1 + sd * sd * information[effect, j])
            centre += weights[effect, j] * scratch[0, effect, j] * block[effect, j]
        for j in range(count):
            value = block[effect, count] + sd * (scratch[0, effect, j] * block[effect, j] - centre)
            scratch[1, effect, j] = value if effect == MIDDLE else exp_negative(-value)

    for j in range(count):
        slope, threshold = scratch[1, SLOPE, j], scratch[1, MIDDLE, j]
        for gap in range(GAP, effects):
            threshold -= scratch[1, gap, j] * (effects - gap) / (effects - 1)
        raters[0, j], raters[1, j] = slope, slope * threshold
        for gap in range(GAP, effects):
            raters[gap, j] = raters[gap - 1, j] + slope * scratch[1, gap, j]


@kernel
def log_prior(
    arrays: PooledArrays,
    singles: Floats,
    block: Floats,
    raters: Floats,
    rater_gradient: Floats,
    single_gradient: Floats,
    block_gradient: Floats,
    with_value: bool,
) -> float:
    """After `place_raters`: the log prior, and the gradient of it and the likelihood together."""
    information, weights, scratch, sds = arrays
    effects, count = information.shape
    _pull_back(scratch, raters, rater_gradient)
    unit = math.exp(singles[LOG_UNIT])

    # The level and SD of the middles are in the frame's unit; the others are logs, and shift.
    value = 2 * singles[LOG_UNIT]
    single_gradient[LOG_UNIT] += 2 - 4 * (unit * sds[0, MIDDLE]) ** 2
    for kind in range(3):
        stretch = unit if kind == MIDDLE else 1.0
        value -= 2 * (stretch * sds[0, kind]) ** 2 - (math.log(sds[1, kind]) if with_value else 0)
        by_sd = -4 * stretch * stretch * sds[0, kind]
        single_gradient[FIRST_SD + kind] += by_sd * sds[1, kind] + 1 - sds[1, kind] / _SD_KNEE

    gap_mean = math.log(3 / (effects - 1))
    for effect in range(effects):
        kind = min(effect, GAP)
        sd = sds[0, kind]
        centre = centre_variance = mean = likelihood_by_level = 0.0
        for j in range(count):
            shrink = scratch[0, effect, j]
            centre += weights[effect, j] * shrink * block[effect, j]
            centre_variance += (weights[effect, j] * shrink) ** 2
            mean += shrink * block[effect, j] / count
            likelihood_by_level += scratch[2, effect, j]

        average = block[effect, count] + sd * (mean - centre)
        if effect == MIDDLE:
            stretch, miss, variance = unit, singles[ORIGIN] + unit * average, 2.25
        elif effect == SLOPE:
            stretch, miss, variance = 1.0, average - singles[LOG_UNIT] - 0.5, 1.0
        else:
            stretch, miss, variance = 1.0, average + singles[LOG_UNIT] - gap_mean, 1.0
        variance += (stretch * sd) ** 2 / count
        by_miss = -miss / variance
        by_sd = (by_miss * by_miss - 1 / variance) * stretch * stretch * sd / count
        by_average = stretch * by_miss
        if effect == MIDDLE:
            single_gradient[ORIGIN] += by_miss
            single_gradient[LOG_UNIT] += by_average * average + by_sd * sd
        else:
            single_gradient[LOG_UNIT] += -by_miss if effect == SLOPE else by_miss
        by_sd += by_average * (mean - centre)
        by_level = likelihood_by_level + by_average
        by_centre = -sd * by_level - centre / centre_variance
        by_centre_variance = (centre * centre / centre_variance - 1) / centre_variance

        squares = 0.0
        for j in range(count):
            shrink, weight = scratch[0, effect, j], weights[effect, j]
            y = shrink * block[effect, j]
            squares += (y - mean) ** 2
            by_y = sd * (scratch[2, effect, j] + by_average / count) + weight * by_centre + mean - y
            block_gradient[effect, j] = shrink * by_y
            by_log_shrink = 1 + by_y * y + by_centre_variance * (weight * shrink) ** 2
            by_sd += scratch[2, effect, j] * (y - centre)
            by_sd -= by_log_shrink * sd * information[effect, j] * shrink * shrink
        block_gradient[effect, count] = by_level
        single_gradient[FIRST_SD + kind] += by_sd * sds[1, kind]

        if with_value:
            value -= 0.5 * (squares + centre * centre / centre_variance - miss * by_miss)
            value -= 0.5 * math.log(centre_variance * variance)
            for j in range(count):
                value += math.log(scratch[0, effect, j])
    return value


@kernel
def _pull_back(scratch: Floats, raters: Floats, rater_gradient: Floats) -> None:
    """From the gradient in slopes and cuts to that in the effects."""
    effects, count = raters.shape
    for j in range(count):
        slope = raters[0, j]
        by_log_slope, by_all_cuts = slope * rater_gradient[0, j], 0.0
        for cut in range(1, effects):
            by_log_slope += raters[cut, j] * rater_gradient[cut, j]
            by_all_cuts += rater_gradient[cut, j]
        scratch[2, SLOPE, j], scratch[2, MIDDLE, j] = by_log_slope, slope * by_all_cuts
        by_higher_cuts = by_all_cuts
        for gap in range(GAP, effects):
            by_higher_cuts -= rater_gradient[gap - 1, j]
            by_gap = by_higher_cuts - by_all_cuts * (effects - gap) / (effects - 1)
            scratch[2, gap, j] = slope * scratch[1, gap, j] * by_gap
