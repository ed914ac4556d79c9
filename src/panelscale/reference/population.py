"""The cases behind a saved scale, among which a new case takes its place."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from panelscale.data import Floats

# The share of new cases that are expected to be unlike any of these.
_STRANGERS = 0.05


@dataclass(frozen=True, eq=False)
class Population:
    """The posterior mean and SD of each case's severity."""

    severity: Floats
    sd: Floats

    @cached_property
    def spread(self) -> float:
        """The SD of the true severities."""
        return float(np.sqrt(self.severity.var() + np.mean(self.sd**2)))

    def percentile(self, severity: float, sd: float = 0.0) -> float:
        """How many in 100 of these cases are expected to be milder than such a one."""
        return 100 * float(ndtr((severity - self.severity) / np.hypot(self.sd, sd)).mean())

    def percentile_range(self, low: float, high: float) -> tuple[float, float]:
        """For an interval of severities, rounded outwards to whole cases."""
        step = 100 / len(self.severity)
        least, most = self.percentile(low) / step, self.percentile(high) / step
        return step * math.floor(least), min(100.0, step * math.ceil(most))

    def prior(self, grid: Floats) -> Floats:
        """A new case's density: these cases' posteriors, smoothed, with room beyond the ends."""
        count = len(self.severity)
        sample = np.argsort(self.severity)[np.linspace(0, count - 1, min(count, 500)).astype(int)]
        widths = np.hypot(self.sd[sample], self.spread * count**-0.2)
        alike = _normal(grid[:, None], self.severity[sample], widths).mean(axis=1)
        unlike = _normal(grid, self.severity.mean(), 2.5 * self.spread)
        return (1 - _STRANGERS) * alike + _STRANGERS * unlike


def _normal(at: Floats, mean: Floats | float, sd: Floats | float) -> Floats:
    return np.exp(-(((at - mean) / sd) ** 2) / 2) / sd
