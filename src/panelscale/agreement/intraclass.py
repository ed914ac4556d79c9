"""Intraclass correlations, from the analysis of variance of the grades' places on the scale.

Names and intervals are those of Shrout and Fleiss (1979). Where patients have several cases, the
degrees of freedom shrink to what the cases are worth.
"""

import numpy as np
from scipy.special import fdtri

from panelscale.agreement.estimate import ROUNDING, TAIL, Estimate, worth
from panelscale.agreement.jackknife import deviations, leave_out
from panelscale.agreement.ratings import Ratings

_ALIKE = "Undefined: the cases do not differ in their grades."
_NO_ERROR = "No interval: the grades leave no error to estimate."


def one_way(ratings: Ratings) -> tuple[Estimate, Estimate]:
    """ICC(1,1) and ICC(1,k). Cases may have different raters, and different numbers of them."""
    cases, total, sizes = ratings.cases, len(ratings.grade), ratings.per_case
    centred = ratings.grade - ratings.grade.mean()
    means = ratings.sum_by_case(centred) / sizes
    between = np.sum(sizes * means**2) / (cases - 1)
    within = np.sum((centred - means[ratings.case]) ** 2) / (total - cases)
    raters = (total - sizes @ sizes / total) / (cases - 1)
    share = _independent_share(ratings, "icc_1_1")
    single = _from_ratio(between, within, share * (cases - 1), share * (total - cases), raters)
    return single, _averaged(single, raters)


def two_way(ratings: Ratings) -> tuple[Estimate, Estimate, Estimate, Estimate]:
    """ICC(2,1), ICC(2,k), ICC(3,1) and ICC(3,k). Every rater must have graded every case."""
    cases, raters = ratings.cases, ratings.raters
    centred = ratings.grade - ratings.grade.mean()
    case_means = ratings.sum_by_case(centred) / raters
    rater_means = np.bincount(ratings.rater, centred) / cases
    residual = centred - case_means[ratings.case] - rater_means[ratings.rater]
    error_freedom = (cases - 1) * (raters - 1)
    between = raters * np.sum(case_means**2) / (cases - 1)
    among_raters = cases * np.sum(rater_means**2) / (raters - 1)
    error = np.sum(residual**2) / error_freedom
    share = _independent_share(ratings, "icc_2_1")
    absolute = _absolute(between, among_raters, error, cases, raters, share * (cases - 1))
    share = _independent_share(ratings, "icc_3_1")
    consistency = _from_ratio(between, error, share * (cases - 1), share * error_freedom, raters)
    return absolute, _averaged(absolute, raters), consistency, _averaged(consistency, raters)


def _independent_share(ratings: Ratings, name: str) -> float:
    """The share of the cases that, if independent, would tell as much as all of them do."""
    if ratings.whose is None:
        return 1.0
    if ratings.patients == 1:
        return np.nan
    values = leave_out(ratings, [name], ratings.whose[ratings.case])[name]
    together, size = np.linalg.norm(deviations(values[1:])), ratings.per_case.mean()
    # Fisher's standard error, which is about what the F interval takes it to be.
    alone = (1 - values[0]) * (1 + (size - 1) * values[0])
    alone *= np.sqrt(2 / (size * (size - 1) * (ratings.cases - 1)))
    return float(worth(ratings.cases, alone, ratings.patients, together)) / ratings.cases


def _from_ratio(
    between: float, error: float, freedom: float, error_freedom: float, raters: float
) -> Estimate:
    if error < ROUNDING:
        return Estimate(1.0, note=_NO_ERROR) if between > ROUNDING else Estimate(note=_ALIKE)
    ratios = between / error / np.array([1, *fdtri(freedom, error_freedom, [1 - TAIL, TAIL])])
    value, low, high = (ratios - 1) / (ratios + raters - 1)
    if between < ROUNDING:
        return Estimate(value, note="No interval: every case has the same mean grade.")
    return Estimate(value, np.nan, low, high)


def _absolute(
    between: float, among_raters: float, error: float, cases: int, raters: int, case_freedom: float
) -> Estimate:
    """The interval uses Satterthwaite's degrees of freedom."""
    if between < ROUNDING:
        return Estimate(note=_ALIKE)
    if among_raters + error < ROUNDING:
        return Estimate(1.0, note=_NO_ERROR)
    noise = (raters * among_raters + (raters * cases - raters - cases) * error) / cases
    value = (between - error) / (between + noise)
    of_raters = raters * value * among_raters
    of_error = (cases * (1 + (raters - 1) * value) - raters * value) * error
    freedom = (
        (of_raters + of_error) ** 2 * (raters - 1) / (of_raters**2 + of_error**2 / case_freedom)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        limits = between / fdtri(case_freedom, freedom, [1 - TAIL, TAIL])
        low, high = (limits - error) / (limits + noise)
    if not low <= value <= high:
        return Estimate(value, note="No interval: the raters agree too little to give one.")
    return Estimate(value, np.nan, low, high)


def _averaged(single: Estimate, raters: float) -> Estimate:
    """For the mean of all raters' grades, by the Spearman–Brown formula."""
    values = np.array([single.value, single.low, single.high])
    spread = 1 + (raters - 1) * values
    value, low, high = raters * values / np.where(spread > ROUNDING, spread, np.nan)
    if np.isnan(value):
        return Estimate(
            note=_ALIKE if np.isnan(single.value) else "Undefined: the raters agree too little."
        )
    if np.isnan(low):
        return Estimate(value, note=single.note or "No interval: it would have no lower end.")
    return Estimate(value, np.nan, low, high)
