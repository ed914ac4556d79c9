"""Directions in which the design itself may know something about severity.

People pair cases within a grade, or with their neighbours in a rough order. Whole blocks of cases
then differ, and few comparisons say by how much. Independent priors would pull every block to one
mean. So θ = u + Vb, where only u has those priors, V holds the directions that the design measures
weakly, and b ~ N(0, γ²).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh, eigvalsh_tridiagonal
from scipy.special import logsumexp, ndtri

from panelscale.comparisons.graph import Graph
from panelscale.comparisons.hyperparameters import Chi
from panelscale.comparisons.solvers import Solver, choose_solver
from panelscale.data import Comparisons, Floats

DIRECTION_SD = Chi(2.0)
# An eigenvalue of the normalised Laplacian is weak below this, and below a random design's least.
WEAK, MOST_DIRECTIONS = 0.5, 16
LEAST_BAYES_FACTOR = 0.3
_LANCZOS_STEPS, _INVERSE_ITERATIONS = 16, 4


def weak_directions(pairs: Comparisons, graph: Graph, sided: bool) -> Floats:
    """V', with a row for each direction, scaled so that a case's share of Vb has variance γ².

    Pairs chosen from earlier answers know nothing that the answers do not, so they are left out.
    """
    if pairs.adaptive.all():
        return np.zeros((0, graph.cases))
    planned = Graph.of(pairs.select(~pairs.adaptive)) if pairs.adaptive.any() else graph
    rows = _eigenvectors(planned)
    if sided and (leftness := _leftness(pairs, graph)).any():
        length = np.linalg.norm(rows[0]) if len(rows) else 1.0
        rows = np.vstack([rows, leftness * length / np.linalg.norm(leftness)])
    return rows * np.sqrt(graph.cases / max(np.square(rows).sum(), 1e-300))


def _leftness(pairs: Comparisons, graph: Graph) -> Floats:
    """How much more often each case stood left than right; 0 if sides look random.

    Where sides were fixed, the cases on the left may be the worse ones: that is no habit.
    """
    left, right = (
        np.bincount(side, pairs.count, graph.cases) for side in (pairs.left, pairs.right)
    )
    leftness, compared = (left - right) / (left + right).clip(1e-9), np.count_nonzero(left + right)
    chi_squared = leftness @ (left - right)
    return graph.centre(leftness) * (chi_squared > compared + 5 * np.sqrt(2 * compared))


def _eigenvectors(graph: Graph) -> Floats:
    """The weak solutions of L v = λ D v, each with variance 1/λ, by inverse subspace iteration."""
    ones = np.ones(len(graph.first))
    degree = graph.total(ones, ones)
    typical = degree[degree > 0].mean()
    # Alon and Boppana's bound, which random designs come close to.
    at_random = 1 - 2 * np.sqrt(max(typical - 1, 0)) / typical
    limit, degree = np.clip(0.75 * at_random, 0.01, WEAK), degree.clip(1)
    count = min(MOST_DIRECTIONS, graph.cases - graph.component.max() - 1)
    if _least_eigenvalue(graph, degree) > limit:
        return np.zeros((0, graph.cases))
    solver = choose_solver(graph)
    solver.factor(ones, 1e-4 * limit * degree)
    basis = np.random.default_rng(0).standard_normal((count, graph.cases))
    for _ in range(_INVERSE_ITERATIONS):
        basis = np.linalg.qr(graph.centre(basis * degree).T)[0].T
        basis = graph.centre(np.array([solver.solve(row, tolerance=1e-3) for row in basis]))
    basis = np.linalg.qr(basis.T)[0].T
    laplacian = np.array([graph.laplacian(ones, row) for row in basis])
    values, vectors = eigh(basis @ laplacian.T, basis * degree @ basis.T)
    rows = (vectors / np.sqrt(values)).T @ basis
    return rows[(values < limit) & (not _looks_adaptive(graph, values, rows[0]))]


def _looks_adaptive(graph: Graph, values: Floats, weakest: Floats) -> bool:
    """Adaptive pairs are often not marked, and a direction made by the answers would count them
    twice. They leave a lone, mildly weak direction, which their first random rounds span."""
    place = weakest.argsort().argsort() / graph.cases
    spanning = np.mean(np.abs(graph.difference(place)) > 0.5) > 0.01
    return bool(spanning and values[0] > 0.12 and (values[1:] > 1.15 * values[0]).all())


def _least_eigenvalue(graph: Graph, degree: Floats) -> float:
    """A few of Lanczos's steps show whether there is a weak direction, at little cost."""
    ones, root = np.ones(len(graph.first)), np.sqrt(degree)
    vector = graph.centre(np.random.default_rng(0).standard_normal(graph.cases)) / root
    diagonal: list[float] = []
    before, beside = np.zeros(graph.cases), [float(np.linalg.norm(vector))]
    while len(diagonal) < _LANCZOS_STEPS and beside[-1] > 1e-4:
        vector /= beside[-1]
        image = graph.laplacian(ones, vector / root) / root - beside[-1] * before
        diagonal.append(float(vector @ image))
        before, vector = vector, graph.centre((image - diagonal[-1] * vector) * root) / root
        beside.append(float(np.linalg.norm(vector)))
    return eigvalsh_tridiagonal(diagonal, beside[1:-1])[0]


