"""What any method knows of the severities once it is fitted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from panelscale.comparisons.solvers import Solver
from panelscale.data import Floats, Indices
from panelscale.families.choice import Choice

# Multiplications that one request for covariances may cost.
COVARIANCE_BUDGET = 2e9


class HeldOut(NamedTuple):
    """For each row of the comparisons, by all the other judgements: the mean and variance of left
    less right in severity, and the chance of left, given that the answer was not a tie. The
    left case's `lead` adds the rater's side habit and the pair's quirk to the margin."""

    margin: Floats
    variance: Floats
    chance: Floats
    lead: Floats
    lead_variance: Floats


class Habits(NamedTuple):
    """By rater: the logits in favour of the left, and the logit of the lapse rate, with SDs;
    and the threshold for ties."""

    side: Floats
    side_sd: Floats
    lapse_logit: Floats
    lapse_logit_sd: Floats
    threshold: Floats


@dataclass(frozen=True, eq=False)
class Posterior:
    """Severities centred within each group, as a Gaussian with corrections.

    `own_variance` is what is left when all that the cases share is known. Not knowing it moves
    them together, which adds the covariance `drift`·`drift`'. `choice` is the raters' mean.
    `quirks` holds the mean and variance of each pair's lead, where pairs have quirks.
    """

    mean: Floats
    own_variance: Floats
    drift: Floats
    skewness: Floats
    solver: Solver
    solver_variance: Floats
    pair_variance: Floats
    hold_out: Callable[[], HeldOut]
    spread: float
    converged: bool
    alpha: float = 0.0
    choice: Choice = field(default_factory=Choice)
    habits: Habits | None = None
    quirk_sd: float = 0.0
    quirks: tuple[Floats, Floats] | None = None
    clusters: int = 1
    directions: int = 0

    @cached_property
    def held_out(self) -> HeldOut:
        return self.hold_out()

    @property
    def side(self) -> float:
        """The middle rater's habit. One who always presses left would drag a mean by logits."""
        return _middle(self.habits.side) if self.habits else 0.0

    @property
    def tie_threshold(self) -> float:
        """The middle rater's, for the same reason."""
        return _middle(self.habits.threshold) if self.habits else 0.0

    @property
    def variance(self) -> Floats:
        return self.own_variance + np.square(self.drift).sum(axis=1)

    @cached_property
    def reordering_drift(self) -> Floats:
        """`drift` without the stretching of the whole scale, which changes no case's rank."""
        stretch = self.mean @ self.drift / (self.mean @ self.mean + 1e-300)
        return self.drift - np.outer(self.mean, stretch)

    @property
    def reordering_variance(self) -> Floats:
        return self.own_variance + np.square(self.reordering_drift).sum(axis=1)

    @property
    def unit_error(self) -> float:
        """The SD of the log of the factor by which `drift` stretches the whole scale."""
        return float(np.linalg.norm(self.mean @ self.drift) / (self.mean @ self.mean + 1e-12))

    def lead(self, first: Indices, second: Indices) -> tuple[Floats, Floats]:
        """The mean and variance of the first case's lead before a rater without a side habit.

        A longer scale goes with more lapses and so with the same chances: its doubt is left out.
        """
        mean, variance = self.difference(first, second, self.reordering_drift)
        if self.quirks is None:
            return mean, variance
        pair, (known_mean, known_variance) = self.solver.graph.find(first, second), self.quirks
        return (
            np.where(pair < 0, mean, np.sign(second - first) * known_mean[pair]),
            np.where(pair < 0, variance + self.quirk_sd**2, known_variance[pair]),
        )

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """It holds 95% of the posterior, but leaves less out on the side away from the middle.

        The prior draws a case inwards, by about mean·SD / spread² SDs. With equal tails, the cases
        that truly lie furthest out would too often lie beyond their intervals.
        """
        drawn_in = self.mean * np.sqrt(self.own_variance) / self.spread**2 if self.habits else 0.0
        below = 0.05 * ndtr(np.clip(drawn_in, -1.5, 1.5))
        return self._quantile(ndtri(below)), self._quantile(ndtri(0.95 + below))

    def _quantile(self, z: Floats) -> Floats:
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
        # The sign of a column is arbitrary, and must not decide a draw.
        drift = drift * np.where(self.mean @ drift < 0, -1, 1)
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
        pair = self.solver.graph.find(first, second)
        both = self.solver_variance[first] + self.solver_variance[second]
        apart = np.where(pair >= 0, self.pair_variance[pair], both)
        return (both - np.where(first == second, 0.0, apart)) / 2


def _middle(values: Floats) -> float:
    """The median; of two middle values, the one nearer 0."""
    ordered = np.sort(values).tolist()
    return min(ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2], key=abs)
