"""How well raters agree with themselves, over every two readings of a case by one rater."""

import numpy as np
import pandas as pd

from panelscale.agreement import kappa as family
from panelscale.agreement.estimate import Estimate, binomial_limits, ratio, skewed_limits, tabulate
from panelscale.agreement.kappa import Term, conclude, distance_weights, kappa
from panelscale.agreement.ratings import Ratings
from panelscale.data import Floats, Grades, Indices
from panelscale.data.readings import is_first_reading, patient_of, repeat_pairs, tally

# On fewer cases than this, or with an interval over 1 wide, one rater's kappa says nothing.
LEAST_FOR_KAPPA = 10


def within_raters(grades: Grades) -> pd.DataFrame:
    """For each rater who read a case again: the agreement between their readings."""
    first = is_first_reading(grades)
    cell = first.cumsum() - 1
    turn = np.arange(len(grades)) - np.flatnonzero(first)[cell]
    repeated = np.flatnonzero(np.bincount(cell)[cell] > 1)
    rows, patient = {}, patient_of(grades)[grades.case]
    for rater, places in pd.Series(repeated).groupby(grades.rater[repeated]):
        own = places.to_numpy()
        # Each reading stands in for a rater.
        readings = Ratings.build(
            grades.case[own], turn[own], grades.grade[own], len(grades.scale), patient[own]
        )
        row = {"n": readings.cases, **_unchanged(readings).columns("percent")}
        for name, (weights, limits) in _kappas(grades).items():
            estimate = kappa(readings, weights, family.rater_chance, limits)
            telling = readings.cases >= LEAST_FOR_KAPPA and not estimate.high - estimate.low > 1
            row |= (estimate if telling else Estimate()).columns(name)
        rows[grades.raters[rater]] = row
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="rater"))


def within_overall(grades: Grades) -> pd.DataFrame:
    """Cohen's kappa of the one table of earlier against later readings, over all raters.

    The cases or their patients are the sample, since raters mostly repeat the same ones.
    """
    earlier, later = repeat_pairs(grades)
    if not len(earlier):
        return tabulate({})
    repeated = Ratings.of(grades.select(np.isin(np.arange(len(grades)), earlier)))
    case = np.unique(grades.case[earlier], return_inverse=True)[1]
    first, second = grades.grade[earlier], grades.grade[later]
    before, after = (np.bincount(x, minlength=len(grades.scale)) / len(x) for x in (first, second))

    def by_case(share: float, effects: Floats) -> Term:
        return Term(share, np.bincount(case, effects) * (case.max() + 1) / len(case))

    changed, kept = tally(case, (first == second) * 1, (case.max() + 1, 2)).T
    estimates = {"percent": ratio(kept, kept + changed, repeated.whose)}
    for name, (weights, limits) in _kappas(grades).items():
        credit, chance = weights[first, second], float(before @ weights @ after)
        effects = (weights @ after)[first] + (weights @ before)[second] - 2 * chance
        estimates[name] = conclude(
            by_case(credit.mean(), credit - credit.mean()),
            by_case(chance, effects),
            len(case),
            limits,
            repeated.whose,
        )
    return tabulate(estimates)


def _kappas(grades: Grades) -> dict[str, tuple[Floats, family.Limits]]:
    levels = len(grades.scale)
    kappas: dict = {"cohen_kappa": (np.eye(levels), family.plain_limits)}
    if grades.scale.ordered and levels > 2:
        kappas["kappa_quadratic"] = distance_weights(np.arange(float(levels)), 2), skewed_limits
    return kappas


def _unchanged(readings: Ratings) -> Estimate:
    given: Indices = readings.per_case
    agreed = (readings.counts * (readings.counts - 1)).sum(axis=1)
    estimate = ratio(agreed, given * (given - 1.0), readings.whose)
    if given.max() > 2 and estimate.value < 1:
        return estimate
    limits = binomial_limits(estimate.value, estimate.se, readings.cases, readings.patients)
    low, high = map(float, limits)
    return estimate._replace(low=low, high=high)
