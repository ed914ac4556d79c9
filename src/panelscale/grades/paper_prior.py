"""The prior of Baldwin and others (2009), with the cutoffs bounded to make the posterior proper.

A rater's cuts are a·b + d, with 0 = d_1 < d_2 < … < 10 uniform. With the hyperparameters
integrated out, (log a, b) has density |100 I + Z'Z|^(−(J + 1)/2), where Z holds their centred
values. The rows of a block are log a, the mean cut, and logits of the gaps between cutoffs
against the room that is left above the last.
"""

import math

import numpy as np

from panelscale.data import Floats, Grades
from panelscale.grades.frame import LOG_UNIT
from panelscale.numerics.jit import kernel

BOUND = 10.0
_WISHART_SCALE = 100.0


def start(grades: Grades, cuts: Floats) -> tuple[Floats, Floats]:
    """A starting block and its rough SDs, from the panel's thresholds."""
    counts = np.bincount(grades.rater, minlength=len(grades.raters))
    gaps = np.diff(cuts)
    rater = np.r_[0.3, cuts.mean(), np.log(gaps / max(BOUND - gaps.sum(), 1.0))]
    ones = np.ones((len(rater), len(counts)))
    return ones * rater[:, None], ones * 2 / np.sqrt(counts + 20)


@kernel
def place_raters(block: Floats, raters: Floats) -> None:
    """Fill `raters` with slopes and cuts."""
    rows, count = block.shape
    for j in range(count):
        parts, mean = 1.0, 0.0
        raters[0, j], raters[1, j] = math.exp(block[0, j]), 0.0
        for row in range(2, rows):
            parts += math.exp(block[row, j])
            raters[row, j] = parts - 1
            mean += raters[row, j] / (rows - 1)
        for row in range(1, rows):
            raters[row, j] = block[1, j] + BOUND * (raters[row, j] - mean) / parts


@kernel
def log_prior(
    singles: Floats,
    block: Floats,
    raters: Floats,
    rater_gradient: Floats,
    single_gradient: Floats,
    block_gradient: Floats,
) -> float:
    """After `place_raters`: the log prior, and the gradient of it and the likelihood together."""
    rows, count = block.shape
    unit = math.exp(singles[LOG_UNIT])
    mean_h = mean_b = 0.0
    for j in range(count):
        mean_h += block[0, j] / count
        mean_b += unit * raters[1, j] / raters[0, j] / count
    hh, hb, bb = _WISHART_SCALE, 0.0, _WISHART_SCALE
    for j in range(count):
        h, b = block[0, j] - mean_h, unit * raters[1, j] / raters[0, j] - mean_b
        hh, hb, bb = hh + h * h, hb + h * b, bb + b * b
    determinant = hh * bb - hb * hb
    value = count * (singles[LOG_UNIT] - mean_h) - 0.5 * (count + 1) * math.log(determinant)
    single_gradient[LOG_UNIT] += count

    for j in range(count):
        location = unit * raters[1, j] / raters[0, j]
        h, b = block[0, j] - mean_h, location - mean_b
        by_h = (count + 1) * (hb * b - bb * h) / determinant
        by_b = (count + 1) * (hb * h - hh * b) / determinant
        single_gradient[LOG_UNIT] += by_b * location
        block_gradient[0, j] = by_h - by_b * location - 1 + raters[0, j] * rater_gradient[0, j]
        rater_gradient[1, j] += by_b * unit / raters[0, j]

        by_all_cuts = 0.0
        for row in range(1, rows):
            by_all_cuts += rater_gradient[row, j]
        block_gradient[1, j] = by_all_cuts
        by_higher_cuts, by_all_gaps = by_all_cuts, 0.0
        for row in range(2, rows):
            by_higher_cuts -= rater_gradient[row - 1, j]
            by_gap = by_higher_cuts - by_all_cuts * (rows - row) / (rows - 1)
            block_gradient[row, j] = 1 + by_gap * (raters[row, j] - raters[row - 1, j])
            by_all_gaps += block_gradient[row, j]
            value += block[row, j]
        value += (rows - 1) * math.log(1 - (raters[rows - 1, j] - raters[1, j]) / BOUND)
        for row in range(2, rows):
            share = (raters[row, j] - raters[row - 1, j]) / BOUND
            block_gradient[row, j] -= share * (by_all_gaps + 1)
    return value
