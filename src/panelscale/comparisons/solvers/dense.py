"""Exact answers for a moderate number of cases, from LAPACK."""

import numpy as np
from scipy.linalg import lapack

from panelscale.comparisons.graph import Graph
from panelscale.comparisons.solvers.base import Solver
from panelscale.data import Floats


class DenseSolver(Solver):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.cost = graph.cases**2 / 4

    def factor(self, weight: Floats, diagonal: Floats) -> None:
        super().factor(weight, diagonal)
        matrix = np.diag(self.precision).T
        matrix[self.graph.second, self.graph.first] = -weight
        self._lower, self._failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)

    def solve(self, right: Floats, guess: Floats | None = None, tolerance: float = 0.0) -> Floats:
        return lapack.dpotrs(self._lower, right, lower=True)[0]

    def variances(self) -> tuple[Floats, Floats]:
        inverse, _ = lapack.dpotri(self._lower, lower=True)
        first, second = self.graph.first, self.graph.second
        variance = inverse.diagonal() * (np.nan if self._failed else 1.0)
        return variance, variance[first] + variance[second] - 2 * inverse[second, first]

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        standard = random.standard_normal((count, self.graph.cases)).T
        return lapack.dtrtrs(self._lower, standard, lower=True, trans=True)[0].T
