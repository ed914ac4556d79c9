"""The bounds of each grade, for rater j and case i: a_j (τ_jr − θ_i) / s_i.

Its four inputs are blocks of values, to which the terms add: θ, log s, log a and τ.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panelscale.data import Floats, Grades
from panelscale.families.ordinal import FAR, Readings
from panelscale.inference.parameters import Store
from panelscale.numerics.jit import lean_kernel
from panelscale.numerics.normal import exp_negative

# Unsigned, so that compiled code need not allow for negative indices.
Places = NDArray[np.uint32]


class Inputs(NamedTuple):
    severity: slice
    log_ambiguity: slice
    log_slope: slice
    # (R − 1, rater)
    threshold: slice
    raters: int
    levels: int


class Predictor(NamedTuple):
    """Grades stand in runs of one rater and one grade."""

    case: Places
    # Rater, grade and end of each run.
    runs: Places
    # Whether s varies; and room for each case's 1/s and each rater's a.
    scaled: bool
    clarity: Floats
    slope: Floats


def build(grades: Grades, scaled: bool) -> Predictor:
    """The runs are longest if `grades` are in order of rater and grade."""
    kind = grades.rater * len(grades.scale) + grades.grade
    last = np.flatnonzero(np.diff(kind, append=-1))
    runs = np.column_stack([grades.rater[last], grades.grade[last], last + 1])
    room = np.ones(len(grades.cases)), np.ones(len(grades.raters))
    return Predictor(grades.case.astype(np.uint32), runs.astype(np.uint32), scaled, *room)


@lean_kernel
def thresholds_of(inputs: Inputs, values: Floats, rater: int, grade: int) -> tuple[float, float]:
    above = np.uint64(inputs.threshold.start + grade * inputs.raters + rater)
    low = values[above - np.uint64(inputs.raters)] if grade > 0 else -FAR
    return low, values[above] if grade < inputs.levels - 1 else FAR


@lean_kernel
def add_to_thresholds(
    inputs: Inputs, d_values: Floats, rater: int, grade: int, d_low: float, d_high: float
) -> None:
    above = np.uint64(inputs.threshold.start + grade * inputs.raters + rater)
    if grade > 0:
        d_values[above - np.uint64(inputs.raters)] += d_low
    if grade < inputs.levels - 1:
        d_values[above] += d_high


@lean_kernel
def place_bounds(predictor: Predictor, inputs: Inputs, store: Store, readings: Readings) -> None:
    case, runs, scaled, clarity, slope = predictor
    severity, log_ambiguity = store.values[inputs.severity], store.values[inputs.log_ambiguity]
    log_slope = store.values[inputs.log_slope]
    for j in range(len(slope)):
        slope[j] = exp_negative(-log_slope[j])
    for i in range(len(clarity) if scaled else 0):
        clarity[i] = exp_negative(log_ambiguity[i])

    start = np.uint32(0)
    for run in range(len(runs)):
        rater, grade, end = runs[run, 0], runs[run, 1], runs[run, 2]
        (low, high), a = thresholds_of(inputs, store.values, rater, grade), slope[rater]
        for n in range(start, end):
            precision, theta = a * clarity[case[n]] if scaled else a, severity[case[n]]
            readings.lower[n] = precision * (low - theta)
            readings.upper[n] = precision * (high - theta)
        start = end


@lean_kernel
def undo_bounds(predictor: Predictor, inputs: Inputs, store: Store, readings: Readings) -> None:
    """Add the derivatives in the bounds to those in the inputs."""
    case, runs, scaled, clarity, slope = predictor
    d_severity = store.d_values[inputs.severity]
    d_log_ambiguity, d_log_slope = (
        store.d_values[inputs.log_ambiguity],
        store.d_values[inputs.log_slope],
    )
    start = np.uint32(0)
    for run in range(len(runs)):
        rater, grade, end = runs[run, 0], runs[run, 1], runs[run, 2]
        a, d_low, d_high, d_log_a = slope[rater], 0.0, 0.0, 0.0
        for n in range(start, end):
            i, d_lower, d_upper = case[n], readings.d_lower[n], readings.d_upper[n]
            precision = a * clarity[i] if scaled else a
            d_log_precision = readings.lower[n] * d_lower + readings.upper[n] * d_upper
            d_low += precision * d_lower
            d_high += precision * d_upper
            d_log_a += d_log_precision
            d_severity[i] -= precision * (d_lower + d_upper)
            if scaled:
                d_log_ambiguity[i] -= d_log_precision
        start = end
        d_log_slope[rater] += d_log_a
        add_to_thresholds(inputs, store.d_values, rater, grade, d_low, d_high)
