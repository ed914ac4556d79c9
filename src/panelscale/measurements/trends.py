"""Does a rater's bias, or the size of the errors, change with the size of what is measured?"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from panelscale.data import Floats, Indices
from panelscale.measurements.sampling import margin, sampling_error


def slope_of(y: Floats, x: Floats, patient: Indices) -> tuple[float, float, float]:
    """By least squares, with the half-width of its interval and its p, whatever y's spread."""
    x, y = x - x.mean(), y - y.mean()
    if not (x @ x > 0 and len(x) > 3):
        return np.nan, np.nan, np.nan
    slope, leverage = x @ y / (x @ x), 1 / len(x) + x * x / (x @ x)
    influence = x * (y - slope * x) / (1 - leverage).clip(1e-9) / (x @ x)
    error, freedom = sampling_error(influence, patient)
    p = 2 * stdtr(freedom, -abs(slope) / error) if error else float(slope == 0)
    return slope, margin(influence, patient), p


class Spread(NamedTuple):
    """The SD of a case's values, in the smallest and the largest third of the cases."""

    small: float = np.nan
    large: float = np.nan
    # Of a trend in the ranks of the cases' SDs with the ranks of their sizes.
    p: float = np.nan

    @property
    def uneven(self) -> bool:
        """Beyond chance, and by enough to matter."""
        return self.p < 0.01 and max(self.small, self.large) > 1.4 * min(self.small, self.large)


def spread_by_size(case: Indices, adjusted: Floats, patient: Indices) -> Spread:
    """`adjusted` are the values less their raters' biases."""
    cases = pd.Series(adjusted).groupby(case).agg(["mean", "var"]).dropna().sort_values("mean")
    if (third := len(cases) // 3) < 3:
        return Spread()
    size, variance = cases.rank().to_numpy().T
    small, large = (part["var"].mean() ** 0.5 for part in (cases[:third], cases[-third:]))
    return Spread(small, large, slope_of(variance, size, patient[cases.index])[2])
