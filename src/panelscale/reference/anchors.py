"""Placing a case by comparing it with cases of known severity. See docs/methods/scales.md."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from panelscale.data import Floats, Indices
from panelscale.families.choice import Choice
from panelscale.numerics.surprise import surprise_tail
from panelscale.reference.population import Population

_CANDIDATES = 40


class Answer(NamedTuple):
    """`score` is 1 if the new case was chosen over the anchor, 0 if not and 0.5 for a tie.

    `side` is 1 if the new case stood on the left, −1 on the right, and 0 if that is not known.
    """

    anchor: int
    score: float
    times: float = 1.0
    side: int = 0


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
    """Named cases in logits, and how their raters chose: with what habit of choosing the left,
    and with quirks of what SD for a pair. Each row of `shared` is an error that the anchors make
    together, at one SD. Format 1 holds neither that nor the fit's `reliability`."""

    names: tuple[str, ...]
    population: Population
    choice: Choice
    side: float = 0.0
    quirk_sd: float = 0.0
    reliability: float | None = None
    shared: Floats | None = None

    def without_ties(self) -> Self:
        """For a rater who has to choose."""
        return replace(self, choice=Choice(self.choice.lapse))

    def locate(self, answers: Iterable[Answer]) -> Belief:
        """The posterior of a new case, with each anchor's own severity integrated out."""
        by_anchor: dict[int, list[Answer]] = {}
        for answer in answers:
            by_anchor.setdefault(answer.anchor, []).append(answer)
        log_mass = sum(map(self._evidence, by_anchor.values()), self._log_prior)
        mass = np.exp(log_mass - log_mass.max())
        belief = Belief(self._grid, mass / mass.sum())
        sd = self._shared_error(by_anchor, belief)
        return Belief(self._grid, self._blur(belief.mass, sd)) if sd > 1e-6 else belief

    def fit_chance(self, answers: Sequence[Answer], severity: float) -> float:
        """The chance of so many upsets, or more, for a case of this severity."""
        if not answers:
            return 1.0
        anchor, score, times, side = np.transpose(answers)
        place = anchor.astype(np.int64)
        lead = severity - self.population.severity[place] + side * self.side
        chances = self.choice.probabilities(lead, self._variance[place]).T
        counts = times[:, None] * (2 * score[:, None] == np.arange(3))
        if not self.choice.threshold:
            chances, counts = chances[:, ::2], counts[:, ::2] + counts[:, [1]] / 2
        return surprise_tail(chances, counts, np.zeros(len(place), np.int64))[0]

    def choose_opponent(self, belief: Belief, among: Indices) -> int:
        """The anchor whose answer is expected to shrink the new case's variance the most."""
        severity, sd = self.population.severity[among], self.population.sd[among]
        # Near the likely severity and well measured; the exact sum is for these few alone.
        promise = ((severity - belief.mean) / (1 + belief.sd)) ** 2 + sd**2
        candidates = among[np.argsort(promise, kind="stable")[:_CANDIDATES]]
        likely = belief.mass > 1e-6
        grid, mass = belief.grid[likely], belief.mass[likely]
        lead = grid - self.population.severity[candidates, None]
        answers = self.choice.probabilities(lead, self._variance[candidates, None])
        chance, shift = answers @ mass, answers @ (mass * (grid - belief.mean))
        return int(candidates[np.argmax((shift**2 / chance.clip(1e-12)).sum(axis=0))])

    @cached_property
    def _grid(self) -> Floats:
        severity, margin = self.population.severity, 5 * self.population.spread
        return np.linspace(severity.min() - margin, severity.max() + margin, 601)

    @cached_property
    def _log_prior(self) -> Floats:
        return np.log(self.population.prior(self._grid) + 1e-300)

    @cached_property
    def _variance(self) -> Floats:
        return self.population.sd**2 + self.quirk_sd**2

    def _evidence(self, answers: Sequence[Answer]) -> Floats:
        """The log likelihood of the answers against one anchor, on the grid."""
        anchor = answers[0].anchor
        lead = self._grid - self.population.severity[anchor]
        exact = np.sum(
            [a.times * self.choice.log_prob(a.score, lead + a.side * self.side) for a in answers], 0
        )
        # The answers share the anchor's error.
        blurred = self._blur(np.exp(exact - exact.max()), self._variance[anchor] ** 0.5)
        return np.log(blurred + 1e-300)

    def _shared_error(self, by_anchor: Mapping[int, Sequence[Answer]], belief: Belief) -> float:
        """The SD that the anchors' errors add by going together, so that they do not cancel."""
        if self.shared is None or not by_anchor:
            return 0.0
        anchors, times = [*by_anchor], [sum(a.times for a in own) for own in by_anchor.values()]
        lead, variance = belief.mean - self.population.severity[anchors], self._variance[anchors]
        information = times * self.choice.information(lead, variance + belief.sd**2)
        information /= 1 + information * variance
        weight = information / (information.sum() + self.population.spread**-2)
        pulls = weight * self.shared[:, anchors]
        return max(np.square(pulls.sum(axis=1)).sum() - np.square(pulls).sum(), 0.0) ** 0.5

    def _blur(self, values: Floats, sd: float) -> Floats:
        step = self._grid[1] - self._grid[0]
        return gaussian_filter1d(values, sd / step, mode="reflect", truncate=5)
