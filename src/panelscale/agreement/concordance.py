"""Kendall's W: how far the raters put the cases in the same order."""

import numpy as np

from panelscale.agreement.estimate import NO_SPREAD, ROUNDING, Estimate, margin, standard_error
from panelscale.agreement.ratings import Ratings


def kendall_w(ratings: Ratings) -> Estimate:
    """W = Σ_i (Σ_j c_ij)² / (J Σ_ij c_ij²) for centred mean ranks c, which corrects for ties.

    Every rater must have graded every case.
    """
    cases, raters, cell = ratings.cases, ratings.raters, (ratings.rater, ratings.grade)
    shares = ratings.usage / cases
    ranks = (shares.cumsum(axis=1) - shares / 2 - 0.5)[cell]
    sums, squares = ratings.sum_by_case(ranks), raters * ratings.sum_by_case(ranks**2)
    if squares.mean() < ROUNDING:
        return Estimate(note="Undefined: no rater tells the cases apart.")
    value = np.mean(sums**2) / squares.mean()

    # A case also acts through the others' ranks: it raises those above it, and ties by half.
    pull = np.zeros_like(shares)
    np.add.at(pull, cell, 2 * (sums[ratings.case] - value * raters * ranks) / cases)
    through_ranks = ratings.sum_by_case((pull[:, ::-1].cumsum(axis=1)[:, ::-1] - pull / 2)[cell])
    influence = (sums**2 - value * squares + through_ranks - through_ranks.mean()) / squares.mean()

    se, sample = standard_error(influence, ratings.whose)
    if not se > ROUNDING:
        return Estimate(value, note=NO_SPREAD)
    # The interval is symmetric in the log odds of W, so that it stays between 0 and 1.
    factor = np.exp(margin(se, sample) / (value * (1 - value)))
    low, high = value / (value + (1 - value) * np.array([factor, 1 / factor]))
    return Estimate(value, se, low, high)
