"""Sums over cases and over raters, as they would be without each part of the data in turn.

Leaving a part out changes only the cases and raters that it touches, so the sums without every
part together cost about as much as the sums themselves.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from panelscale.data import Floats, Indices

Rows = Callable[[Floats], np.ndarray]


def sum_by(owner: Indices, values: np.ndarray, owners: int) -> Floats:
    """The sum of each owner's values, which may be rows."""
    if values.ndim == 1:
        return np.bincount(owner, values, owners).astype(np.float64)
    width = values.shape[1]
    places = (owner[:, None] * width + np.arange(width)).ravel()
    return (
        np.bincount(places, values.ravel(), owners * width)
        .reshape(owners, width)
        .astype(np.float64)
    )


class Margin:
    """The features of the answers, summed for each owner: each case, or each rater."""

    def __init__(self, features: Floats, owner: Indices, part: Indices) -> None:
        owners, self.rounds = int(owner.max()) + 1, int(part.max()) + 2
        self.sums = sum_by(owner, features, owners)
        touched, which = np.unique(part * owners + owner, return_inverse=True)
        self.round, self.owner = touched // owners + 1, touched % owners
        self.left = self.sums[self.owner] - sum_by(which, features, len(touched))

    def total(self, of: Rows) -> Floats:
        """The sum of a function over the owners: first for all data, then without each part.

        The function must be 0 for an owner with no answers.
        """
        whole = of(self.sums).astype(np.float64)
        return whole.sum(axis=0) + self.by_round(of(self.left) - whole[self.owner])

    def by_round(self, changes: Floats) -> Floats:
        return sum_by(self.round, changes, self.rounds)


class Totals:
    """`part` numbers from 0, for each answer, the part with which it is left out."""

    def __init__(self, features: Floats, case: Indices, rater: Indices, part: Indices) -> None:
        self._features, self._case, self._rater, self._part = features, case, rater, part

    @cached_property
    def cases(self) -> Margin:
        return Margin(self._features, self._case, self._part)

    @cached_property
    def raters(self) -> Margin:
        return Margin(self._features, self._rater, self._part)


def divide(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> Floats:
    """`otherwise` where the bottom is nothing but rounding."""
    usable = np.abs(bottom) > 1e-10
    return np.where(usable, top / np.where(usable, bottom, 1), otherwise)
