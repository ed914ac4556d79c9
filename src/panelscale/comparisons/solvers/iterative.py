"""Linear-time answers for well-mixed designs: conjugate gradients and belief propagation."""

import numpy as np
from numpy.typing import NDArray

from panelscale.comparisons.graph import Graph, Places, add_laplacian
from panelscale.comparisons.solvers.base import Solver
from panelscale.data import Floats
from panelscale.numerics.jit import kernel

Shares = NDArray[np.float32]

MOST_STEPS = 2000
BELIEF_TOLERANCE, MOST_BELIEF_PASSES = 0.01, 200


class IterativeSolver(Solver):
    """Means are exact. Variances are exact on a tree, and close where short loops are rare."""

    # How many steps the latest solve took.
    steps = 0

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.cost = 20 * (len(graph.first) + graph.cases)
        # Each message as a share of its pair's weight, kept as the start for the next time.
        self._share: Shares | None = None

    def solve(self, right: Floats, guess: Floats | None = None, tolerance: float = 1e-8) -> Floats:
        x = np.zeros_like(right) if guess is None else guess.copy()
        matrix = self.graph.first, self.graph.second, self.weight, self.diagonal
        self.steps = _conjugate_gradients(*matrix, self.precision, right, x, tolerance)
        return x

    def variances(self) -> tuple[Floats, Floats]:
        if self._share is None:
            self._share = np.ones((2, len(self.weight)), np.float32)
        to_first, to_second = self._share
        pair_variance, links = np.empty(len(self.weight)), (self.graph.first, self.graph.second)
        belief = _propagate_beliefs(
            *links, self.weight, self.diagonal, to_first, to_second, pair_variance
        )
        if not belief.min() > 0:
            self._share = None
        return 1 / belief, pair_variance

    def centred(self, variance: Floats) -> Floats:
        """Belief propagation does not see the cases move together, so nothing need be removed."""
        return variance


@kernel
def _conjugate_gradients(
    first: Places,
    second: Places,
    weight: Floats,
    diagonal: Floats,
    precision: Floats,
    right: Floats,
    x: Floats,
    tolerance: float,
) -> int:
    """Improve `x` in place, with Jacobi's preconditioner, and return the number of steps.

    Moving all cases together is the slowest direction, so it gets a term of its own.
    """
    cases, common_precision = len(x), diagonal.sum()
    product, direction = diagonal * x, np.zeros(cases)
    residual = right - add_laplacian(first, second, weight, x, product) if x.any() else right.copy()
    target, previous = 0.0, np.inf
    for steps in range(MOST_STEPS):
        total = size = 0.0
        for case in range(cases):
            total += residual[case]
            size += residual[case] ** 2 / precision[case]
        common = total / common_precision
        size += total * common
        if steps == 0:
            target = tolerance**2 * size
        if size <= target:
            return steps
        for case in range(cases):
            conditioned = residual[case] / precision[case] + common
            direction[case] = conditioned + size / previous * direction[case]
            product[case] = diagonal[case] * direction[case]
        add_laplacian(first, second, weight, direction, product)
        curvature = 0.0
        for case in range(cases):
            curvature += direction[case] * product[case]
        for case in range(cases):
            x[case] += size / curvature * direction[case]
            residual[case] -= size / curvature * product[case]
        previous = size
    return MOST_STEPS


@kernel
def _propagate_beliefs(
    first: Places,
    second: Places,
    weight: Floats,
    diagonal: Floats,
    to_first: Shares,
    to_second: Shares,
    pair_variance: Floats,
) -> Floats:
    """Each case's precision. The messages and `pair_variance` are filled in.

    A pair of weight w sends w·p / (w + p), p being the sender's precision without that pair.
    """
    belief = np.zeros(len(diagonal))
    for passes in range(MOST_BELIEF_PASSES):
        before, belief = belief, diagonal.copy()
        for pair in range(len(weight)):
            w = weight[pair]
            if passes:
                least = max(-1.1 * w, 1e-12)
                a = max(before[first[pair]] - w * to_first[pair], least)
                b = max(before[second[pair]] - w * to_second[pair], least)
                inverse = 1 / ((w + a) * (w + b))
                to_first[pair], to_second[pair] = b * (w + a) * inverse, a * (w + b) * inverse
                pair_variance[pair] = (a + b) / max(w * (a + b) + a * b, 0.05 * a * b)
            belief[first[pair]] += w * to_first[pair]
            belief[second[pair]] += w * to_second[pair]
        change = 0.0
        for case in range(len(belief)):
            change += (before[case] / belief[case] - 1) ** 2
        if change < len(belief) * BELIEF_TOLERANCE**2:
            break
    return belief
