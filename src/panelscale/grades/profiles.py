"""Each rater's behaviour along the severity scale, as labelled tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from panelscale.data import Floats, Indices, Scale
from panelscale.families import ordinal
from panelscale.fits.draws import affordable, thin
from panelscale.grades import curves
from panelscale.grades.panel import Panel

BANDS = (50, 75, 95)
_CONSISTENCY_DRAWS = 250
_AMBIGUITY_COST = 5


def scores(scale: Scale) -> Indices:
    """The number that each grade counts as: itself on a scale like 0 to 4, else 1, 2, 3…"""
    first = int(scale.labels[0]) if scale.labels[0].removeprefix("-").isdecimal() else 1
    numbers = first + np.arange(len(scale))
    return numbers if scale.labels == tuple(map(str, numbers)) else numbers - first + 1


@dataclass(frozen=True, eq=False, repr=False)
class Profiles:
    """Tables indexed by severity: at the values given as `at`, or else along `grid`."""

    panel: Panel
    # (draw, rater)
    repeat_correlation: Floats
    counts: Indices
    grid: Floats

    def tracelines(self, rater: object = None, at: ArrayLike | None = None) -> pd.DataFrame:
        """The chance of each grade from one rater; or from the panel, weighted by their counts."""
        if rater is None:
            lines = np.average(self._lines(at), axis=0, weights=self.counts)
        elif at is None:
            lines = self._lines_on_grid[self.panel.index(rater)]
        else:
            lines = self.panel.only(rater).mean_tracelines(self._points(at))[0]
        return self._frame(lines, at, self.panel.scale.labels)

    def expected_scores(self, at: ArrayLike | None = None) -> pd.DataFrame:
        """Each rater's mean grade."""
        return self._frame((self._lines(at) @ scores(self.panel.scale)).T, at, self.panel.raters)

    def consistency(self, rater: object, at: ArrayLike | None = None) -> pd.DataFrame:
        """The chance that a rater gives one grade twice, with its 95% interval.

        `paper` is the sum of the squared mean tracelines, as in Baldwin et al. (2009).
        """
        correlation = thin(
            self.repeat_correlation[:, [self.panel.index(rater)]], _CONSISTENCY_DRAWS
        )
        own = self.panel.only(rater).thinned(_CONSISTENCY_DRAWS)
        same = own.consistency(correlation, self._points(at))[:, 0]
        paper = (self.tracelines(rater, at) ** 2).sum(axis=1)
        columns = [same.mean(axis=0), *np.quantile(same, [0.025, 0.975], axis=0), paper]
        return self._frame(np.transpose(columns), at, ("consistency", "low", "high", "paper"))

    def difference(
        self, first: object, second: object, at: ArrayLike | None = None
    ) -> pd.DataFrame:
        """The first rater's mean grade minus the second's, with 50, 75 and 95% bands."""
        one, other = (
            curves.mean_and_sd(self.panel.only(rater).tracelines(self._points(at))[:, 0])[0]
            for rater in (first, second)
        )
        levels = {
            f"{end}_{band}": 0.5 + sign * band / 200
            for band in BANDS
            for end, sign in (("low", -1), ("high", 1))
        }
        bands = np.quantile(one - other, list(levels.values()), axis=0)
        columns = [(one - other).mean(axis=0), *bands]
        return self._frame(np.transpose(columns), at, ("difference", *levels))

    def latent_response(self, rater: object, severity: float) -> tuple[float, Floats, Floats]:
        """At a rater's central values: the SD of what they see, their thresholds, and the chance
        of each grade for a case of this severity and of usual ambiguity."""
        own = self.panel.only(rater).typical()
        slope, threshold = own.slope[0, 0], own.threshold[0, 0]
        return float(1 / slope), threshold, ordinal.probabilities(slope * (threshold - severity))

    @cached_property
    def _lines_on_grid(self) -> Floats:
        return self._lines(self.grid)

    def _lines(self, at: ArrayLike | None) -> Floats:
        if at is None:
            return self._lines_on_grid
        points = self._points(at)
        cost = self.panel.threshold[0].size * len(points) * _AMBIGUITY_COST**self.panel.robust
        return self.panel.thinned(affordable(cost)).mean_tracelines(points)

    def _points(self, at: ArrayLike | None) -> Floats:
        return self.grid if at is None else np.atleast_1d(np.asarray(at, np.float64))

    def _frame(self, values: Floats, at: ArrayLike | None, names: tuple[str, ...]) -> pd.DataFrame:
        return pd.DataFrame(values, pd.Index(self._points(at), name="severity"), list(names))
