"""Calibrated raters: all that is needed to put a new case on their scale."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

from numpy.typing import NDArray

from panelscale.data import Flags, Floats, Scale
from panelscale.errors import InputError, list_some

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

    def select(self, keep: Flags) -> Self:
        """Only the raters marked in `keep`."""
        raters = tuple(compress(self.raters, keep))
        return replace(
            self, raters=raters, slope=self.slope[:, keep], threshold=self.threshold[:, keep]
        )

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
