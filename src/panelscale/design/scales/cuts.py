"""The best cuts of a distribution of severities, and how well raters would use them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import ndtr

from panelscale.data import Floats
from panelscale.families import ordinal
from panelscale.families.choice import Choice
from panelscale.numerics.normal import LOGISTIC_SD

_CELLS = 240
_MOST_CASES = 2000


@dataclass(frozen=True, eq=False)
class Continuum:
    """The share of true severities in each narrow cell, and how raters choose between two:
    P(a over b) = lapse / 2 + (1 − lapse) σ(sharpness (a − b))."""

    edges: Floats
    mass: Floats
    sharpness: float
    lapse: float

    @classmethod
    def of(cls, severity: Floats, sd: Floats, sharpness: float, lapse: float) -> Self:
        """The mean of the cases' posteriors, which is wider than their estimates alone."""
        count = len(severity)
        sample = np.argsort(severity)[
            np.linspace(0, count - 1, min(count, _MOST_CASES)).astype(int)
        ]
        edges = np.linspace((severity - 3.5 * sd).min(), (severity + 3.5 * sd).max(), _CELLS + 1)
        below = ndtr((edges[:, None] - severity[sample]) / sd[sample]).mean(axis=1)
        mass = np.diff(below) + 1e-9  # so that no run of cells is empty
        return cls(edges, mass / mass.sum(), sharpness, lapse)

    @cached_property
    def middles(self) -> Floats:
        return (self.edges[:-1] + self.edges[1:]) / 2

    def best_cuts(self, most: int) -> dict[int, Floats]:
        """For 2 to `most` grades, the cuts that leave the least variance within grades.

        Exact, by dynamic programming over where the last grade starts.
        """
        share, moment = (np.append(0, np.cumsum(self.mass * self.middles**p)) for p in (0, 1))
        start, stop = np.triu_indices(len(share), 1)
        gain = np.full((len(share), len(share)), -np.inf)
        gain[start, stop] = (moment[stop] - moment[start]) ** 2 / (share[stop] - share[start])
        best, paths, cuts = gain[0], np.empty((len(share), 0), int), {}
        for grades in range(2, most + 1):
            totals = best[:, None] + gain
            last = totals.argmax(axis=0)
            best, paths = totals.max(axis=0), np.column_stack([paths[last], last])
            cuts[grades] = self.edges[paths[-1]]
        return cuts

    def split(self, cuts: Floats) -> Floats:
        """(grade, cell): the mass of each cell, under the grade that it falls in."""
        return self.mass * (
            np.searchsorted(cuts, self.middles) == np.arange(len(cuts) + 1)[:, None]
        )

    def centres(self, cuts: Floats) -> Floats:
        parts = self.split(cuts)
        return parts @ self.middles / parts.sum(axis=1)

    def information(self, cuts: Floats) -> float:
        """The share of the variance of severity that the grades keep."""
        mean = self.mass @ self.middles
        between = self.split(cuts).sum(axis=1) @ (self.centres(cuts) - mean) ** 2
        return float(between / (self.mass @ (self.middles - mean) ** 2))

    def told_apart(self, cuts: Floats) -> Floats:
        """At each cut, the chance that a rater rightly orders a case from each side's grade."""
        parts = self.split(cuts)
        parts /= parts.sum(axis=1, keepdims=True)
        return np.array([upper @ self._chosen @ lower for lower, upper in pairwise(parts)])

    def agreement(self, cuts: Floats) -> float:
        """The chance that two raters who share these cuts give a case the same grade."""
        noise = LOGISTIC_SD / self.sharpness / np.sqrt(2)  # a comparison holds two such errors
        given = ordinal.probabilities((cuts - self.middles[:, None]) / noise, self.lapse)
        return float(self.mass @ (given**2).sum(axis=1))

    @cached_property
    def _chosen(self) -> Floats:
        lead = self.middles[:, None] - self.middles
        return Choice(self.lapse).expected_score(self.sharpness * lead)