@dataclass(frozen=True, eq=False)
class Blocks:
    """What b adds to a Gaussian over u. With u's precision Q = L + prior, u gives way by Q⁻¹LV·b.

    b = `mean` + z·`root` for standard normal z. Every array has a row for each direction.
    """

    giving_way: Floats
    # What the judgements say of each part of z: a precision and a shift for its part of b.
    likelihood: tuple[Floats, Floats]
    mean: Floats
    root: Floats
    directions: Floats

    @classmethod
    def fit(
        cls,
        directions: Floats,
        sd: float,
        solver: Solver,
        shift: Floats,
        alone: Floats,
        guess: Floats,
    ) -> Self:
        """`shift` is the judgements' alone, and `alone` is the mean of u at b = 0."""
        strain = np.array([solver.graph.laplacian(solver.weight, row) for row in directions])
        giving_way = np.array(
            [solver.solve(*both, 0.05) for both in zip(strain, guess, strict=True)]
        )
        schur = strain @ (directions - giving_way).T
        values, vectors = np.linalg.eigh((schur + schur.T) / 2)
        precision, shift = values.clip(0), (directions @ shift - strain @ alone) @ vectors
        variance = 1 / (precision + sd**-2)
        mean, root = vectors @ (variance * shift), (vectors * np.sqrt(variance)).T
        return cls(giving_way, (precision, shift), mean, root, directions)

    @property
    def ruled_out(self) -> bool:
        """Whether the Bayes factor favours γ = 0, so that the design knew nothing."""
        precision, shift = self.likelihood
        variances = (DIRECTION_SD.scale * ndtri(np.linspace(0.51, 0.99, 25)[:, None])) ** 2
        widening = 1 + variances * precision
        log_factors = (variances * shift**2 / widening - np.log(widening)).sum(axis=1) / 2
        return logsumexp(log_factors) - np.log(len(variances)) < np.log(LEAST_BAYES_FACTOR)

    @property
    def loadings(self) -> Floats:
        """How z moves θ."""
        return self.root @ (self.directions - self.giving_way)

    @property
    def variance(self) -> float:
        """Of Vb between the cases."""
        return np.square(np.vstack([self.mean, self.root]) @ self.directions).mean(axis=1).sum()

    def derivatives(self, sd: float) -> tuple[float, float]:
        """The log evidence's gradient in log γ, and its curvature."""
        measured = 1 - np.square(self.root).sum(axis=1) / sd**2
        return self.mean @ self.mean / sd**2 - measured.sum(), 2 * measured.sum()
