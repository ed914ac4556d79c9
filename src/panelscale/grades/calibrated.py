"""Calibrated raters: all that is needed to put a new case on their scale."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from panelscale.data import Floats, Grades, Scale
from panelscale.errors import InputError, list_some
from panelscale.grades.cutpoints import weighted_cutpoints

MOST_DRAWS = 1000
_MOST_VALUES = 3_000_000


def thin(draws: NDArray[Any], most: int) -> NDArray[Any]:
    """At most `most` evenly spaced draws. Arrays of one length keep the same ones."""
    return draws[:: -(-len(draws) // most)]


def affordable(values_per_draw: int) -> int:
    """How many draws to summarise: all for a small study, at least 100 for the largest."""
    return max(100, _MOST_VALUES // values_per_draw)


def pool_chains(draws: Floats) -> Floats:
    """From (chain, draw, ...) to (draw, ...)."""
    return draws.reshape(-1, *draws.shape[2:])


@dataclass(frozen=True, eq=False)
class Panel:
    """Matching draws of `slope` (draw, rater), `threshold` (draw, rater, R - 1) and the
    `cutpoints` (draw, R - 1) that turn a severity into the panel's grade."""

    scale: Scale
    raters: tuple[str, ...]
    slope: Floats
    threshold: Floats
    cutpoints: Floats

    @classmethod
    def from_draws(cls, grades: Grades, draws: Mapping[str, Floats]) -> Self:
        """From a sampler's draws by chain, thinned to at most `MOST_DRAWS`."""
        slope = thin(pool_chains(draws["slope"]), MOST_DRAWS)
        threshold = thin(pool_chains(draws["threshold"]), MOST_DRAWS)
        counts = np.bincount(grades.rater, minlength=len(grades.raters))
        cutpoints = weighted_cutpoints(slope, threshold, counts)
        return cls(grades.scale, grades.raters, slope, threshold, cutpoints)

    def thinned(self, most: int) -> Self:
        return replace(
            self,
            slope=thin(self.slope, most),
            threshold=thin(self.threshold, most),
            cutpoints=thin(self.cutpoints, most),
        )

    def index(self, rater: object) -> int:
        """The place of a rater, given by name, counted from 0."""
        if str(rater) not in self.raters:
            raise InputError(f"'{rater}' is not one of the raters: {list_some(self.raters, 20)}.")
        return self.raters.index(str(rater))

    def of(self, rater: object) -> tuple[Floats, Floats]:
        """One rater's draws of slope and thresholds."""
        place = self.index(rater)
        return self.slope[:, place], self.threshold[:, place]
