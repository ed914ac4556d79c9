"""What a study should achieve, and how near simulated studies come to it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from panelscale.data import Floats

_Z = 1.96


@dataclass(frozen=True)
class Precision:
    """The greatest mean width of a 95% interval."""

    wanted: float
    name = "interval"
    # The widths vary little, so fewer studies tell their mean.
    simulations = 400

    def outcomes(self, limits: Floats) -> Floats:
        # A study without an interval has learnt nothing.
        return np.nan_to_num(limits[:, 1] - limits[:, 0], nan=1.0)

    def shortfall(self, reached: float) -> float:
        """About how many times the effort is needed."""
        return (reached / self.wanted) ** 2

    def __str__(self) -> str:
        return f"a 95% interval {self.wanted:g} wide"


@dataclass(frozen=True)
class Power:
    """The least chance of finding the `difference`, or of ruling out a loss of the `margin`."""

    wanted: float
    difference: float
    margin: float | None
    name = "power"
    simulations = 1000

    def outcomes(self, limits: Floats) -> Floats:
        if self.margin is not None:
            return (limits[:, 0] > -self.margin).astype(np.float64)
        return (limits[:, 0] > 0 if self.difference > 0 else limits[:, 1] < 0).astype(np.float64)

    def shortfall(self, reached: float) -> float:
        found = _Z + ndtri(np.clip(reached, 0.05, 0.9999))
        return float((_Z + ndtri(self.wanted)) / found) ** 2

    def __str__(self) -> str:
        return f"{self.wanted:.0%} power {self.aim}"

    @property
    def aim(self) -> str:
        if self.margin is None:
            return f"to find a difference of {abs(self.difference):g}"
        return f"to show non-inferiority with a margin of {self.margin:g}"


Goal = Precision | Power
