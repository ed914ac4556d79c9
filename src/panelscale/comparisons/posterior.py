"""What any method knows of the severities once it is fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from panelscale.comparisons.solvers import Solver
from panelscale.data import Floats, Indices

# Multiplications that one request for covariances may cost.
COVARIANCE_BUDGET = 2e9


@dataclass(frozen=True, eq=False)
class Posterior:
    """Severities centred within each group, as a Gaussian with corrections.

    `own_variance` is what is left when the prior is known. Not knowing it moves all cases together,
    which adds the covariance `drift`·`drift`'. `held_out_margin` and `held_out_variance` describe
    left minus right for each row of the comparisons, with that one judgement left out.
    """

    mean: Floats
    own_variance: Floats
    drift: Floats
    skewness: Floats
    solver: Solver
    solver_variance: Floats
    pair_variance: Floats
    held_out_margin: Floats
    held_out_variance: Floats
    spread: float
    slant: float = 0.0
    lapse: float = 0.0
    converged: bool = True

    @property
    def variance(self) -> Floats:
        return self.own_variance + np.square(self.drift).sum(axis=1)

    @cached_property
    def reordering_drift(self) -> Floats:
        """`drift` without the stretching of the whole scale, which changes no case's rank."""
        stretch = self.mean @ self.drift / (self.mean @ self.mean + 1e-300)
        return self.drift - np.outer(self.mean, stretch)

    def quantile(self, z: float) -> Floats:
        """The quantile that is `z` in a standard normal, by Wilson and Hilferty's cube."""
        lean = self.skewness / 6
        shift = z - lean
        return self.mean + np.sqrt(self.variance) * (
            shift + lean * shift**2 + lean**2 * shift**3 / 3
        )

    def draw_deviations(self, draws: int, random: np.random.Generator, drift: Floats) -> Floats:
        """Joint normal draws about the mean, as (draw, case)."""
        own = self.solver.graph.centre(self.solver.draw(draws, random))
        own *= np.sqrt(self.own_variance / np.square(own).mean(axis=0).clip(1e-300))
        return own + random.standard_normal((draws, drift.shape[1])) @ drift.T

    def difference(self, first: Indices, second: Indices, drift: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of θ_first − θ_second, for cases of one group."""
        scale = np.sqrt(self.own_variance / np.maximum(self.solver_variance, 1e-300))
        covariance = self._covariance(first, second) * scale[first] * scale[second]
        own = np.maximum(self.own_variance[first] + self.own_variance[second] - 2 * covariance, 0.0)
        shared = np.square(drift[first] - drift[second]).sum(axis=1)
        return self.mean[first] - self.mean[second], own + shared

    def _covariance(self, first: Indices, second: Indices) -> Floats:
        graph = self.solver.graph
        columns, column_of = np.unique(first, return_inverse=True)
        if len(columns) * self.solver.cost > COVARIANCE_BUDGET:
            return self._covariance_if_compared(first, second)
        covariance = np.empty(len(first))
        asked = np.split(np.argsort(column_of), np.bincount(column_of).cumsum()[:-1])
        for case, rows in zip(columns, asked, strict=False):
            unit = np.zeros(graph.cases)
            unit[case] = 1.0
            column = graph.centre(self.solver.solve(graph.centre(unit), tolerance=1e-4))
            covariance[rows] = column[second[rows]]
        return np.where(first == second, self.solver_variance[first], covariance)

    def _covariance_if_compared(self, first: Indices, second: Indices) -> Floats:
        """In a large design, cases that never met are taken as independent."""
        graph = self.solver.graph
        numbered = graph.links().copy()
        numbered.data = np.arange(1.0, len(graph.first) + 1)
        pair = numbered[np.minimum(first, second), np.maximum(first, second)].astype(int) - 1
        both = self.solver_variance[first] + self.solver_variance[second]
        apart = np.where(pair >= 0, self.pair_variance[pair], both)
        return (both - np.where(first == second, 0.0, apart)) / 2
