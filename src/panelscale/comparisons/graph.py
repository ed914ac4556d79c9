"""Who was compared with whom: the comparisons merged into distinct pairs, and their groups."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from panelscale.comparisons.recycling import Recycler
from panelscale.data import Comparisons, Floats, Indices
from panelscale.numerics.jit import kernel

# Unsigned, so that kernels need not allow for negative places.
Places = NDArray[np.uint32]

# The rows of `Graph.outcomes`.
LOST, TIED, WON = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Graph:
    """Distinct pairs with `first` < `second`, sorted by `first`.

    The pairs whose first case is i run from `start[i]` to `start[i + 1]`. `outcomes` counts how
    often the first case lost, tied and won. Each row of the comparisons has its `row_pair`, and
    a `row_outcome` for that pair's first case.
    """

    start: Places
    first: Places
    second: Places
    outcomes: Floats
    row_pair: Places
    row_outcome: NDArray[np.uint8]
    arrays: Recycler = field(default_factory=Recycler)

    @classmethod
    def of(cls, pairs: Comparisons) -> Self:
        return cls(*_merge(pairs.left, pairs.right, pairs.score, pairs.count, len(pairs.cases)))

    @property
    def cases(self) -> int:
        return len(self.start) - 1

    @cached_property
    def count(self) -> Floats:
        """Judgements of each pair."""
        return self.outcomes.sum(axis=0)

    @cached_property
    def wins(self) -> Floats:
        """Wins of each pair's first case, a tie being half of one."""
        return self.outcomes[WON] + self.outcomes[TIED] / 2

    @cached_property
    def judgements(self) -> Floats:
        """Judgements of each case."""
        return self.total(self.count, self.count)

    @cached_property
    def component(self) -> Indices:
        """Each case's connected component, counted from 0."""
        return connected_components(self.links(), directed=False)[1].astype(np.int64)

    @cached_property
    def component_size(self) -> Indices:
        """The size of each case's component."""
        return np.bincount(self.component)[self.component]

    @cached_property
    def group(self) -> Indices:
        """Components numbered from 1 by falling size, and 0 for cases never compared."""
        sizes = np.bincount(self.component)
        number = np.argsort(np.argsort(-sizes, kind="stable")) + 1
        return np.where(sizes > 1, number, 0)[self.component]

    def links(self) -> csr_array:
        """The upper triangle of the adjacency matrix."""
        entries = np.ones(len(self.second)), self.second.view(np.int32), self.start.view(np.int32)
        return csr_array(entries, shape=(self.cases, self.cases))

    def total(self, to_first: Floats, to_second: Floats) -> Floats:
        """For each case, the sum of what its pairs give it."""
        return _total(self.start, self.second, to_first, to_second, 1.0)

    def net(self, values: Floats) -> Floats:
        """For each case, the sum over the pairs where it is first, less that where it is second."""
        return _total(self.start, self.second, values, values, -1.0)

    def difference(self, values: Floats) -> Floats:
        """For each pair, the first case's value less the second's."""
        return _difference(self.first, self.second, values, self.by_pair())

    def by_pair(self) -> Floats:
        """An array to fill in, with a place for each pair."""
        return self.arrays.empty(len(self.first))

    def centre(self, values: Floats) -> Floats:
        """Values by case, or rows of them, less the mean of their component."""
        if values.ndim > 1:
            members = csr_array((np.ones(self.cases), (np.arange(self.cases), self.component)))
            return values - (values @ members)[:, self.component] / self.component_size
        return values - np.bincount(self.component, values)[self.component] / self.component_size


@kernel
def _merge(left: Indices, right: Indices, score: Floats, count: Floats, cases: int) -> tuple:
    """Sort the rows by their lower case with a counting sort, then number the distinct pairs."""
    rows = len(left)
    end = np.zeros(cases + 1, np.uint32)
    for row in range(rows):
        end[min(left[row], right[row]) + 1] += 1
    for case in range(cases):
        end[case + 1] += end[case]
    order, other = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
    row_outcome = np.empty(rows, np.uint8)
    for row in range(rows):
        low = min(left[row], right[row])
        order[end[low]], other[end[low]] = row, max(left[row], right[row])
        end[low] += 1
        row_outcome[row] = 1 + (2 * score[row] - 1) * (2 * (low == left[row]) - 1)

    start = np.zeros(cases + 1, np.uint32)
    first, second = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
    row_pair = np.empty(rows, np.uint32)
    latest_pair = np.full(cases, -1)
    pairs = place = 0
    for case in range(cases):
        while place < end[case]:
            if latest_pair[other[place]] < start[case]:
                latest_pair[other[place]] = pairs
                first[pairs], second[pairs] = case, other[place]
                pairs += 1
            row_pair[order[place]] = latest_pair[other[place]]
            place += 1
        start[case + 1] = pairs

    outcomes = np.zeros((3, pairs))
    for row in range(rows):
        outcomes[row_outcome[row], row_pair[row]] += count[row]
    return start, first[:pairs], second[:pairs], outcomes, row_pair, row_outcome


@kernel
def _total(
    start: Places, second: Places, to_first: Floats, to_second: Floats, sign: float
) -> Floats:
    total = np.zeros(len(start) - 1)
    for case in range(len(total)):
        own = 0.0
        for pair in range(start[case], start[case + 1]):
            own += to_first[pair]
            total[second[pair]] += sign * to_second[pair]
        total[case] += own
    return total


@kernel
def _difference(first: Places, second: Places, values: Floats, difference: Floats) -> Floats:
    for pair in range(len(first)):
        difference[pair] = values[first[pair]] - values[second[pair]]
    return difference
