"""Exact answers in linear time for thin designs: chains, bands, stars, anchors, small groups.

With the cases in a good order, each row of Q's Cholesky factor starts near the diagonal. Only
that envelope is stored. Takahashi's recursion gives the entries of Q⁻¹ inside it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from panelscale.comparisons.graph import Graph
from panelscale.comparisons.solvers.base import Solver
from panelscale.data import Floats, Indices
from panelscale.numerics.jit import kernel


@dataclass(frozen=True, eq=False)
class Envelope:
    """Each case's `place` in order; by place, where its row starts and its column's length."""

    place: Indices
    row_start: Indices
    column_length: Indices

    @classmethod
    def of(cls, graph: Graph, every: int = 1) -> Self:
        """Reverse Cuthill–McKee order, with hubs last so that they widen only their own rows."""
        first, second = graph.first[::every], graph.second[::every]
        degree = np.bincount(np.concatenate([first, second]), minlength=graph.cases)
        hub = degree > 4 * degree.mean() + 8
        plain = ~(hub[first] | hub[second])
        ends = first[plain], second[plain]
        links = csr_array((np.ones(len(ends[0]), bool), ends), shape=(graph.cases, graph.cases))
        order = reverse_cuthill_mckee(links)
        place = np.argsort(order[np.argsort(hub[order], kind="stable")])
        rows = np.arange(graph.cases)
        row_start = rows.copy()
        placed = place[first], place[second]
        np.minimum.at(row_start, np.maximum(*placed), np.minimum(*placed))
        return cls(
            place, row_start, np.bincount(row_start, minlength=len(rows)).cumsum() - rows - 1
        )

    @property
    def work(self) -> float:
        """Multiplications in a factorisation."""
        return np.square(self.column_length, dtype=float).sum()


class EnvelopeSolver(Solver):
    """Q = L·D·L'. Entry (row, column) of L, or of D on the diagonal, is at offset[row] + column."""

    def __init__(self, graph: Graph, envelope: Envelope) -> None:
        super().__init__(graph)
        self._place = envelope.place
        places = np.arange(graph.cases)
        width = places - envelope.row_start + 1
        offset = width.cumsum() - places - 1
        rows = np.repeat(places, width)
        columns = np.arange(len(rows)) - offset[rows]
        below = rows > columns
        self._pattern = (
            offset,
            np.concatenate([[0], envelope.column_length.cumsum()]),
            rows[below][np.argsort(columns[below], kind="stable")],
        )
        first, second = self._place[graph.first], self._place[graph.second]
        self._pair_entry = offset[np.maximum(first, second)] + np.minimum(first, second)
        self._case_entry = offset[self._place] + self._place
        self._entries = len(rows)
        self.cost = 4 * len(rows)

    def factor(self, weight: Floats, diagonal: Floats) -> None:
        super().factor(weight, diagonal)
        self._factor = np.zeros(self._entries)
        self._factor[self._pair_entry] = -weight
        self._factor[self._case_entry] = self.precision
        _factorise(*self._pattern, self._factor)

    def solve(self, right: Floats, guess: Floats | None = None, tolerance: float = 0.0) -> Floats:
        ordered = np.empty_like(right)
        ordered[self._place] = right
        _substitute(*self._pattern, self._factor, ordered)
        return ordered[self._place]

    def variances(self) -> tuple[Floats, Floats]:
        inverse = _invert(*self._pattern, self._factor)
        variance = np.where(self._factor[self._case_entry] > 0, inverse[self._case_entry], np.nan)
        both = variance[self.graph.first] + variance[self.graph.second]
        return variance, both - 2 * inverse[self._pair_entry]


@kernel
def _factorise(offset: Indices, start: Indices, rows: Indices, matrix: Floats) -> None:
    for column in range(len(offset)):
        pivot = matrix[offset[column] + column]
        for entry in range(start[column], start[column + 1]):
            row = offset[rows[entry]]
            unscaled = matrix[row + column]
            matrix[row + column] = unscaled / pivot
            for earlier in rows[start[column] : entry + 1]:
                matrix[row + earlier] -= unscaled * matrix[offset[earlier] + column]


@kernel
def _substitute(offset: Indices, start: Indices, rows: Indices, factor: Floats, x: Floats) -> None:
    for column in range(len(offset)):
        for row in rows[start[column] : start[column + 1]]:
            x[row] -= factor[offset[row] + column] * x[column]
    for column in range(len(offset) - 1, -1, -1):
        x[column] /= factor[offset[column] + column]
        for row in rows[start[column] : start[column + 1]]:
            x[column] -= factor[offset[row] + column] * x[row]


@kernel
def _invert(offset: Indices, start: Indices, rows: Indices, factor: Floats) -> Floats:
    """Σ_ij = δ_ij / D_j − Σ_{k>j} L_kj Σ_ik, from the last column backwards."""
    inverse = np.zeros(len(factor))
    for column in range(len(offset) - 1, -1, -1):
        below = rows[start[column] : start[column + 1]]
        own = 1 / factor[offset[column] + column]
        for row in below:
            total = 0.0
            for k in below:
                total -= factor[offset[k] + column] * inverse[offset[max(row, k)] + min(row, k)]
            inverse[offset[row] + column] = total
            own -= factor[offset[row] + column] * total
        inverse[offset[column] + column] = own
    return inverse
