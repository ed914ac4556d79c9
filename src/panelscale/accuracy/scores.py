"""Each rater's accuracy, their mean, and how these would be without each patient."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from panelscale.agreement.estimate import (
    ROUNDING,
    TAIL,
    Estimate,
    binomial_limits,
    margin,
    skewed_limits,
)
from panelscale.agreement.totals import divide, sum_by
from panelscale.data import Flags, Floats, Indices
from panelscale.data.readings import tally
from panelscale.differences.sampling import NO_TERMS, Figure, Spread, Terms, cell_of
from panelscale.differences.titles import SHARES

_RANGES = dict.fromkeys(("auc", *SHARES), (0.0, 1.0)) | {
    "correlation": (-1.0, 1.0),
    "absolute_error": (0.0, np.inf),
    "bias": (-np.inf, np.inf),
}


class Score(NamedTuple):
    """One measure: its value for each rater, and for each cell its rater's value without it."""

    values: Floats
    without: Floats
    # The answers that count towards it.
    counted: Flags


class Cells:
    """Answers by rater, and by cell: one rater's answers for one patient."""

    def __init__(self, rater: Indices, patient: Indices) -> None:
        self.raters, self.rater = np.unique(rater, return_inverse=True)
        self.patients, patient = np.unique(patient, return_inverse=True)
        self.cells, first, self.cell = np.unique(
            self.rater * len(self.patients) + patient, return_index=True, return_inverse=True
        )
        self.cell_rater, self.cell_patient = self.rater[first], patient[first]

    def sums(self, values: np.ndarray) -> tuple[Floats, Floats]:
        """By rater; and by cell, the rest of its rater's."""
        own = sum_by(self.cell, values, len(self.cells))
        whole = sum_by(self.cell_rater, own, len(self.raters))
        return whole, whole[self.cell_rater] - own

    def score(self, formula: Callable[..., Floats], counted: Flags, *terms: np.ndarray) -> Score:
        """A function of the number of counted answers and of the sums of their terms."""
        columns = np.column_stack([counted, *(counted * term for term in terms)]).astype(np.float64)
        whole, rest = self.sums(columns)
        return Score(formula(*whole.T), formula(*rest.T), counted)

    def mean(self, values: np.ndarray, counted: Flags | None = None) -> Score:
        return self.score(
            lambda n, total: divide(total, n), self.all if counted is None else counted, values
        )

    def correlation(self, first: Floats, second: Floats) -> Score:
        x, y = ((v - v.mean()) / (v.std() or 1) for v in (first, second))

        def pearson(n: Floats, x: Floats, y: Floats, xx: Floats, xy: Floats, yy: Floats) -> Floats:
            squares = (np.round(divide(n * s - t * t, n * n), 12) for s, t in ((xx, x), (yy, y)))
            return divide(divide(n * xy - x * y, n * n), np.sqrt(np.multiply(*squares)))

        return self.score(pearson, self.all, x, y, x * x, x * y, y * y)

    def auc(self, score: Floats, positive: Flags) -> Score:
        """The share of pairs of a positive and a negative case that are in order; ties count half.

        A cell takes with it the pairs that either case is in, but those within it only once.
        """
        rank, inside = np.unique(score, return_inverse=True)[1], np.zeros(len(self.cells))
        wins, others = self.sums(_in_order(self.rater, rank, positive))
        if len(self.cells) < len(self.cell):
            inside = sum_by(self.cell, _in_order(self.cell, rank, positive), len(self.cells))
        cases, rest = self.sums(np.column_stack([positive, ~positive]).astype(np.float64))
        left = others + (inside - wins[self.cell_rater]) / 2
        return Score(
            divide(wins / 2, cases.prod(axis=1)), divide(left, rest.prod(axis=1)), self.all
        )

    @cached_property
    def all(self) -> Flags:
        return np.ones(len(self.cell), bool)

    def each(self, name: str, score: Score) -> Iterator[tuple[int, Estimate]]:
        """For each rater who has a value: their number, and the value with its interval."""
        value, raters = score.values, len(self.raters)
        se = np.sqrt(sum_by(self.cell_rater, self._terms(score) ** 2, raters))
        cases = sum_by(self.rater, score.counted, raters)
        patients = sum_by(self.cell_rater, self._used(score), raters)
        with np.errstate(divide="ignore", invalid="ignore"):
            if name in SHARES:
                low, high = binomial_limits(value, se, cases, patients)
            elif name == "auc":
                low, high = _by_log_odds(value, margin(se, patients))
            elif name == "correlation":
                low, high = skewed_limits(value, se, patients)
            else:
                low, high = (
                    np.maximum(value - margin(se, patients), _RANGES[name][0]),
                    value + margin(se, patients),
                )
        for place in np.flatnonzero(np.isfinite(value)):
            yield self.raters[place], Estimate(value[place], se[place], low[place], high[place])

    def average(self, name: str, score: Score, clustered: bool) -> tuple[Figure, Estimate] | None:
        """Over the raters who have a value, for any such raters and patients."""
        known = np.isfinite(score.values)
        if not (count := int(known.sum())):
            return None
        values, own = score.values[known], known[self.cell_rater] & self._used(score)
        terms, patient = self._terms(score)[own], self.patients[self.cell_patient[own]]
        sample, place = np.unique(patient, return_inverse=True)
        if count > 1 and np.isfinite(terms).any():
            # One rater's only positive case says nothing of the cases, but shows among the raters.
            terms = np.nan_to_num(terms)
        patients = Terms(sample, sum_by(place, terms, len(sample)) / count)
        raters, cells, common = NO_TERMS, NO_TERMS, 0.0
        if count > 1:
            common = 1 / np.sqrt(count * (count - 1))
            raters = Terms(self.raters[known], common * (values - values.mean()))
            keys = cell_of(self.raters[self.cell_rater[own]], patient)
            cells = Terms(keys, common * terms)
        figure = Figure(float(values.mean()), patients, raters, cells, common)
        if count == 1:
            return figure, next(self.each(name, score))[1]
        both = Spread.of(figure).for_mean(clustered)
        low, high = np.clip(figure.value + both.margin * np.array([-1, 1]), *_RANGES[name])
        # Without patients, the interval stays the symmetric one that MRMC programs print.
        if clustered and name == "auc" and 0 < figure.value < 1:
            low, high = _by_log_odds(figure.value, both.margin)
        if name in SHARES and both.se < ROUNDING and figure.value in (0, 1):
            sure = TAIL ** (1 / len(sample))
            low, high = (sure, 1.0) if figure.value else (0.0, 1 - sure)
        return figure, Estimate(figure.value, both.se, low, high)

    def _terms(self, score: Score) -> Floats:
        """By cell: terms whose squares add up to the jackknife variance of its rater's value."""
        used = self._used(score)
        patients = np.maximum(np.bincount(self.cell_rater, used), 1)[self.cell_rater]
        mean = np.bincount(self.cell_rater, used * score.without)[self.cell_rater] / patients
        return used * (mean - score.without) * np.sqrt(1 - 1 / patients)

    def _used(self, score: Score) -> Flags:
        """By cell. The sample for sensitivity, say, is only the patients with a positive case."""
        return np.bincount(self.cell, score.counted) > 0


def _by_log_odds(value: Floats | float, half: Floats | float) -> tuple[Floats, Floats]:
    """An interval that is about so wide on each side, but keeps between 0 and 1."""
    half = np.divide(half, value * (1 - value))
    return expit(logit(value) - half), expit(logit(value) + half)


def _in_order(group: Indices, rank: Indices, positive: Flags) -> Floats:
    """For each answer: how many of its group with the other truth it is in order with."""
    size = rank.max() + 1
    ties, tie = np.unique(group * size + rank, return_inverse=True)
    owner, other = ties // size, 1 - positive
    counts = tally(tie, 1 * positive, (len(ties), 2))
    totals = sum_by(owner, counts, owner[-1] + 1)
    below = (counts.cumsum(axis=0) - counts / 2)[tie, other] - (totals.cumsum(axis=0) - totals)[
        group, other
    ]
    return np.where(positive, below, totals[group, other] - below)
