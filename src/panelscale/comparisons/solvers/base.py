"""What every solver offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from panelscale.comparisons.graph import Graph
from panelscale.data import Floats


class Solver(ABC):
    """A Gaussian over the cases, of precision Q: x'Qx = Σ weight·(xa − xb)² + Σ diagonal·x²."""

    weight: Floats
    diagonal: Floats
    # Multiplications in one solve, roughly.
    cost: float

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def factor(self, weight: Floats, diagonal: Floats) -> None:
        """Set Q, from a weight for each pair and a precision for each case."""
        self.weight, self.diagonal = weight, diagonal
        self.precision = diagonal + self.graph.total(weight, weight)

    def noise(self, draw: Callable[[int], Floats]) -> Floats:
        """From standard draws, a vector of covariance Q, so that Q⁻¹·noise has covariance Q⁻¹.

        Negative weights, which are few and small, count as zero.
        """
        flow = np.sqrt(self.weight.clip(0)) * draw(len(self.weight))
        return self.graph.net(flow) + np.sqrt(self.diagonal) * draw(self.graph.cases)

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Draws of covariance Q⁻¹, one in each row."""
        return np.array([self.solve(self.noise(random.standard_normal)) for _ in range(count)])

    def centred(self, variance: Floats) -> Floats:
        """From the cases' variances, those of their distances from their component's mean."""
        with_mean = self.solve(1 / self.graph.component_size)
        return np.maximum(variance - with_mean - self.graph.centre(with_mean), 0.0)

    @abstractmethod
    def solve(self, right: Floats, guess: Floats | None = None, tolerance: float = 1e-8) -> Floats:
        """Q⁻¹·right. An iterative solver shrinks the residual of `guess` by `tolerance`."""

    @abstractmethod
    def variances(self) -> tuple[Floats, Floats]:
        """The variance of each case, and of each pair's difference."""
