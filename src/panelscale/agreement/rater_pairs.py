"""Agreement within each pair of raters, on the cases that both graded."""

import numpy as np
import pandas as pd

from panelscale.agreement.estimate import ROUNDING, binomial_limits, plain_limits, skewed_limits
from panelscale.agreement.kappa import (
    Limits,
    Term,
    correct_for_chance,
    distance_weights,
    least_if_unanimous,
)
from panelscale.data import Floats, Grades
from panelscale.data.readings import tally

# Pairs grow with the square of the raters, so a crowd is cut to its busiest members.
MOST_RATERS = 200


def compare_pairs(grades: Grades) -> pd.DataFrame:
    """A row for each pair that shares a case: rater, other, n, and coefficients with limits."""
    levels = len(grades.scale)
    workload = np.bincount(grades.rater, minlength=len(grades.raters))
    busiest = np.sort(np.argsort(-workload, kind="stable")[:MOST_RATERS])
    grades = grades.select(np.isin(grades.rater, busiest))
    # A missing grade is one more level, whose counts are then dropped.
    wide = np.full((len(grades.cases), len(busiest)), levels, np.int16)
    wide[grades.case, np.searchsorted(busiest, grades.rater)] = grades.grade

    parts = []
    for place, rater in enumerate(busiest[:-1]):
        shared = wide[wide[:, place] < levels, place:].astype(np.int64)
        others = busiest[place + 1 :]
        rows = np.arange(len(others)) * levels + shared[:, :1]
        counts = tally(rows.ravel(), shared[:, 1:].ravel(), (len(others) * levels, levels + 1))
        tables = counts[:, :levels].reshape(-1, levels, levels)
        met = tables.any(axis=(1, 2))
        pair = {"rater": np.full(met.sum(), rater), "other": others[met]}
        parts.append(pair | measure_tables(tables[met], grades.scale.ordered))

    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    names = np.array(grades.raters, object)
    return pd.DataFrame(columns | {side: names[columns[side]] for side in ("rater", "other")})


def measure_tables(tables: Floats, ordered: bool) -> dict[str, np.ndarray]:
    """For a stack of confusion tables: n, percent, Cohen's kappa and its weighted form."""
    levels, cases = tables.shape[-1], tables.sum(axis=(1, 2))
    shares = tables / cases[:, None, None]
    columns = {"n": cases.astype(np.int64)}
    kinds = {
        "percent": (np.eye(levels), False, binomial_limits),
        "cohen_kappa": (np.eye(levels), True, plain_limits),
    }
    if ordered and levels > 2:
        quadratic = distance_weights(np.arange(float(levels)), 2)
        kinds["kappa_quadratic"] = (quadratic, True, skewed_limits)
    for name, (weights, corrected, limits) in kinds.items():
        chance = _chance(shares, weights) if corrected else Term(np.zeros((len(cases), 1, 1)))
        estimate = _estimate(shares, cases, weights, chance, limits)
        columns |= dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))
    return columns


def _chance(shares: Floats, weights: Floats) -> Term:
    first, second = shares.sum(axis=2), shares.sum(axis=1)
    credit = (second @ weights)[:, :, None] + (first @ weights)[:, None, :]
    chance = _average(credit, shares) / 2
    return Term(chance, credit - 2 * chance)


def _estimate(
    shares: Floats, cases: Floats, weights: Floats, chance: Term, limits: Limits
) -> tuple[Floats, Floats, Floats]:
    observed = _average(weights, shares)
    corrected = correct_for_chance(Term(observed, weights - observed), chance)
    value = np.ravel(corrected.share)
    se = np.sqrt(
        _average(np.square(corrected.influence), shares).ravel() / np.maximum(cases - 1, 1)
    )
    low, high = limits(value, se, cases)
    unanimous = value > 1 - ROUNDING
    least = least_if_unanimous(np.ravel(chance.share), cases)
    return value, np.where(unanimous, least, low), np.where(unanimous, 1.0, high)


def _average(cells: Floats, shares: Floats) -> Floats:
    return (cells * shares).sum(axis=(1, 2), keepdims=True)
