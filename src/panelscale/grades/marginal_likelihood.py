"""The likelihood of a small panel's grades, with severities and impressions integrated out.

Cases with the same grades from the same raters share one integral, so the cost hardly grows with
their number. The trapezoid rule is used, with nodes no further apart than the integrand's least
possible SD, where its relative error is about 1e-8.
"""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Grades, Indices
from panelscale.grades.likelihood import FAR
from panelscale.numerics.jit import kernel
from panelscale.numerics.normal import exp_negative, normal_interval, normal_pdf

_REACH = 6.0
# Enough for slopes of 300. Steeper ones need raters who almost never differ, and then the error is
# that of moving a threshold by half a spacing, 0.0015.
_MOST_NODES = 4096
# Severities are drawn on a finer grid, which widens their SD by under 0.3%.
_DRAWING_REFINEMENT = 4.0


class PatternArrays(NamedTuple):
    """A cell is what one rater said of a case; a pattern is a case's cell for every rater."""

    # (cell, grade): how many readings gave each grade. Cell 0 has none.
    cells: Indices
    # Rater, readings, first cell and end of each run of cells.
    runs: Indices
    patterns: Indices
    counts: Floats
    pattern_of_case: Indices


def arrange(grades: Grades) -> PatternArrays:
    shape = len(grades.cases), len(grades.raters)
    said = np.zeros((*shape, len(grades.scale) + 2), np.int64)
    np.add.at(said, (grades.case, grades.rater, grades.grade + 2), 1)
    said[..., 1] = said.sum(axis=2)
    said[..., 0] = np.arange(shape[1]) * (said[..., 1] > 0)
    rows = said.reshape(-1, said.shape[2])
    cells, cell = np.unique(np.vstack([0 * rows[:1], rows]), axis=0, return_inverse=True)
    kinds, first, sizes = np.unique(cells[:, :2], axis=0, return_index=True, return_counts=True)
    patterns, pattern_of_case, counts = np.unique(
        cell[1:].reshape(shape), axis=0, return_inverse=True, return_counts=True
    )
    return PatternArrays(
        np.ascontiguousarray(cells[:, 2:]),
        np.column_stack([kinds, first, first + sizes])[1:],
        np.ascontiguousarray(patterns),
        counts.astype(np.float64),
        pattern_of_case.ravel(),
    )


@kernel
def marginal_log_likelihood(
    arrays: PatternArrays, correlation: float, raters: Floats, rater_gradient: Floats
) -> tuple[float, float]:
    """The log likelihood and its derivative in ρ; adds to the gradient in slopes and cuts."""
    nodes, weights = _severity_nodes(raters, 1.0)
    table = _tabulate(arrays, correlation, raters, nodes)
    levels = len(raters)

    # The expected number of cases with each cell at each node.
    expected, joint = np.zeros((len(table), len(nodes))), np.empty(len(nodes))
    value = 0.0
    for pattern in range(len(arrays.counts)):
        chance = _joint(arrays.patterns[pattern], table, weights, joint)
        value += arrays.counts[pattern] * math.log(chance)
        share = arrays.counts[pattern] / chance
        for cell in arrays.patterns[pattern]:
            for g in range(len(nodes)):
                expected[cell, g] += share * joint[g]

    by_correlation = 0.0
    for run in range(len(arrays.runs)):
        rater = arrays.runs[run, 0]
        for cell in range(arrays.runs[run, 2], arrays.runs[run, 3]):
            for g in range(len(nodes)):
                expected[cell, g] /= table[cell, 0, g] + 1e-300
                by_correlation += expected[cell, g] * table[cell, levels, g]
            for cut in range(1, levels):
                by_cut = by_slope = 0.0
                for g in range(len(nodes)):
                    by_cut += expected[cell, g] * table[cell, cut, g]
                    by_slope -= expected[cell, g] * table[cell, cut, g] * nodes[g]
                rater_gradient[cut, rater] += by_cut
                rater_gradient[0, rater] += by_slope
    return value, by_correlation


@kernel
def draw_severities(
    arrays: PatternArrays,
    correlation: float,
    raters: Floats,
    random: np.random.Generator,
    severities: Floats,
) -> None:
    """Draw each case's severity given the raters, by inverting its distribution function."""
    nodes, weights = _severity_nodes(raters, _DRAWING_REFINEMENT)
    table = _tabulate(arrays, correlation, raters, nodes)
    below = np.zeros((len(arrays.counts), len(nodes) + 1))
    for pattern in range(len(below)):
        _joint(arrays.patterns[pattern], table, weights, below[pattern, 1:])
        for g in range(len(nodes)):
            below[pattern, g + 1] += below[pattern, g]
    for case, pattern in enumerate(arrays.pattern_of_case):
        target = random.random() * below[pattern, len(nodes)]
        node, span = 0, len(nodes)
        while span > 1:
            half = span // 2
            node += half * (below[pattern, node + half] <= target)
            span -= half
        within = (target - below[pattern, node]) / (below[pattern, node + 1] - below[pattern, node])
        severities[case] = nodes[node] + (within - 0.5) * (nodes[1] - nodes[0])


