"""Agreement within each pair of raters, on the cases that both graded."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from panelscale.agreement.estimate import (
    ROUNDING,
    among_patients,
    binomial_limits,
    plain_limits,
    skewed_limits,
)
from panelscale.agreement.kappa import (
    Term,
    correct_for_chance,
    distance_weights,
    least_if_unanimous,
)
from panelscale.agreement.totals import sum_by
from panelscale.data import Floats, Grades, Indices
from panelscale.data.readings import patient_of, tally

# Pairs grow with the square of the raters, so a crowd is cut to its busiest members.
MOST_RATERS = 200

# From a case's effect in each cell of each table: the standard errors, and the samples' sizes.
Errors = Callable[[Floats], tuple[Floats, np.ndarray]]


def compare_pairs(grades: Grades) -> pd.DataFrame:
    """A row for each pair that shares a case: rater, other, n, and coefficients with limits."""
    levels = len(grades.scale)
    workload = np.bincount(grades.rater, minlength=len(grades.raters))
    busiest = np.sort(np.argsort(-workload, kind="stable")[:MOST_RATERS])
    grades = grades.select(np.isin(grades.rater, busiest))
    # A missing grade is one more level, whose counts are then dropped.
    wide = np.full((len(grades.cases), len(busiest)), levels, np.int16)
    wide[grades.case, np.searchsorted(busiest, grades.rater)] = grades.grade

    parts, patient = [], patient_of(grades)
    for place, rater in enumerate(busiest[:-1]):
        own = wide[:, place] < levels
        shared = wide[own, place:].astype(np.int64)
        others = busiest[place + 1 :]
        rows = np.arange(len(others)) * levels + shared[:, :1]
        counts = tally(rows.ravel(), shared[:, 1:].ravel(), (len(others) * levels, levels + 1))
        tables = counts[:, :levels].reshape(-1, levels, levels)
        met = tables.any(axis=(1, 2))
        pair = {"rater": np.full(met.sum(), rater), "other": others[met]}
        errors: Errors = partial(_among_cases, tables[met])
        if grades.patients:
            errors = partial(_among_patients, shared[:, np.r_[True, met]], patient[own])
        parts.append(pair | _measure_tables(tables[met], grades.scale.ordered, errors))

    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    names = np.array(grades.raters, object)
    return pd.DataFrame(columns | {side: names[columns[side]] for side in ("rater", "other")})


def _measure_tables(tables: Floats, ordered: bool, errors: Errors) -> dict[str, np.ndarray]:
    """For a stack of confusion tables: n, percent, Cohen's kappa and its weighted form."""
    levels, cases = tables.shape[-1], tables.sum(axis=(1, 2))
    shares = tables / cases[:, None, None]
    same = _average(np.eye(levels), shares)
    se, sample = errors(np.eye(levels) - same)
    estimates = {"percent": (same.ravel(), *binomial_limits(same.ravel(), se, cases, sample))}
    kappas = {"cohen_kappa": (np.eye(levels), plain_limits)}
    if ordered and levels > 2:
        kappas["kappa_quadratic"] = distance_weights(np.arange(float(levels)), 2), skewed_limits
    for name, (weights, limits) in kappas.items():
        observed, chance = _average(weights, shares), _chance(shares, weights)
        corrected = correct_for_chance(Term(observed, weights - observed), chance)
        value, (se, sample) = np.ravel(corrected.share), errors(np.asarray(corrected.influence))
        unanimous = least_if_unanimous(np.ravel(chance.share), sample), np.ones(len(cases))
        ends = np.where(value > 1 - ROUNDING, unanimous, limits(value, se, sample))
        estimates[name] = value, ends[0], ends[1]
    return {"n": cases.astype(np.int64)} | {
        f"{name}{end}": column
        for name, estimate in estimates.items()
        for end, column in zip(("", "_low", "_high"), estimate, strict=True)
    }


def _among_cases(tables: Floats, influence: Floats) -> tuple[Floats, Floats]:
    cases = tables.sum(axis=(1, 2))
    squares = (tables * influence**2).sum(axis=(1, 2))
    return np.sqrt(squares / cases / np.maximum(cases - 1, 1)), cases


def _among_patients(shared: Indices, patient: Indices, influence: Floats) -> tuple[Floats, Indices]:
    """`shared` has one rater's grades in its first column, and the others' beside them."""
    pair, both = np.arange(len(influence)), shared[:, 1:] < influence.shape[-1]
    effects = np.where(both, influence[pair, shared[:, :1], shared[:, 1:] * both], 0)
    return among_patients(*(sum_by(patient, x, patient.max() + 1) for x in (effects, both * 1.0)))


def _chance(shares: Floats, weights: Floats) -> Term:
    first, second = shares.sum(axis=2), shares.sum(axis=1)
    credit = (second @ weights)[:, :, None] + (first @ weights)[:, None, :]
    chance = _average(credit, shares) / 2
    return Term(chance, credit - 2 * chance)


def _average(cells: Floats, shares: Floats) -> Floats:
    return (cells * shares).sum(axis=(1, 2), keepdims=True)
