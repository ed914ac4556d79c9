"""The coefficients again, without each part of the data in turn: a patient, say, or a rater.

Each is 1 − observed / expected disagreement. The first feature of an answer is 1, so that sums
count their answers. The others mark its grade, or are its value and that value's square.
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from panelscale.agreement.ratings import Ratings
from panelscale.agreement.totals import Totals, divide
from panelscale.data import Floats, Indices

# The squared difference of two values, as a product of their features.
SQUARED = np.array([[0, 0, 1], [0, -2, 0], [1, 0, 0]], np.float64)


def mark_grades(grade: Indices, levels: int) -> Floats:
    return np.column_stack([np.ones(len(grade)), grade[:, None] == np.arange(levels)])


def mark_values(value: np.ndarray) -> Floats:
    """In standard units, so that rounding is the same whatever was measured."""
    return np.vander((value - value.mean()) / (value.std() or 1), 3, increasing=True)


def distances(levels: int, power: int) -> Floats:
    """Between the features of two grades. With power 0, every miss counts alike."""
    apart = np.abs(np.subtract.outer(np.arange(levels), np.arange(levels))) / max(levels - 1, 1)
    return np.pad(apart**power * (apart > 0), (1, 0))


def between(first: Floats, distance: Floats, second: Floats | None = None) -> Floats:
    """Row by row, the summed distance from each of one sum's answers to each of another's."""
    return np.einsum("ik,ik->i", first @ distance, first if second is None else second)


def shares(sums: Floats) -> Floats:
    return sums / np.maximum(sums[:, :1], 1)


def observed(totals: Totals, distance: Floats) -> Floats:
    """The mean distance between two answers for a case. Every case counts alike."""
    apart = totals.cases.total(lambda n: between(n, distance) / np.maximum(_pairs(n), 1))
    return divide(apart, totals.cases.total(lambda n: n[:, 0] > 1))


def conger(totals: Totals, distance: Floats) -> Floats:
    summed = totals.raters.total(shares)
    own = totals.raters.total(lambda n: between(shares(n), distance))
    expected = divide(between(summed, distance) - own, _pairs(summed))
    return 1 - divide(observed(totals, distance), expected)


def _pairs(sums: Floats) -> Floats:
    return sums[:, 0] * (sums[:, 0] - 1)


def _percent(totals: Totals, distance: Floats) -> Floats:
    return 1 - observed(totals, distance)


def _brennan_prediger(totals: Totals, distance: Floats) -> Floats:
    return 1 - divide(observed(totals, distance), distance[1:, 1:].mean())


def _fleiss(totals: Totals, distance: Floats) -> Floats:
    pooled = shares(totals.cases.total(shares))
    return 1 - divide(observed(totals, distance), between(pooled, distance))


def _gwet(totals: Totals, distance: Floats) -> Floats:
    pooled, levels = shares(totals.cases.total(shares))[:, 1:], len(distance) - 1
    spread = (pooled * (1 - pooled)).sum(axis=1)
    chance = divide(spread * (1 - distance[1:, 1:]).sum(), np.array(levels * (levels - 1)))
    return 1 - divide(observed(totals, distance), 1 - chance)


def _paired(sums: Floats) -> Floats:
    return sums * (sums[:, :1] > 1)


def _alpha(totals: Totals, distance: Floats) -> Floats:
    given = totals.cases.total(_paired)
    apart = totals.cases.total(lambda n: between(n, distance) / np.maximum(n[:, 0] - 1, 1))
    return 1 - divide(apart * (given[:, 0] - 1), between(given, distance))


def _ordinal_alpha(totals: Totals, _: Floats) -> Floats:
    """The distances are those of the mean ranks, which move with what is left out."""
    cases = totals.cases
    given = cases.total(_paired)
    rank = np.pad(given[:, 1:].cumsum(axis=1) - given[:, 1:] / 2, ((0, 0), (1, 0)))
    rank /= np.maximum(given[:, :1], 1)

    def apart(sums: Floats, rank: Floats) -> Floats:
        spread = sums[:, 0] * (sums * rank**2).sum(axis=1) - (sums * rank).sum(axis=1) ** 2
        return spread / np.maximum(sums[:, 0] - 1, 1)

    weighted = cases.sums / np.maximum(cases.sums[:, :1] - 1, 1)
    whole = between(rank, np.diag(cases.sums[:, 0] @ weighted) - cases.sums.T @ weighted)
    own = rank[cases.round]
    changes = cases.by_round(apart(cases.left, own) - apart(cases.sums[cases.owner], own))
    return 1 - divide(whole + changes, apart(given, rank))


def _intraclass(totals: Totals) -> dict[str, Floats]:
    """By moments. Where every rater answered every case, this is the analysis of variance."""
    given, cases = totals.cases.total(lambda n: n), totals.cases.total(lambda n: n[:, 0] > 0)
    count, apart = given[:, 0], partial(between, distance=SQUARED)
    squares = totals.cases.total(lambda n: apart(n) / np.maximum(n[:, 0], 1))
    within = divide(squares, count - cases)
    case_pairs, rater_pairs = totals.cases.total(_pairs), totals.raters.total(_pairs)
    of_raters = totals.raters.total(apart)
    # The mean distance between answers that share neither their case nor their rater.
    unrelated = divide(
        apart(given) - totals.cases.total(apart) - of_raters,
        _pairs(given) - case_pairs - rater_pairs,
    )
    among = divide(divide(apart(given), count) - squares, cases - 1)
    size = divide(count - 1 - divide(case_pairs, count), cases - 1)
    return {
        "icc_1_1": divide(among - within, among + (size - 1) * within),
        "icc_2_1": 1 - divide(within, unrelated),
        "icc_3_1": divide(unrelated - within, divide(of_raters, rater_pairs)),
    }


# By coefficient: its formula, and the power of its distances.
KAPPAS: dict[str, tuple[Callable[[Totals, Floats], Floats], int]] = {
    "percent": (_percent, 0),
    "cohen_kappa": (conger, 0),
    "fleiss_kappa": (_fleiss, 0),
    "conger_kappa": (conger, 0),
    "gwet_ac1": (_gwet, 0),
    "brennan_prediger": (_brennan_prediger, 0),
    "alpha_nominal": (_alpha, 0),
    "kappa_linear": (conger, 1),
    "kappa_quadratic": (conger, 2),
    "gwet_ac2": (_gwet, 2),
    "alpha_ordinal": (_ordinal_alpha, 2),
    "alpha_interval": (_alpha, 2),
}
INTRACLASS = ("icc_1_1", "icc_2_1", "icc_3_1")
# These take nothing from a case with one answer, not even what chance would give.
_OF_PAIRED_CASES = ("cohen_kappa", "kappa_linear", "kappa_quadratic", *INTRACLASS)


def leave_out(ratings: Ratings, names: Iterable[str], part: Indices) -> dict[str, Floats]:
    """By coefficient: its value, and then its value without each part, as numbered by answer."""
    paired = ratings.per_case[ratings.case] > 1
    made: dict[tuple[bool, bool], Totals] = {}

    def totals_for(name: str) -> Totals:
        key = name in INTRACLASS, name in _OF_PAIRED_CASES and not paired.all()
        if key not in made:
            grade = ratings.grade
            features = mark_values(grade) if key[0] else mark_grades(grade, ratings.levels)
            features *= paired[:, None] if key[1] else 1
            made[key] = Totals(features, ratings.case, ratings.rater, part)
        return made[key]

    values: dict[str, Floats] = {}
    for name in (names := list(names)):
        if name in KAPPAS:
            formula, power = KAPPAS[name]
            values[name] = formula(totals_for(name), distances(ratings.levels, power))
        elif name not in values:
            values |= _intraclass(totals_for(name))
    return {name: values[name] for name in names}


def deviations(left_out: Floats) -> Floats:
    """From the values without each part: terms whose squares add up to the jackknife variance."""
    return (left_out.mean() - left_out) * np.sqrt(1 - 1 / len(left_out))
