import numpy as np
import pytest

from panelscale.comparisons import solvers
from panelscale.comparisons.graph import Graph
from panelscale.comparisons.solvers.dense import DenseSolver
from panelscale.comparisons.solvers.envelope import Envelope, EnvelopeSolver
from panelscale.comparisons.solvers.iterative import IterativeSolver
from tests.comparisons.designs import SHAPES, design


def problem(shape, cases):
    """A graph, Q's parts, and by plain NumPy Q, the centred variances and the pairs' variances."""
    graph, random = Graph.of(design(shape, cases, 1)[0]), np.random.default_rng(0)
    weight, diagonal = random.uniform(0.1, 2, len(graph.first)), random.uniform(0.05, 0.2, cases)
    matrix = np.zeros((cases, cases))
    matrix[graph.first, graph.second] = matrix[graph.second, graph.first] = -weight
    matrix += np.diag(diagonal - matrix.sum(axis=1))
    inverse, a, b = np.linalg.inv(matrix), graph.first, graph.second
    together = graph.component == graph.component[:, None]
    centring = np.eye(cases) - together / together.sum(axis=1)
    centred = np.diag(centring @ inverse @ centring)
    return (
        graph,
        (weight, diagonal),
        matrix,
        centred,
        inverse[a, a] + inverse[b, b] - 2 * inverse[a, b],
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_direct_solvers_equal_numpy(shape):
    graph, parts, matrix, centred, apart = problem(shape, 90)
    for solver in (DenseSolver(graph), EnvelopeSolver(graph, Envelope.of(graph))):
        solver.factor(*parts)
        variance, pair_variance = solver.variances()
        assert solver.centred(variance) == pytest.approx(centred)
        assert pair_variance == pytest.approx(apart)
        assert solver.solve(matrix @ np.arange(90.0)) == pytest.approx(np.arange(90.0), abs=1e-8)


def test_belief_propagation_is_exact_on_a_tree():
    graph, parts, matrix, _, apart = problem("tree", 200)
    solver = IterativeSolver(graph)
    solver.factor(*parts)
    for _ in range(20):
        variance, pair_variance = solver.variances()
    assert variance == pytest.approx(np.diag(np.linalg.inv(matrix)))
    assert pair_variance == pytest.approx(apart)
    assert solver.solve(matrix @ np.arange(200.0)) == pytest.approx(np.arange(200.0), abs=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_finished_variances_are_right_whatever_the_shape(shape):
    graph, parts, _, centred, _ = problem(shape, 700)
    solver = solvers.choose_solver(graph)
    solver.factor(*parts)
    assert solvers.finish_variances(solver)[1] == pytest.approx(centred, rel=0.06)


def test_probes_mend_belief_propagation_when_no_inverse_is_affordable(monkeypatch):
    monkeypatch.setattr(solvers, "DENSE_AT_NEED", 0)
    monkeypatch.setattr(solvers, "ENVELOPE_ONCE", 0)
    graph, parts, _, centred, _ = problem("clusters", 700)
    solver = IterativeSolver(graph)
    solver.factor(*parts)
    assert np.mean(solver.variances()[0] / centred) < 0.7
    assert np.mean(solvers.finish_variances(solver)[1] / centred) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("shape", ["chain", "star", "band"])
def test_thin_designs_are_solved_directly(shape):
    assert isinstance(solvers.choose_solver(problem(shape, 400)[0]), EnvelopeSolver)
