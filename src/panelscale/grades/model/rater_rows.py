"""A rater as the priors see them: a log slope, a middle, and the logs of the gaps.

The thresholds have these gaps between them, and their mean is the middle.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from panelscale.data import Floats, Grades
from panelscale.data.readings import tally
from panelscale.grades.model.predictor import Inputs
from panelscale.numerics.jit import lean_kernel
from panelscale.numerics.normal import exp_negative

# The rows. Further gaps follow.
SLOPE, MIDDLE, GAP = 0, 1, 2


class Rows(NamedTuple):
    """Each is (row, rater)."""

    effect: Floats
    d_effect: Floats
    gap: Floats


def new_rows(grades: Grades) -> Rows:
    return Rows(*np.zeros((3, len(grades.scale), len(grades.raters))))


def rough_information(grades: Grades) -> Floats:
    """(row, rater): about what the grades say of each effect, as a precision."""
    counts = tally(grades.grade, grades.rater, (len(grades.scale), len(grades.raters)))
    # A rater's slope shows only against the other grades of the same case.
    others = np.bincount(grades.case)[grades.case] - 1
    telling = np.maximum(others - 1, 0) / (others + 3)
    slope = 0.4 * np.bincount(grades.rater, telling, len(grades.raters))
    return np.vstack([slope, 0.7 * counts.sum(axis=0), 0.7 * counts[1:-1]])


def rough_deviations(grades: Grades) -> Floats:
    """(row, rater): about how far each effect lies from the panel's, from counts alone."""
    case, rater, raters = grades.case, grades.rater, len(grades.raters)
    counts = tally(grades.grade, rater, (len(grades.scale), raters))
    shares = (counts.sum(axis=1) + 0.5) / (len(grades) + 0.5 * len(counts))
    score = ndtri(shares.cumsum() - shares / 2)[grades.grade]
    others = np.bincount(case)[case] - 1
    residual = (score - (np.bincount(case, score)[case] - score) / others.clip(1)) * (others > 0)
    compared = np.bincount(rater, others > 0, raters) + 1
    harshness = np.bincount(rater, residual, raters) / compared
    squares = np.bincount(rater, (residual - harshness[rater]) ** 2, raters)
    noise = (squares + squares.sum() / compared.sum() + 1e-3) / compared
    use = (counts + 1) / (counts.sum(axis=0) + len(counts))
    # The others' noise is in the residuals too, and hides some of each difference in slope.
    rows = np.vstack([-0.7 * np.log(noise), -harshness, np.log(use[1:-1])])
    return rows - np.average(rows, axis=1, weights=compared)[:, None]


def rough_levels(thresholds: Floats) -> Floats:
    """By row, for a rater with about these thresholds."""
    return np.r_[0.3, thresholds.mean(), np.log(np.diff(thresholds))]


def prior_of_levels(levels: int) -> tuple[Floats, Floats]:
    """By row, the prior mean and SD of the panel's level."""
    gaps = levels - 2
    return np.r_[0.5, 0.0, [math.log(3 / (levels - 1))] * gaps], np.r_[1.0, 1.5, [1.0] * gaps]


@lean_kernel
def place(rows: Rows, inputs: Inputs, values: Floats) -> None:
    """Fill in the log slopes and thresholds."""
    (effect, _, gap), (levels, raters) = rows, rows.effect.shape
    log_slope, threshold = values[inputs.log_slope], values[inputs.threshold]
    for j in range(raters):
        log_slope[j], threshold[j] = effect[SLOPE, j], effect[MIDDLE, j]
    for row in range(GAP, levels):
        for j in range(raters):
            gap[row, j] = exp_negative(-effect[row, j])
            threshold[j] -= gap[row, j] * ((levels - row) / (levels - 1))
    for row in range(GAP, levels):
        below, above = threshold[(row - 2) * raters :], threshold[(row - 1) * raters :]
        for j in range(raters):
            above[j] = below[j] + gap[row, j]


@lean_kernel
def undo(rows: Rows, inputs: Inputs, d_values: Floats) -> None:
    """Carry the derivatives in the log slopes and thresholds back to the effects."""
    (_, d_effect, gap), (levels, raters) = rows, rows.effect.shape
    d_log_slope, d_threshold = d_values[inputs.log_slope], d_values[inputs.threshold]
    for j in range(raters):
        d_effect[SLOPE, j], d_effect[MIDDLE, j] = d_log_slope[j], d_threshold[j]
    # A gap raises the thresholds above it, and lowers all of them to keep their mean.
    for row in range(GAP, levels):
        above = d_threshold[(row - 1) * raters :]
        for j in range(raters):
            d_effect[row, j] = d_effect[MIDDLE, j]
            d_effect[MIDDLE, j] += above[j]
    for row in range(GAP, levels):
        for j in range(raters):
            d_gap = d_effect[MIDDLE, j] * ((row - 1) / (levels - 1)) - d_effect[row, j]
            d_effect[row, j] = gap[row, j] * d_gap
