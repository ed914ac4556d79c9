"""Linear-time answers for well-mixed designs: conjugate gradients and belief propagation."""

import numpy as np
from numpy.typing import NDArray

from panelscale.comparisons.graph import Graph, Places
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
        matrix = self.graph.start, self.graph.second, self.weight, self.precision
        self.steps = _conjugate_gradients(*matrix, self.diagonal.sum(), right, x, tolerance)
        return x

    def variances(self) -> tuple[Floats, Floats]:
        if self._share is None:
            self._share = np.ones((2, len(self.weight)), np.float32)
        to_first, to_second = self._share
        pair_variance, links = self.graph.by_pair(), (self.graph.start, self.graph.second)
        self._belief = _propagate_beliefs(
            *links, self.weight, self.diagonal, to_first, to_second, pair_variance
        )
        if not self._belief.min() > 0:
            self._share = None
        return 1 / self._belief, pair_variance

    def centred(self, variance: Floats) -> Floats:
        """Belief propagation does not see the cases move together, so nothing need be removed."""
        return variance

    def log_determinant(self) -> float:
        """Bethe's approximation, which is exact on a tree."""
        assert self._share is not None
        correlation_squared = np.prod(1 - self._share, axis=0, dtype=float)
        return np.log(self._belief).sum() - np.log1p(-correlation_squared).sum()


@kernel
def _multiply(
    start: Places, second: Places, weight: Floats, precision: Floats, x: Floats, product: Floats
) -> None:
    for case in range(len(x)):
        product[case] = precision[case] * x[case]
    for case in range(len(x)):
        own, pulled = x[case], 0.0
        for pair in range(start[case], start[case + 1]):
            pulled += weight[pair] * x[second[pair]]
            product[second[pair]] -= weight[pair] * own
        product[case] -= pulled


@kernel
def _conjugate_gradients(
    start: Places,
    second: Places,
    weight: Floats,
    precision: Floats,
    common_precision: float,
    right: Floats,
    x: Floats,
    tolerance: float,
) -> int:
    """Improve `x` in place, with Jacobi's preconditioner, and return the number of steps.

    Moving all cases together is the slowest direction, so it gets a term of its own.
    """
    cases = len(x)
    residual, product, direction = np.empty(cases), np.empty(cases), np.zeros(cases)
    _multiply(start, second, weight, precision, x, product)
    for case in range(cases):
        residual[case] = right[case] - product[case]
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
        _multiply(start, second, weight, precision, direction, product)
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
    start: Places,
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
        for case in range(len(belief)):
            received = 0.0
            for pair in range(start[case], start[case + 1]):
                w = weight[pair]
                if passes:
                    least = max(-1.1 * w, 1e-12)
                    a = max(before[case] - w * to_first[pair], least)
                    b = max(before[second[pair]] - w * to_second[pair], least)
                    inverse = 1 / ((w + a) * (w + b))
                    to_first[pair], to_second[pair] = b * (w + a) * inverse, a * (w + b) * inverse
                    pair_variance[pair] = (a + b) / max(w * (a + b) + a * b, 0.05 * a * b)
                received += w * to_first[pair]
                belief[second[pair]] += w * to_second[pair]
            belief[case] += received
        change = 0.0
        for case in range(len(belief)):
            change += (before[case] / belief[case] - 1) ** 2
        if change < len(belief) * BELIEF_TOLERANCE**2:
            break
    return belief
