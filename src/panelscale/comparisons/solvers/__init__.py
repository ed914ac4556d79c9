"""Linear algebra on the graph of comparisons, by the cheapest method that suits its shape."""

import numpy as np

from panelscale.comparisons.graph import Graph
from panelscale.comparisons.solvers.base import Solver
from panelscale.comparisons.solvers.dense import DenseSolver
from panelscale.comparisons.solvers.envelope import Envelope, EnvelopeSolver
from panelscale.comparisons.solvers.iterative import IterativeSolver
from panelscale.data import Floats

__all__ = ["IterativeSolver", "Solver", "choose_solver", "finish_variances"]

# Most cases for a dense inverse: in every sweep, once as a matter of course, and once if needed.
DENSE_ALWAYS, DENSE_ONCE, DENSE_AT_NEED = 100, 500, 4000
# Most multiplications for an envelope: in every sweep, for each pair and case; and once.
ENVELOPE_ALWAYS, ENVELOPE_ONCE = 40, 2e9
# A dense inverse takes as long as an envelope of cases³ over this many multiplications.
DENSE_SPEEDUP = 200
CHECKING_PROBES, ESTIMATING_PROBES = 4, 200


def choose_solver(graph: Graph) -> Solver:
    """A solver cheap enough to use many times over."""
    if graph.cases <= DENSE_ALWAYS:
        return DenseSolver(graph)
    most_work = ENVELOPE_ALWAYS * (len(graph.first) + graph.cases)
    return _envelope_solver(graph, most_work) or IterativeSolver(graph)


def _envelope_solver(graph: Graph, most_work: float) -> Solver | None:
    # A sample of the pairs is enough to show that a well-mixed design is too wide.
    for every in sorted({max(len(graph.first) // (2 * graph.cases), 1), 1}, reverse=True):
        envelope = Envelope.of(graph, every)
        if envelope.work > most_work:
            return None
    return EnvelopeSolver(graph, envelope)


def finish_variances(solver: Solver, exact: bool = False) -> tuple[Solver, Floats, Floats]:
    """The solver to keep, and the variances of the centred cases and of the pairs' differences.

    Belief propagation stands only where random probes bear it out. With `exact`, it stands only
    where an exact inverse is also out of reach.
    """
    graph = solver.graph
    if not isinstance(solver, IterativeSolver):
        variance, pair_variance = solver.variances()
        return solver, solver.centred(variance), pair_variance

    believed, pair_variance = solver.variances()
    wanted = graph.cases <= (DENSE_AT_NEED if exact else DENSE_ONCE)
    if not wanted and _probes_agree(solver, believed):
        return solver, believed, pair_variance
    if direct := _direct_solver(graph):
        direct.factor(solver.weight, solver.diagonal)
        return finish_variances(direct)
    own, shared = _probe(solver, ESTIMATING_PROBES)
    return solver, own + shared, pair_variance


def _direct_solver(graph: Graph) -> Solver | None:
    if graph.cases <= DENSE_AT_NEED:
        return _envelope_solver(graph, graph.cases**3 / DENSE_SPEEDUP) or DenseSolver(graph)
    return _envelope_solver(graph, ENVELOPE_ONCE)


def _probes_agree(solver: Solver, believed: Floats) -> bool:
    """Whether the variances are right on average, and none is wrong beyond the probes' noise."""
    linked = solver.graph.component_size > 1
    own, shared = _probe(solver, CHECKING_PROBES)
    own, shared, believed = own[linked], shared[linked], believed[linked]
    on_average = abs(np.mean((own + shared) / believed) - 1) < 0.03
    too_narrow = shared > 12 * (believed - own) + 0.1 * believed
    # Centring, which belief propagation leaves out, matters in a small group.
    small_group = solver.graph.component_size[linked] < DENSE_ALWAYS
    return on_average and not too_narrow.any() and not small_group.any()


def _probe(solver: Solver, probes: int) -> tuple[Floats, Floats]:
    """Centred variances in two parts: given the other cases, exactly; and the rest, by draws."""
    graph, random = solver.graph, np.random.default_rng(0)
    kept = 1 - 1 / graph.component_size
    shared = np.zeros(graph.cases)
    for _ in range(probes):
        # Uniform draws are the quickest, and only their variance matters.
        noise = solver.noise(lambda size: random.uniform(-(3**0.5), 3**0.5, size))
        draw = graph.centre(solver.solve(noise, tolerance=1e-2))
        shared += (draw - kept * noise / solver.precision) ** 2
    return kept**2 / solver.precision, shared / probes
