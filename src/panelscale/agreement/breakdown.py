"""Where raters agree and where they do not: by grade, across a line, and with themselves."""

import numpy as np
import pandas as pd

from panelscale.agreement import kappa as family
from panelscale.agreement.coefficients import nominal_coefficients
from panelscale.agreement.estimate import (
    Estimate,
    binomial_limits,
    plain_limits,
    skewed_limits,
    standard_error,
    tabulate,
)
from panelscale.agreement.kappa import distance_weights, kappa
from panelscale.agreement.ratings import Ratings, is_first_reading, tally
from panelscale.data import Floats, Grades, Scale


def confusion(ratings: Ratings, scale: Scale) -> pd.DataFrame:
    """Two raters: the first's grades down, the second's across. More: all pairs, both ways."""
    paired = ratings.graded_by(2)
    if ratings.raters == 2:
        first, second = paired.grade.reshape(-1, 2).T
        table = tally(first, second, (len(scale), len(scale)))
    else:
        table = paired.counts.T @ paired.counts - np.diag(paired.counts.sum(axis=0))
    return pd.DataFrame(table.astype(np.int64), pd.Index(scale.labels, name="grade"), scale.labels)


def by_grade(ratings: Ratings, scale: Scale) -> pd.DataFrame:
    """For each grade: the chance that another rater gives it too, and kappa against the rest."""
    paired, places = ratings.graded_by(2), np.arange(len(scale))
    rows = [
        {"n": int(ratings.counts[:, place].sum())}
        | _columns("specific", _specific(paired.counts[:, place], paired))
        | _columns(
            "fleiss_kappa", kappa(paired.split(places == place), np.eye(2), family.pooled_chance)
        )
        for place in places
    ]
    return pd.DataFrame(rows, pd.Index(scale.labels, name="grade"))


def across_line(ratings: Ratings, line: int) -> pd.DataFrame:
    """The coefficients for "at or over `line`" against "under it", and each side's agreement."""
    sides = ratings.graded_by(2).split(np.arange(ratings.levels) >= line)
    estimates = nominal_coefficients(sides)
    estimates["specific_under"] = _specific(sides.counts[:, 0], sides)
    estimates["specific_over"] = _specific(sides.counts[:, 1], sides)
    return tabulate(estimates)


def within_raters(grades: Grades) -> pd.DataFrame:
    """For each rater who read a case again: the agreement between their readings."""
    first = is_first_reading(grades)
    cell = first.cumsum() - 1
    turn = np.arange(len(grades)) - np.flatnonzero(first)[cell]
    repeated = np.flatnonzero(np.bincount(cell)[cell] > 1)
    levels, rows = len(grades.scale), {}
    same, quadratic = np.eye(levels), distance_weights(np.arange(float(levels)), 2)
    for rater, places in pd.Series(repeated).groupby(grades.rater[repeated]):
        own = places.to_numpy()
        cases = np.unique(grades.case[own], return_inverse=True)[1]
        # Each reading stands in for a rater.
        readings = Ratings(cases, turn[own], grades.grade[own], levels)
        row: dict[str, float] = {"n": readings.cases}
        limits = binomial_limits if readings.per_case.max() == 2 else plain_limits
        row |= _columns("percent", kappa(readings, same, family.no_chance, limits))
        row |= _columns("cohen_kappa", kappa(readings, same, family.rater_chance))
        if grades.scale.ordered and levels > 2:
            weighted = kappa(readings, quadratic, family.rater_chance, skewed_limits)
            row |= _columns("kappa_quadratic", weighted)
        rows[grades.raters[rater]] = row
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="rater"))


def _specific(given: Floats, ratings: Ratings) -> Estimate:
    """Of the pairs of raters in which one gave a grade, the share in which the other did too."""
    asked, agreed = given * (ratings.per_case - 1), given * (given - 1)
    if not asked.any():
        return Estimate(note="Undefined: nobody gave this grade.")
    value = agreed.sum() / asked.sum()
    se = standard_error((agreed - value * asked) / asked.mean())
    low, high = map(float, plain_limits(value, se, np.count_nonzero(given)))
    return Estimate(value, se, float(np.maximum(low, 0)), high)


def _columns(name: str, estimate: Estimate) -> dict[str, float]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
