"""Who was compared with whom: the comparisons merged into distinct pairs, and their groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from panelscale.data import Comparisons, Floats, Indices
from panelscale.numerics.jit import kernel

# Unsigned, so that kernels need not allow for negative places.
Places = NDArray[np.uint32]

# The rows of `Graph.outcomes`.
LOST, TIED, WON = 0, 1, 2
# The cases are cut into so many tiles. A tile's values stay in the processor's cache, and few pairs
# in a row share a case, so that one sum seldom waits for the last.
TILES = 16


@dataclass(frozen=True, eq=False)
class Graph:
    """Distinct pairs with `first` < `second`, by the tile that holds `second` and then by `first`.

    `outcomes` counts how often the first case lost, tied and won. Each row of the comparisons has
    its `row_pair`, and a `row_outcome` for that pair's first case.
    """

    cases: int
    first: Places
    second: Places
    outcomes: Floats
    row_pair: Places
    row_outcome: NDArray[np.uint8]

    @classmethod
    def of(cls, pairs: Comparisons) -> Self:
        # NumPy makes the large arrays, as it asks for huge pages and numba does not.
        cases, rows = len(pairs.cases), len(pairs)
        first, second, row_pair = np.empty((3, rows), np.uint32)
        room = np.empty((rows, 3), np.uint32), np.zeros(cases * TILES + 1, np.uint32)
        distinct = _merge(pairs.left, pairs.right, cases, *room, first, second, row_pair)
        outcomes, row_outcome = np.zeros((3, distinct)), np.empty(rows, np.uint8)
        _tally(pairs.left, pairs.right, pairs.score, pairs.count, row_pair, row_outcome, outcomes)
        return cls(cases, first[:distinct], second[:distinct], outcomes, row_pair, row_outcome)

    @cached_property
    def count(self) -> Floats:
        """Judgements of each pair."""
        return self.outcomes.sum(axis=0)

    @cached_property
    def wins(self) -> Floats:
        """Wins of each pair's first case, a tie being half of one."""
        return self.outcomes[WON] + self.outcomes[TIED] / 2

    @cached_property
    def case_wins(self) -> Floats:
        return self.total(self.wins, self.count - self.wins)

    @cached_property
    def judgements(self) -> Floats:
        """Judgements of each case."""
        return self.total(self.count, self.count)

    @cached_property
    def component(self) -> Indices:
        """Each case's connected component, counted from 0."""
        return connected_components(self.links(np.ones(len(self.first), bool)), directed=False)[
            1
        ].astype(np.int64)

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

    def links(self, values: np.ndarray) -> csr_array:
        """The upper triangle of a matrix with a value for each pair."""
        ends = self.first.view(np.int32), self.second.view(np.int32)
        return csr_array((values, ends), shape=(self.cases, self.cases))

    def find(self, one: Indices, other: Indices) -> Indices:
        """The pair of each two cases, or −1 if they never met."""
        numbered = self.links(np.arange(1, len(self.first) + 1))
        return numbered[np.minimum(one, other), np.maximum(one, other)] - 1

    def total(self, to_first: Floats, to_second: Floats) -> Floats:
        """For each case, the sum of what its pairs give it."""
        return _total(self.first, self.second, to_first, to_second, 1.0, self.cases)

    def net(self, values: Floats) -> Floats:
        """For each case, the sum over the pairs where it is first, less that where it is second."""
        return _total(self.first, self.second, values, values, -1.0, self.cases)

    def difference(self, values: Floats) -> Floats:
        """For each pair, the first case's value less the second's."""
        return _difference(self.first, self.second, values, np.empty(len(self.first)))

    def laplacian(self, weight: Floats, values: Floats) -> Floats:
        """L·values, where x'Lx = Σ weight·(x_first − x_second)²."""
        return add_laplacian(self.first, self.second, weight, values, np.zeros(self.cases))

    def centre(self, values: Floats) -> Floats:
        """Values by case, or rows of them, less the mean of their component."""
        if values.ndim > 1:
            members = csr_array((np.ones(self.cases), (np.arange(self.cases), self.component)))
            return values - (values @ members)[:, self.component] / self.component_size
        return values - np.bincount(self.component, values)[self.component] / self.component_size


@kernel
def _merge(
    left: Indices,
    right: Indices,
    cases: int,
    entries: Places,
    end: Places,
    first: Places,
    second: Places,
    row_pair: Places,
) -> int:
    """Put the rows in the pairs' order with a counting sort, then number the distinct pairs."""
    rows, tile, bucket = len(left), cases // TILES + 1, row_pair
    for row in range(rows):
        low, high = min(left[row], right[row]), max(left[row], right[row])
        bucket[row] = np.uint32(high) // np.uint32(tile) * cases + low
        end[bucket[row] + 1] += 1
    for place in range(1, len(end)):
        end[place] += end[place - 1]
    for row in range(rows):
        place = end[bucket[row]]
        end[bucket[row]] += 1
        entries[place, 0], entries[place, 1] = row, min(left[row], right[row])
        entries[place, 2] = max(left[row], right[row])

    latest_pair, pairs = np.full(cases, -1, np.int32), 0
    for place in range(rows):
        row, low, high = entries[place, 0], entries[place, 1], entries[place, 2]
        if latest_pair[high] < 0 or first[latest_pair[high]] != low:
            latest_pair[high], first[pairs], second[pairs] = pairs, low, high
            pairs += 1
        row_pair[row] = latest_pair[high]
    return pairs


@kernel
def _tally(
    left: Indices,
    right: Indices,
    score: Floats,
    count: Floats,
    row_pair: Places,
    row_outcome: NDArray[np.uint8],
    outcomes: Floats,
) -> None:
    for row in range(len(left)):
        row_outcome[row] = 1 + (2 * score[row] - 1) * (2 * (left[row] < right[row]) - 1)
        outcomes[row_outcome[row], row_pair[row]] += count[row]


@kernel
def _total(
    first: Places, second: Places, to_first: Floats, to_second: Floats, sign: float, cases: int
) -> Floats:
    total = np.zeros(cases)
    for pair in range(len(first)):
        total[first[pair]] += to_first[pair]
        total[second[pair]] += sign * to_second[pair]
    return total


@kernel
def _difference(first: Places, second: Places, values: Floats, difference: Floats) -> Floats:
    for pair in range(len(first)):
        difference[pair] = values[first[pair]] - values[second[pair]]
    return difference


@kernel
def add_laplacian(
    first: Places, second: Places, weight: Floats, values: Floats, product: Floats
) -> Floats:
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        flow = weight[pair] * (values[a] - values[b])
        product[a] += flow
        product[b] -= flow
    return product
