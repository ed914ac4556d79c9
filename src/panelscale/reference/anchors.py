"""Placing a case by comparing it with cases of known severity. See docs/methods/reference.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from panelscale.comparisons.likelihood import choice_probability
from panelscale.data import Floats, Indices
from panelscale.numerics.surprise import surprise_tail
from panelscale.reference.population import Population

_CANDIDATES = 40
_NODES = np.linspace(-5.0, 5.0, 101)


class Answer(NamedTuple):
    """`score` is 1 if the new case was chosen over the anchor, 0 if not and 0.5 for a tie."""

    anchor: int
    score: float
    times: float = 1.0


@dataclass(frozen=True, eq=False)
class Belief:
    """A new case's severity: its chance of lying in each narrow cell of a grid."""

    grid: Floats
    mass: Floats

    @property
    def mean(self) -> float:
        return float(self.mass @ self.grid)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.mass @ (self.grid - self.mean) ** 2))

    @property
    def interval(self) -> tuple[float, float]:
        tops = self.grid + (self.grid[1] - self.grid[0]) / 2
        low, high = np.interp([0.025, 0.975], self.mass.cumsum(), tops)
        return float(low), float(high)


@dataclass(frozen=True, eq=False)
class Anchors:
    """Named cases in logits, and the share of their raters' answers that were lapses."""

    names: tuple[str, ...]
    population: Population
    lapse: float

    def locate(self, answers: Iterable[Answer]) -> Belief:
        """The posterior of a new case, with each anchor's own severity integrated out."""
        tally: dict[int, Floats] = {}
        for anchor, score, times in answers:
            tally[anchor] = tally.get(anchor, 0) + times * np.array([score, 1 - score])
        log_mass = sum((self._evidence(a, *wins) for a, wins in tally.items()), self._log_prior)
        mass = np.exp(log_mass - log_mass.max())
        return Belief(self._grid, mass / mass.sum())

    def fit_chance(self, answers: Sequence[Answer], severity: float) -> float:
        """The chance of so many upsets, or more, for a case of this severity."""
        if not answers:
            return 1.0
        anchor, score, times = np.reshape(answers, (-1, 3)).T
        wins = self._win_chance(anchor.astype(np.int64), np.array([severity]))
        counts = times[:, None] * np.column_stack([score, 1 - score])
        return surprise_tail(np.hstack([wins, 1 - wins]), counts, np.zeros(len(wins), np.int64))[0]

    def choose_opponent(self, belief: Belief, among: Indices) -> int:
        """The anchor whose answer is expected to shrink the new case's variance the most."""
        severity, sd = self.population.severity[among], self.population.sd[among]
        # Near the likely severity and well measured; the exact sum is for these few alone.
        promise = ((severity - belief.mean) / (1 + belief.sd)) ** 2 + sd**2
        candidates = among[np.argsort(promise, kind="stable")[:_CANDIDATES]]
        likely = belief.mass > 1e-6
        grid, mass = belief.grid[likely], belief.mass[likely]
        wins = self._win_chance(candidates, grid)
        chance, shift = wins @ mass, wins @ (mass * (grid - belief.mean))
        return int(candidates[np.argmax(shift**2 / (chance * (1 - chance)))])

    @cached_property
    def _grid(self) -> Floats:
        severity, margin = self.population.severity, 5 * self.population.spread
        return np.linspace(severity.min() - margin, severity.max() + margin, 601)

    @cached_property
    def _log_prior(self) -> Floats:
        return np.log(self.population.prior(self._grid) + 1e-300)

    def _win_chance(self, anchors: Indices, grid: Floats) -> Floats:
        """(anchor, cell): the chance that a case in the cell is chosen over the anchor."""
        lead = grid - self.population.severity[anchors, None]
        variance = np.repeat(self.population.sd[anchors] ** 2, len(grid))
        return choice_probability(lead.ravel(), variance, self.lapse).reshape(lead.shape)

    def _evidence(self, anchor: int, wins: float, losses: float) -> Floats:
        if {wins, losses} == {0, 1}:
            chance = self._win_chance(np.array([anchor]), self._grid)[0]
            return np.log(chance if wins else 1 - chance)
        # Several answers against one anchor share its error, so they are integrated together.
        truth = self.population.severity[anchor] + self.population.sd[anchor] * _NODES
        chance = self.lapse / 2 + (1 - self.lapse) * expit(self._grid[:, None] - truth)
        return logsumexp(wins * np.log(chance) + losses * np.log1p(-chance) - _NODES**2 / 2, axis=1)
