"""Where the variation in the measurements comes from, and the error of measurement."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtri

from panelscale.agreement.estimate import TAIL
from panelscale.data import Floats
from panelscale.measurements.cells import Cells
from panelscale.measurements.reml import Solution, Strata, fit_reml
from panelscale.measurements.sampling import effective_freedom

SOURCES = ("case", "rater", "interaction", "error")
# Two measurements of an unchanged case differ by less than this many SEMs, 95% of the time.
DETECTABLE = 1.96 * 2**0.5
_PIVOTS = 4096


@dataclass(frozen=True, eq=False)
class Components:
    cells: Cells

    @cached_property
    def solution(self) -> Solution:
        return fit_reml(self.cells)

    @cached_property
    def strata(self) -> Strata:
        return Strata.of(self.cells)

    @cached_property
    def freedom(self) -> Floats:
        """Of the four mean squares, allowing for patients and for errors that are not normal."""
        cells, (variances, mean, bias) = self.cells, self.solution
        given, freedom = np.bincount(cells.case), self.strata.freedom.copy()
        adjusted = cells.mean - bias[cells.rater] - mean
        level = cells.by_case(adjusted) / given
        noise = variances[2] + variances[3] / cells.count
        left = (adjusted - level[cells.case]) ** 2
        contributions = {
            0: (level**2, variances[0] + cells.by_case(noise) / given**2),
            2: (cells.by_case(left), cells.by_case(noise) * (1 - 1 / given)),
            3: (cells.by_case(cells.squares), cells.by_case(cells.count - 1)),
        }
        for source, (squares, shares) in contributions.items():
            if freedom[source] and shares.any():
                freedom[source] = effective_freedom(squares, shares, cells.patient, freedom[source])
        return freedom

    @cached_property
    def pivots(self) -> Floats:
        """The variances as (source, draw): first the estimates, and then generalised pivots
        (Weerahandi 1993). The quantiles of any function of those are its interval."""
        known = self.freedom > 0
        expected, freedom = self.strata.expected[known][:, known], self.freedom[known, None]
        squares = expected @ self.solution.variances[known, None]
        drawn = squares * freedom / chdtri(freedom, _lattice()[known])
        pivots = np.zeros((len(SOURCES), 1 + _PIVOTS))
        pivots[known, 1:] = np.linalg.solve(expected, drawn)
        pivots[:, 0] = self.solution.variances
        return pivots

    @cached_property
    def table(self) -> pd.DataFrame:
        """By measure: value, low and high. Those that the design cannot show are missing."""
        case, rater, interaction, error = self.pivots
        _, crossed, shared, repeated = np.where(self.strata.freedom > 0, 1.0, np.nan)
        within = np.sqrt(error) * repeated
        between = np.sqrt((rater + interaction + error).clip(0)) * shared
        measures = {
            "variance_case": case,
            "variance_rater": rater * crossed,
            "variance_interaction": interaction * shared * repeated,
            # Without repeats, the interaction is all that can be called error.
            "variance_error": error if self.cells.repeats else interaction,
            "sem_within": within,
            "sem_between": between,
            "sdc_within": DETECTABLE * within,
            "sdc_between": DETECTABLE * between,
        }
        rows = [summarise(pivots) for pivots in measures.values()]
        return pd.DataFrame(rows, pd.Index([*measures], name="measure"), ["value", "low", "high"])

    @property
    def repeatability(self) -> tuple[float, float, float]:
        """The correlation of two readings by one rater, with the raters' habits taken out."""
        case, _, interaction, error = self.pivots
        lasting = (case + interaction).clip(0)
        with np.errstate(invalid="ignore"):
            return summarise(lasting / (lasting + error))


def summarise(pivots: Floats) -> tuple[float, float, float]:
    low, high = np.quantile(pivots[1:], [TAIL, 1 - TAIL]).clip(0)
    return pivots[0], min(low, pivots[0]), max(high, pivots[0])


@cache
def _lattice() -> Floats:
    """Points spread evenly over the unit cube, so that the intervals need no seed."""
    steps = np.outer([1, 1487, 3425, 1647], np.arange(_PIVOTS)) % _PIVOTS
    return (steps + 0.5) / _PIVOTS
