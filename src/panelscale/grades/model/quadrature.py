"""The likelihood of a small panel's cases, with severity and ambiguity integrated out.

Few raters leave their slopes poorly known, and every severity would have to follow each change
in them: two raters of 2,000 cases would take minutes. Cases with the same grades share one
integral, by the trapezoid rule, and their θ and s are drawn afterwards. The posterior is the same.
"""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Indices
from panelscale.families import ordinal
from panelscale.families.ordinal import Readings
from panelscale.grades.model.predictor import Inputs, add_to_thresholds, thresholds_of
from panelscale.inference.parameters import Store
from panelscale.numerics.jit import lean_kernel
from panelscale.numerics.normal import normal_pdf

# Nodes are this many of the integrand's least SDs apart, where the relative error is 2e-5.
_SPACING, _REACH = 1.3, 5.0
_AMBIGUITY_NODES = 7
# On each side of 0. Slopes over 100 need more, and then a threshold is off by 0.005 at most.
_MOST_SEVERITY_NODES = 512
# Severities are drawn on a finer grid, which widens their SD by under 0.5%.
_DRAWING_REFINEMENT = 4.0


class Nodes(NamedTuple):
    severity: Floats
    # The distance to the next severity, and log s / σ.
    spacing: Floats
    z: Floats
    clarity: Floats
    weight: Floats
    joint: Floats


class Patterns(NamedTuple):
    """A kind is a rater and a grade, numbered rater × R + grade. The last kind is no grade."""

    # (pattern, rater), and the number of cases with each pattern.
    kinds: Indices
    counts: Floats
    # The cases in order of their patterns, as places among the severities.
    case: Indices
    nodes: Nodes
    # Each holds a row of nodes for each kind.
    readings: Readings
    expected: Floats


def build(grade: Indices, levels: int, first: int) -> Patterns:
    """`grade` is (case, rater), with −1 for none. These cases' places begin at `first`."""
    raters = grade.shape[1]
    kinds = np.where(grade < 0, raters * levels, np.arange(raters) * levels + grade)
    kinds, pattern, counts = np.unique(kinds, axis=0, return_inverse=True, return_counts=True)
    most = _AMBIGUITY_NODES * (2 * _MOST_SEVERITY_NODES + 1)
    room = most * (raters * levels + 1)
    return Patterns(
        np.ascontiguousarray(kinds),
        counts.astype(float),
        first + np.argsort(pattern.ravel(), kind="stable"),
        Nodes(*np.zeros((6, most))),
        ordinal.new_readings(room),
        np.zeros(room),
    )