@kernel
def _nodes(precision: float, multiple: int) -> tuple[Floats, Floats]:
    """Nodes and weights for a standard normal times a function of at most this precision."""
    wanted = 2 * _REACH * math.sqrt(precision)
    count = multiple * math.ceil((wanted if wanted < _MOST_NODES else _MOST_NODES) / multiple)
    nodes, weights = np.empty(count), np.empty(count)
    for g in range(count):
        nodes[g] = _REACH * ((2 * g + 1) / count - 1)
        weights[g] = normal_pdf(nodes[g]) * 2 * _REACH / count
    return nodes, weights


@kernel
def _severity_nodes(raters: Floats, refinement: float) -> tuple[Floats, Floats]:
    precision = 1.0
    for slope in raters[0]:
        precision += slope * slope
    return _nodes(refinement**2 * precision, 16)


@kernel
def _joint(cells: Indices, table: Floats, weights: Floats, joint: Floats) -> float:
    """Fill `joint` with the chance of a pattern and each node. Returns their sum."""
    for g in range(len(joint)):
        joint[g] = weights[g]
    for cell in cells:
        for g in range(len(joint)):
            joint[g] *= table[cell, 0, g]
    total = 0.0
    for g in range(len(joint)):
        total += joint[g]
    return total


@kernel
def _tabulate(arrays: PatternArrays, correlation: float, raters: Floats, nodes: Floats) -> Floats:
    """(cell, row, node): a cell's chance, then its derivatives in each cut, then in ρ."""
    levels, count = len(raters), len(nodes)
    table = np.zeros((len(arrays.cells), levels + 1, count))
    table[0, 0].fill(1.0)
    # For each grade: its chance, and its log's derivatives in the two cuts and in ρ.
    reading, chance = np.empty((levels, 4, count)), np.empty(count)
    for run in range(len(arrays.runs)):
        rater, readings = arrays.runs[run, 0], arrays.runs[run, 1]
        shared = correlation if readings > 1 else 0.0
        impressions, weights = _nodes(1 + readings * shared / (1 - shared), 1)
        for k in range(len(impressions) if readings > 1 else 1):
            _read(raters, rater, nodes, shared, impressions[k], reading)
            for cell in range(arrays.runs[run, 2], arrays.runs[run, 3]):
                chance.fill(weights[k] if readings > 1 else 1.0)
                _add_cell(arrays.cells[cell], reading, chance, table[cell])
    return table


@kernel
def _read(
    raters: Floats, rater: int, nodes: Floats, shared: float, impression: float, reading: Floats
) -> None:
    top, slope, offset = len(raters) - 1, raters[0, rater], math.sqrt(shared) * impression
    stretch = 1 / math.sqrt(1 - shared)
    by_bound = 0.5 * stretch**2 if shared else 0.0
    by_mean = 0.5 * stretch * offset / shared if shared else 0.0
    for grade in range(top + 1):
        low_cut = raters[grade, rater] - offset if grade > 0 else -FAR
        high_cut = raters[grade + 1, rater] - offset if grade < top else FAR
        for g in range(len(nodes)):
            low, high = (
                stretch * (low_cut - slope * nodes[g]),
                stretch * (high_cut - slope * nodes[g]),
            )
            factor, exponent, at_low, at_high = normal_interval(low, high)
            reading[grade, 0, g] = factor * exp_negative(min(exponent, 150.0))
            reading[grade, 1, g], reading[grade, 2, g] = -stretch * at_low, stretch * at_high
            reading[grade, 3, g] = by_bound * (high * at_high - low * at_low) + by_mean * (
                at_low - at_high
            )


@kernel
def _add_cell(times: Indices, reading: Floats, chance: Floats, rows: Floats) -> None:
    levels = len(times)
    for grade in range(levels):
        for _ in range(times[grade]):
            for g in range(len(chance)):
                chance[g] *= reading[grade, 0, g]
    for g in range(len(chance)):
        rows[0, g] += chance[g]
    for grade in range(levels):
        if times[grade]:
            for part, row in ((1, grade), (2, (grade + 1) % levels), (3, levels)):
                # Row 0 here means a cut beyond the end of the scale.
                if row:
                    for g in range(len(chance)):
                        rows[row, g] += times[grade] * chance[g] * reading[grade, part, g]
