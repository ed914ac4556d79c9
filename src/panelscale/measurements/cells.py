"""Measurements reduced to one cell for each case and rater, which is all that the methods need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from panelscale.data import Flags, Floats, Indices


@dataclass(frozen=True, eq=False)
class Cells:
    """An entry for each rater's readings of one case. Cases and raters are numbered without gaps.

    `squares` is the sum of the readings' squared distances from their `mean`. `patient` is by case.
    """

    case: Indices
    rater: Indices
    count: Indices
    mean: Floats
    squares: Floats
    patient: Indices

    @classmethod
    def build(cls, case: Indices, rater: Indices, value: Floats, patient: Indices) -> Self:
        (cases, case), rater = np.unique(case, return_inverse=True), close_gaps(rater)
        keys, cell = np.unique(case * (rater.max() + 1) + rater, return_inverse=True)
        count = np.bincount(cell)
        mean = np.bincount(cell, value) / count
        squares = np.bincount(cell, (value - mean[cell]) ** 2).astype(np.float64)
        case, rater = np.divmod(keys, rater.max() + 1)
        return cls(case, rater, count, mean, squares, close_gaps(patient[cases]))

    def __len__(self) -> int:
        return len(self.count)

    @property
    def cases(self) -> int:
        return len(self.patient)

    @cached_property
    def raters(self) -> int:
        return int(self.rater.max()) + 1

    @property
    def repeats(self) -> int:
        return int(self.count.sum()) - len(self)

    @property
    def complete(self) -> bool:
        return len(self) == self.cases * self.raters

    @property
    def clustered(self) -> bool:
        return int(self.patient.max()) + 1 < self.cases

    @cached_property
    def groups(self) -> int:
        """How many sets of raters there are that no case links."""
        size = self.cases + self.raters
        links = coo_array((self.count, (self.case, self.cases + self.rater)), shape=(size, size))
        return int(connected_components(links, directed=False)[0])

    @property
    def crossed(self) -> bool:
        """Whether raters share enough cases to tell a rater's habit from chance."""
        return len(self) + self.groups > self.cases + self.raters

    def by_case(self, values: Floats | Indices | Flags) -> Floats:
        return np.bincount(self.case, values).astype(np.float64)


def close_gaps(places: Indices) -> Indices:
    return np.unique(places, return_inverse=True)[1]