@lean_kernel
def _place_nodes(nodes: Nodes, log_slope: Floats, sd: float, shift: float, finer: float) -> int:
    """Returns their number. `sd` is σ_s, and `shift` moves the nodes of z."""
    information, count, total = 0.0, 0, 0.0
    for j in range(len(log_slope)):
        information += math.exp(2 * log_slope[j])
    for k in range(_AMBIGUITY_NODES if sd > 0 else 1):
        z = _SPACING * (k - _AMBIGUITY_NODES // 2 + shift) if sd > 0 else 0.0
        clarity = math.exp(-sd * z)
        spacing = _SPACING / (finer * math.sqrt(1 + information * clarity * clarity))
        spacing = (
            spacing if spacing > _REACH / _MOST_SEVERITY_NODES else _REACH / _MOST_SEVERITY_NODES
        )
        side, weight = int(_REACH / spacing), spacing * normal_pdf(z)
        for g in range(np.uint64(count), np.uint64(count + 2 * side + 1)):
            nodes.severity[g] = spacing * (np.int64(g) - count - side)
            nodes.spacing[g], nodes.z[g], nodes.clarity[g] = spacing, z, clarity
            nodes.weight[g] = weight * normal_pdf(nodes.severity[g])
            total += nodes.weight[g]
        count += 2 * side + 1
    for g in range(count):
        nodes.weight[g] /= total
    return count


@lean_kernel
def _tabulate(patterns: Patterns, inputs: Inputs, values: Floats, slip: float, count: int) -> None:
    """Leave in `readings.chance` the chance of each kind at each of `count` nodes."""
    nodes, readings, kinds = patterns.nodes, patterns.readings, inputs.raters * inputs.levels
    for kind in range(kinds):
        rater, grade = divmod(kind, inputs.levels)
        low, high = thresholds_of(inputs, values, rater, grade)
        slope = math.exp(values[inputs.log_slope.start + rater])
        lower, upper = readings.lower[kind * count :], readings.upper[kind * count :]
        for g in range(count):
            lower[g] = slope * nodes.clarity[g] * (low - nodes.severity[g])
            upper[g] = slope * nodes.clarity[g] * (high - nodes.severity[g])
    ordinal.evaluate(readings, kinds * count, inputs.levels, slip)
    readings.chance[kinds * count : (kinds + 1) * count].fill(1.0)


@lean_kernel
def _integrate(patterns: Patterns, pattern: int, count: int) -> float:
    """Fill `nodes.joint` with the chance of a pattern and each node. Returns their sum."""
    joint, total = patterns.nodes.joint, 0.0
    for g in range(count):
        joint[g] = patterns.nodes.weight[g]
    for rater in range(patterns.kinds.shape[1]):
        chance = patterns.readings.chance[patterns.kinds[pattern, rater] * count :]
        for g in range(count):
            joint[g] *= chance[g]
    for g in range(count):
        total += joint[g]
    return total


@lean_kernel
def log_likelihood(
    patterns: Patterns, inputs: Inputs, store: Store, sd: float, slip: float
) -> tuple[float, float, float]:
    """With its derivatives in σ_s and λ. Adds to those in the log slopes and thresholds."""
    nodes, readings, kinds = patterns.nodes, patterns.readings, inputs.raters * inputs.levels
    count = _place_nodes(nodes, store.values[inputs.log_slope], sd, 0.0, 1.0)
    _tabulate(patterns, inputs, store.values, slip, count)

    # The derivatives are those of the log chances, weighted by the expected number of cases.
    patterns.expected[: (kinds + 1) * count].fill(0.0)
    total = d_sd = d_slip = 0.0
    for pattern in range(len(patterns.counts)):
        chance = _integrate(patterns, pattern, count)
        total += patterns.counts[pattern] * math.log(chance)
        share = patterns.counts[pattern] / chance
        for rater in range(inputs.raters):
            expected = patterns.expected[patterns.kinds[pattern, rater] * count :]
            for g in range(count):
                expected[g] += share * nodes.joint[g]
    for kind in range(kinds):
        rater, grade = divmod(kind, inputs.levels)
        d_low = d_high = d_log_slope = 0.0
        for g in range(count):
            n = np.uint64(kind * count + g)
            cases = patterns.expected[n]
            d_lower, d_upper = cases * readings.d_lower[n], cases * readings.d_upper[n]
            d_log_precision = readings.lower[n] * d_lower + readings.upper[n] * d_upper
            d_low, d_high = d_low + nodes.clarity[g] * d_lower, d_high + nodes.clarity[g] * d_upper
            d_log_slope += d_log_precision
            d_sd -= nodes.z[g] * d_log_precision
            d_slip += cases * ordinal.d_slip(readings.chance[n], inputs.levels, slip)
        slope = math.exp(store.values[inputs.log_slope.start + rater])
        store.d_values[inputs.log_slope.start + rater] += d_log_slope
        add_to_thresholds(inputs, store.d_values, rater, grade, slope * d_low, slope * d_high)
    return total, d_sd, d_slip


@lean_kernel
def draw_cases(
    patterns: Patterns,
    inputs: Inputs,
    values: Floats,
    sd: float,
    slip: float,
    random: np.random.Generator,
) -> None:
    """Draw each case's θ and log s given the raters, by inverting their distribution function."""
    nodes, below, shift = patterns.nodes, patterns.nodes.joint, random.random() - 0.5
    count = _place_nodes(nodes, values[inputs.log_slope], sd, shift, _DRAWING_REFINEMENT)
    _tabulate(patterns, inputs, values, slip, count)
    done = 0
    for pattern in range(len(patterns.counts)):
        total = _integrate(patterns, pattern, count)
        for g in range(1, count):
            below[g] += below[g - 1]
        for place in range(done, done + int(patterns.counts[pattern])):
            target, node, span = random.random() * total, 0, count
            while span > 1:
                half = span // 2
                node += half * (below[node + half - 1] <= target)
                span -= half
            case, jitter = patterns.case[place], nodes.spacing[node] * (random.random() - 0.5)
            values[inputs.severity.start + case] = nodes.severity[node] + jitter
            values[inputs.log_ambiguity.start + case] = sd * nodes.z[node]
        done += int(patterns.counts[pattern])
