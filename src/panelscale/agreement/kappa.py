"""The kappa family: (observed − chance) / (1 − chance), with different weights and chance terms.

Definitions and standard errors follow Gwet (2014), Handbook of Inter-Rater Reliability, and
Krippendorff (2011), Computing Krippendorff's alpha-reliability.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from panelscale.agreement.estimate import (
    NO_SPREAD,
    ONE_GRADE,
    ROUNDING,
    TAIL,
    Estimate,
    plain_limits,
    skewed_limits,
    standard_error,
)
from panelscale.agreement.ratings import Ratings
from panelscale.data import Floats, Indices


class Term(NamedTuple):
    """A share of agreement, and each case's first-order effect on it."""

    share: float | Floats
    influence: float | Floats = 0.0


Chance = Callable[[Ratings, Floats], Term]
Limits = Callable[[ArrayLike, ArrayLike, ArrayLike], tuple[Floats, Floats]]


def distance_weights(places: Floats, power: int) -> Floats:
    """Credit for two grades: 1 if they are the same, 0 if they are the ends of the scale."""
    distance = np.abs(places[:, None] - places) ** power
    return 1 - distance / (distance.max() or 1)


def correct_for_chance(observed: Term, chance: Term) -> Term:
    room = np.where(chance.share < 1 - ROUNDING, 1 - chance.share, np.nan)
    value = (observed.share - chance.share) / room
    return Term(value, (observed.influence - (1 - value) * chance.influence) / room)


def least_if_unanimous(chance: ArrayLike, cases: ArrayLike) -> Floats:
    """The lower limit when no case shows disagreement, from the exact binomial limit."""
    return np.maximum(
        correct_for_chance(Term(TAIL ** np.divide(1, cases)), Term(np.asarray(chance))).share, -1
    )


def no_chance(ratings: Ratings, weights: Floats) -> Term:
    return Term(0.0)


def uniform_chance(ratings: Ratings, weights: Floats) -> Term:
    """Brennan and Prediger: every grade of the scale is equally likely."""
    return Term(weights.mean())


def pooled_chance(ratings: Ratings, weights: Floats) -> Term:
    """Fleiss: all raters draw from the grades' overall shares."""
    shares = ratings.counts / ratings.per_case[:, None]
    by_case = shares @ (weights @ shares.mean(axis=0))
    return Term(by_case.mean(), 2 * (by_case - by_case.mean()))


def gwet_chance(ratings: Ratings, weights: Floats) -> Term:
    """Gwet: raters guess only on hard cases, whose share grows with the spread of the grades."""
    if ratings.levels == 1:
        return Term(1.0)
    shares = ratings.counts / ratings.per_case[:, None]
    by_case = shares @ (1 - shares.mean(axis=0))
    by_case *= weights.sum() / (ratings.levels * (ratings.levels - 1))
    return Term(by_case.mean(), 2 * (by_case - by_case.mean()))


def rater_chance(ratings: Ratings, weights: Floats) -> Term:
    """Cohen and Conger: each rater draws from their own shares of the grades."""
    workload = ratings.usage.sum(axis=1, keepdims=True)
    own = ratings.usage / workload
    credit = (own.sum(axis=0) - own) @ weights / (ratings.raters * (ratings.raters - 1))
    expected = (own * credit).sum(axis=1, keepdims=True)
    effect = 2 * ratings.cases / workload * (credit - expected)
    return Term(expected.sum(), ratings.sum_by_case(effect[ratings.rater, ratings.grade]))


def kappa(
    ratings: Ratings, weights: Floats, chance_of: Chance, limits: Limits = plain_limits
) -> Estimate:
    """Every case counts alike. One with a single grade informs only the chance term."""
    chance = chance_of(ratings, weights)
    paired = ratings.per_case > 1
    by_case = _agreement_by_case(ratings, weights)
    observed = by_case[paired].mean()
    excess = paired * (by_case - chance.share) / paired.mean()
    influence = excess - excess.mean()
    return conclude(Term(observed, influence), chance, int(paired.sum()), limits, ratings.whose)


def alpha(ratings: Ratings, weights: Floats, limits: Limits = plain_limits) -> Estimate:
    """Krippendorff's alpha: every grade counts alike. Each case must have two or more."""
    total = len(ratings.grade)
    size = ratings.per_case / ratings.per_case.mean()
    by_case = _agreement_by_case(ratings, weights)
    observed = (size * by_case).mean()
    shares = ratings.counts.sum(axis=0) / total
    expected = ratings.counts @ (weights @ shares) / ratings.per_case
    chance = (size * expected).mean()
    # No grade is paired with itself, which shrinks the disagreement by one part in `total`.
    corrected = observed + (1 - observed) / total
    return conclude(
        Term(corrected, size * by_case - observed - corrected * (size - 1)),
        Term(chance, 2 * size * (expected - chance) / (1 - 1 / total)),
        ratings.cases,
        limits,
        ratings.whose,
    )


def ordinal_alpha(ratings: Ratings) -> Estimate:
    """Two grades are as far apart as their mean ranks among all grades given."""
    given = ratings.counts.sum(axis=0)
    return alpha(ratings, distance_weights(given.cumsum() - given / 2, 2), skewed_limits)


def _agreement_by_case(ratings: Ratings, weights: Floats) -> Floats:
    """The mean credit over a case's pairs of raters; 0 for a case with no pair."""
    raters = ratings.per_case
    credit = np.einsum("ik,ik->i", ratings.counts @ weights, ratings.counts) - raters
    return credit / np.maximum(raters * (raters - 1), 1)


def conclude(
    observed: Term, chance: Term, paired_cases: int, limits: Limits, whose: Indices | None
) -> Estimate:
    corrected = correct_for_chance(observed, chance)
    value, influence = float(corrected.share), np.asarray(corrected.influence)
    if np.isnan(value):
        return Estimate(note=ONE_GRADE)
    se, sample = standard_error(influence, whose)
    if value > 1 - ROUNDING:
        low = float(least_if_unanimous(chance.share, min(paired_cases, sample)))
        note = "No case shows disagreement: the lower limit is an exact binomial bound."
        return Estimate(1.0, se, low, 1.0, note)
    if paired_cases < 2:
        return Estimate(value, note="No interval: only one case was graded more than once.")
    low, high = map(float, limits(value, se, sample))
    return Estimate(value, se, low, high, NO_SPREAD if np.isnan(low) else "")
