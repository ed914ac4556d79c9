"""The likelihood of grades: P(Y ≤ r) = Φ(cut_jr − slope_j θ_i) (Baldwin and others 2009, eq. 1).

Where a rater read a case several times, the readings share an impression u ~ N(0, 1):
P(Y ≤ r | u) = Φ((cut_jr − slope_j θ_i − √ρ u) / √(1 − ρ)).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panelscale.data import Floats, Grades
from panelscale.numerics.jit import kernel
from panelscale.numerics.normal import normal_interval

# Unsigned, so that compiled code need not allow for negative indices.
Places = NDArray[np.uint32]

# Stands for infinity below the lowest grade and above the highest.
FAR = 1e6
# Loops run over whole multiples of this, which vector instructions divide evenly.
_LANES = 16


class GradeArrays(NamedTuple):
    """Grades in runs of one rater and one grade; the runs of repeated readings come last."""

    case: Places
    # Rater, grade and end of each run.
    runs: Places
    single_runs: int
    # For each repeated reading, which impression it shares.
    impression: Places
    scratch: Floats


def arrange(grades: Grades) -> GradeArrays:
    cell = grades.case * len(grades.raters) + grades.rater
    _, cell, readings = np.unique(cell, return_inverse=True, return_counts=True)
    repeated = readings[cell] > 1
    key = np.column_stack([repeated, grades.rater, grades.grade])
    order = np.lexsort(key.T[::-1])
    key = key[order]
    last = np.flatnonzero(np.append(np.diff(key, axis=0).any(axis=1), True))
    impression = (np.cumsum(readings > 1) - 1)[cell[order][repeated[order]]]
    return GradeArrays(
        grades.case[order].astype(np.uint32),
        np.column_stack([key[last, 1:], last + 1]).astype(np.uint32),
        int((key[last, 0] == 0).sum()),
        impression.astype(np.uint32),
        np.zeros((6, _LANES * math.ceil(len(grades) / _LANES))),
    )


@kernel
def log_likelihood(
    arrays: GradeArrays,
    position: Floats,
    first_impression: int,
    correlation: float,
    raters: Floats,
    gradient: Floats,
    rater_gradient: Floats,
    with_value: bool,
) -> tuple[float, float]:
    """The log likelihood and its derivative in ρ; adds to the two gradients.

    `position` starts with the severities, and holds the impressions from `first_impression`.
    `raters` is (grades, raters): a row of slopes, then a row for each cut.
    """
    case, runs, single_runs, impression, scratch = arrays
    top = len(raters) - 1
    stretch = 1 / math.sqrt(1 - correlation)
    loading = math.sqrt(correlation) * stretch
    first_repeat = len(case) - len(impression)

    start = np.uint32(0)
    for run in range(len(runs)):
        rater, grade, end = runs[run, 0], runs[run, 1], runs[run, 2]
        factor = 1.0 if run < single_runs else stretch
        slope = factor * raters[0, rater]
        low = factor * raters[grade, rater] if grade > 0 else -FAR
        high = factor * raters[grade + 1, rater] if grade < top else FAR
        for n in range(start, end):
            mean = slope * position[case[n]]
            scratch[0, n], scratch[1, n] = low - mean, high - mean
        start = end
    for n in range(len(impression)):
        shared = loading * position[first_impression + impression[n]]
        scratch[0, first_repeat + n] -= shared
        scratch[1, first_repeat + n] -= shared

    _evaluate(scratch[0], scratch[1], scratch[2], scratch[3], scratch[4], scratch[5])

    by_stretch = by_loading = 0.0
    start = np.uint32(0)
    for run in range(len(runs)):
        rater, grade, end = runs[run, 0], runs[run, 1], runs[run, 2]
        factor = 1.0 if run < single_runs else stretch
        slope = factor * raters[0, rater]
        by_low = by_high = by_slope = 0.0
        for n in range(start, end):
            by_mean = scratch[4, n] - scratch[5, n]
            by_low -= scratch[4, n]
            by_high += scratch[5, n]
            by_slope += by_mean * position[case[n]]
            gradient[case[n]] += slope * by_mean
        start = end
        rater_gradient[0, rater] += factor * by_slope
        by_factor = by_slope * raters[0, rater]
        if grade > 0:
            rater_gradient[grade, rater] += factor * by_low
            by_factor += by_low * raters[grade, rater]
        if grade < top:
            rater_gradient[grade + 1, rater] += factor * by_high
            by_factor += by_high * raters[grade + 1, rater]
        if run >= single_runs:
            by_stretch += by_factor
    for n in range(len(impression)):
        by_mean = scratch[4, first_repeat + n] - scratch[5, first_repeat + n]
        by_loading += by_mean * position[first_impression + impression[n]]
        gradient[first_impression + impression[n]] += loading * by_mean
    by_correlation = 0.5 * stretch**3 * (by_stretch + by_loading / math.sqrt(correlation))

    value = _sum_logs(scratch[2], scratch[3], len(case)) if with_value else 0.0
    return value, by_correlation


@kernel
def _evaluate(
    low: Floats, high: Floats, factor: Floats, exponent: Floats, at_low: Floats, at_high: Floats
) -> None:
    for n in range(len(low)):
        factor[n], exponent[n], at_low[n], at_high[n] = normal_interval(low[n], high[n])


@kernel
def _sum_logs(factor: Floats, exponent: Floats, count: int) -> float:
    """Factors are at least 1e-16, so sixteen can share one logarithm."""
    total = 0.0
    for first in range(0, count, 16):
        product = 1.0
        for n in range(np.uint64(first), np.uint64(min(first + 16, count))):
            product *= factor[n]
            total -= exponent[n]
        total += math.log(product)
    return total
