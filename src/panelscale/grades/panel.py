"""Calibrated raters: all that is needed to say how they would grade a new case."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np

from panelscale.data import Flags, Floats, Scale
from panelscale.errors import InputError, list_some
from panelscale.families import ordinal
from panelscale.fits.draws import thin
from panelscale.grades import curves

_BY_DRAW = ("slope", "threshold", "cutpoints", "ambiguity_sd", "slip")
# Gauss–Hermite, for the mean of a smooth function of log s.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True, eq=False)
class Panel:
    """Matching draws of `slope` (draw, rater), `threshold` (draw, rater, R − 1), the `cutpoints`
    (draw, R − 1) that turn a severity into the panel's grade, and the robust model's σ_s and λ."""

    scale: Scale
    raters: tuple[str, ...]
    slope: Floats
    threshold: Floats
    cutpoints: Floats
    ambiguity_sd: Floats = field(default_factory=lambda: np.zeros(1))
    slip: Floats = field(default_factory=lambda: np.zeros(1))
    # By rater, a number that those who count as one have in common. Empty if all are independent.
    witness: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for name in "ambiguity_sd", "slip":
            object.__setattr__(self, name, np.broadcast_to(getattr(self, name), len(self.slope)))
        object.__setattr__(self, "witness", self.witness or tuple(range(len(self.raters))))

    @property
    def robust(self) -> bool:
        return bool(self.ambiguity_sd.any())

    def select(self, keep: Flags) -> Self:
        """Only the raters marked in `keep`."""
        return replace(
            self,
            raters=tuple(compress(self.raters, keep)),
            witness=tuple(compress(self.witness, keep)),
            slope=self.slope[:, keep],
            threshold=self.threshold[:, keep],
        )

    def only(self, rater: object) -> Self:
        return self.select(np.arange(len(self.raters)) == self.index(rater))

    def independent(self) -> Self:
        """With one of each set of raters who count as one."""
        first = np.unique(self.witness, return_index=True)[1]
        return self.select(np.isin(np.arange(len(self.raters)), first))

    def thinned(self, most: int) -> Self:
        return self._each(lambda draws: thin(draws, most))

    def typical(self) -> Self:
        """One draw, of the medians."""
        return self._each(lambda draws: np.median(draws, axis=0, keepdims=True))

    def index(self, rater: object) -> int:
        """The place of a rater, given by name, counted from 0."""
        if str(rater) not in self.raters:
            raise InputError(f"'{rater}' is not one of the raters: {list_some(self.raters, 20)}.")
        return self.raters.index(str(rater))

    def over_ambiguity(self, of_slope: Callable[[Floats], Floats]) -> Floats:
        """The mean, over cases of every ambiguity s, of a function of the slopes a / s."""
        if not self.robust:
            return of_slope(self.slope)
        slopes = self.slope * np.exp(_NODES[:, None, None] * self.ambiguity_sd[:, None])
        weights = _WEIGHTS / _WEIGHTS.sum()
        return np.tensordot(weights, [of_slope(slope) for slope in slopes], 1)

    def tracelines(self, severity: Floats) -> Floats:
        """The chance of each grade for a case of each severity: (draw, rater, severity, R)."""
        return self.over_ambiguity(
            lambda slope: ordinal.probabilities(
                curves.latent_bounds(slope, self.threshold, severity), self.slip[:, None, None]
            )
        )

    def mean_tracelines(self, severity: Floats) -> Floats:
        """Their posterior mean: (rater, severity, R)."""
        return np.vstack([self.only(j).tracelines(severity).mean(axis=0) for j in self.raters])

    def shares(self) -> Floats:
        """The chance of each grade for a case drawn at random: (draw, rater, R)."""
        return self.over_ambiguity(
            lambda slope: ordinal.probabilities(
                curves.marginal_bounds(slope, self.threshold), self.slip[:, None]
            )
        )

    def consistency(self, correlation: Floats, severity: Floats | None = None) -> Floats:
        """The chance of giving one grade twice, with errors of this `correlation` (draw, rater).

        It is (draw, rater, severity); or (draw, rater), for a case drawn at random.
        """

        def without_slips(slope: Floats) -> Floats:
            if severity is None:
                return curves.overall_consistency(slope, self.threshold, correlation)
            bounds = curves.latent_bounds(slope, self.threshold, severity)
            return curves.same_grade_twice(bounds, correlation[..., None])

        same, neither_slips = self.over_ambiguity(without_slips).T, (1 - self.slip) ** 2
        return (neither_slips * same + (1 - neither_slips) / len(self.scale)).T

    def _each(self, change: Callable[[Floats], Floats]) -> Self:
        changed: dict = {name: change(getattr(self, name)) for name in _BY_DRAW}
        return replace(self, **changed)
