"""What the values say: which columns agree, and which way a table lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from panelscale.data import Floats, Indices
from panelscale.data.spelling import find_missing, grade_key, parse_grade, parse_measure
from panelscale.tables.cells.texts import Texts, distinct, each, stack, take
from panelscale.tables.layout.words import order_words, parse_described, plain_words

ROWS = 2000  # are evidence enough
FEWEST_ROWS = 8
MOST_GRADES = 15  # in a column that is taken for a scale at sight


@dataclass(frozen=True)
class Values:
    """Cells by row and column: a code for each distinct answer, and its size if it has one."""

    codes: Floats
    sizes: Floats

    @classmethod
    def of(cls, columns: Sequence[Texts], missing: Sequence[str], rows: int = ROWS) -> Self:
        cells = stack([take(column, slice(rows)) for column in columns])
        absent = find_missing(distinct(cells), missing)
        texts = [text for text in distinct(cells) if text not in absent]
        sizes = {text: _size(text) for text in texts}
        plain = plain_words([text for text in texts if sizes[text] is None])
        if plain and (order := order_words(set(plain.values()))):
            sizes |= {text: order.index(word) for text, word in plain.items()}
        keys = pd.factorize(np.array([*map(grade_key, texts)], object))[0]
        codes = dict(zip(texts, keys, strict=True))
        return cls(*(each(cells, m.get, float).reshape(len(columns), -1).T for m in (codes, sizes)))

    def only(self, columns: Sequence[int]) -> Self:
        return type(self)(self.codes[:, columns], self.sizes[:, columns])

    @cached_property
    def kinship(self) -> Floats:
        """For each two columns, how far they give the same answers, beyond chance."""
        return np.fmax(self._kappa, self._moments[0])

    @cached_property
    def relation(self) -> Floats:
        """The same, but without minding that one is harsher than the other."""
        return np.fmax(self._kappa, self.correlation)

    @property
    def correlation(self) -> Floats:
        return self._moments[1]

    def agreement(self, group: Indices) -> float:
        """Krippendorff's alpha among the cells of each group: of their ranks, or nominal."""
        ranks = pd.Series(self.sizes.ravel()).rank().to_numpy()
        return float(np.fmax(alpha(group, ranks), alpha(group, self.codes.ravel(), nominal=True)))

    @cached_property
    def _kappa(self) -> Floats:
        seen = np.isfinite(self.codes).astype(float)
        same = chance = 0 * (shared := _shared(seen))
        for code in pd.Series(self.codes.ravel()).value_counts().index[:50]:
            given = (self.codes == code).astype(float)
            same, chance = same + given.T @ given, chance + (given.T @ seen) * (seen.T @ given)
        with np.errstate(all="ignore"):
            return (same * shared - chance) / (shared**2 - chance)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """Lin's concordance and Pearson's correlation, of ranks so that one slip counts little."""
        ranks = pd.Series(self.sizes.ravel()).rank(pct=True).to_numpy().reshape(self.sizes.shape)
        seen, x = np.isfinite(ranks).astype(float), np.nan_to_num(ranks)
        shared = _shared(seen)
        mean = x.T @ seen / shared
        variance = ((x**2).T @ seen / shared - mean**2).round(12)
        covariance = (x.T @ x / shared - mean * mean.T).round(12)
        with np.errstate(all="ignore"):
            spread = variance + variance.T + (mean - mean.T) ** 2
            return 2 * covariance / spread, covariance / np.sqrt(variance * variance.T)


def _shared(seen: Floats) -> Floats:
    """The rows that each two different columns both fill, or NaN if those are too few to tell."""
    shared = seen.T @ seen
    return np.where((shared < FEWEST_ROWS) | np.eye(len(shared), dtype=bool), np.nan, shared)


def _size(text: str) -> float | None:
    grade = parse_grade(text) or parse_described(text)
    return grade[0] if grade else parse_measure(text)


def average(values: Floats) -> float:
    """NaN, without a warning, if nothing is known."""
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else np.nan


def alpha(group: Indices, values: Floats, nominal: bool = False) -> float:
    """One less the ratio of disagreement within groups to that among all values."""
    cells = pd.DataFrame({"group": group, "value": values}).dropna()
    sizes = cells.groupby("group")["value"].transform("size")
    cells, sizes = cells[sizes > 1], sizes[sizes > 1]
    if len(cells) < FEWEST_ROWS or cells["value"].nunique() < 2:
        return np.nan
    if not nominal:
        return 1 - cells.groupby("group")["value"].transform("var").mean() / cells["value"].var()
    same = cells.groupby(["group", "value"])["value"].transform("size")
    anywhere = cells.groupby("value")["value"].transform("size")
    by_chance = (1 - (anywhere - 1) / (len(cells) - 1)).mean()
    return 1 - ((sizes - same) / (sizes - 1)).mean() / by_chance


def clearly_above(high: float, low: float, rows: int) -> bool:
    """Whether one agreement is real, and the other much lower than chance would leave it."""
    gap = np.arctanh(min(high, 0.99)) - np.arctanh(np.clip(low, -0.99, 0.99)) if high > 0.3 else 0
    return bool(low < 0.55 * high and gap * np.sqrt(max(min(rows, ROWS) - 3, 0)) > 1.8)


def find_strangers(values: Values) -> list[int]:
    """The smaller of two families of columns, if they agree within but not between them."""
    relation, (rows, size) = values.relation, values.codes.shape
    if size < 3:
        return []
    known = np.where(np.isfinite(relation), relation, np.nan_to_num(average(relation)))
    centred = known - known.mean(0) - known.mean(1)[:, None] + known.mean()
    splits = [*np.eye(size, dtype=bool), np.linalg.eigh(centred)[1][:, -1] > 0]

    def gap(apart: np.ndarray) -> float:
        within = average(relation[np.equal.outer(apart, apart)])
        between = average(relation[np.ix_(apart, ~apart)])
        return (
            (within - between) * min(apart.sum(), 2) if clearly_above(within, between, rows) else 0
        )

    apart = max(splits, key=gap)
    smaller = apart if (apart.sum(), apart[0]) < ((~apart).sum(), ~apart[0]) else ~apart
    return np.flatnonzero(smaller).tolist() if gap(apart) else []


def misses_are_near(group: Indices, places: np.ndarray) -> float:
    """As a z-score, how much nearer than by chance the differing grades of one case are."""
    order = np.argsort(group, kind="stable")
    misses = np.abs(np.diff(places[order]))[np.diff(group[order]) == 0]
    misses, (seen, counts) = misses[misses > 0], np.unique(places, return_counts=True)
    gaps = np.abs(np.subtract.outer(seen, seen))
    if len(seen) < 3 or not len(misses):
        return 0.0
    chance = np.outer(counts, counts) * (gaps > 0)
    usual = np.average(gaps, weights=chance)
    spread = np.average((gaps - usual) ** 2, weights=chance) ** 0.5
    return float((usual - misses.mean()) / spread * len(misses) ** 0.5)
