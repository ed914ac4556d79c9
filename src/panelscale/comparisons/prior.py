"""The prior of `bayes`: θ ~ skew normal(mean 0, SD s, slant α), and the priors of s, α and λ.

s ~ Rayleigh(3), α ~ N(0, 3), λ ~ Beta(1.5, 20).
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_ndtr

from panelscale.data import Floats
from panelscale.numerics.jit import kernel
from panelscale.numerics.normal import PDF_AT_ZERO, mills_fraction, normal_cdf

SPREAD_SCALE, SLANT_SD, LAPSE_SHAPES = 3.0, 3.0, (1.5, 20.0)

# A skew normal's skewness is (4 − π)/2 · offset³, its offset being (mean − location) / SD.
_LARGEST_OFFSET = math.sqrt(2 / (math.pi - 2))
# The prior of the second coordinate has a spike at 0. This normal stands in while searching.
_SKEW_SD = 0.75

LOWEST, HIGHEST = np.array([-8.0, -3.5, 0.02]), np.array([4.0, 3.5, 0.98])
LONGEST_STEP = np.array([0.5, 0.5, 0.08])


@dataclass(frozen=True)
class Hyperparameters:
    """s, α and λ, in coordinates where their posterior is close to normal.

    Those are log s, atanh(skewness / its upper limit) and λ^⅓.
    """

    log_spread: float
    skew: float
    lapse_root: float

    @classmethod
    def at(cls, coordinates: Floats) -> Self:
        return cls(*np.minimum(np.maximum(coordinates, LOWEST), HIGHEST).tolist())

    @property
    def coordinates(self) -> Floats:
        return np.array([self.log_spread, self.skew, self.lapse_root])

    @property
    def spread(self) -> float:
        return math.exp(self.log_spread)

    @property
    def slant(self) -> float:
        return _slant(self.skew)

    @property
    def lapse(self) -> float:
        return self.lapse_root**3

    @property
    def values(self) -> Floats:
        return np.array([self.spread, self.slant, self.lapse])

    def log_density(self) -> float:
        """The log prior of the coordinates, less a constant, with the spike averaged out."""
        a, b = LAPSE_SHAPES
        below, above = (math.erf(_slant(self.skew + h) / SLANT_SD / 2**0.5) for h in (-0.4, 0.4))
        of_spread = 2 * self.log_spread - (self.spread / SPREAD_SCALE) ** 2 / 2
        of_lapse = (3 * a - 1) * math.log(self.lapse_root) + (b - 1) * math.log1p(-self.lapse)
        return of_spread + math.log(max(above - below, 1e-300)) + of_lapse

    def slope_and_curvature(self) -> tuple[Floats, Floats]:
        """The log prior's first derivatives, and its second ones negated."""
        a, b = LAPSE_SHAPES
        x, size = self.lapse_root, (self.spread / SPREAD_SCALE) ** 2
        fall = 3 * x * x / (1 - self.lapse)
        slope = 2 - size, -self.skew / _SKEW_SD**2, (3 * a - 1) / x - (b - 1) * fall
        curvature = 2 * size, _SKEW_SD**-2, (3 * a - 1) / x**2 + (b - 1) * fall * (2 / x + fall)
        return np.array(slope), np.array(curvature)

    def log_prior(self, severity: Floats) -> Floats:
        """The log density of severities, less a constant."""
        offset = _offset(self.skew)
        z = (severity / self.spread + offset) / math.sqrt(1 + offset**2)
        return log_ndtr(self.slant * z) - z * z / 2

    def tilt(self, precision: Floats, pull: Floats) -> Floats:
        """Each case under the prior times exp(pull·θ − precision·θ²/2).

        The rows are the mean, the variance, the log normaliser, and that last one's derivatives
        in the first two coordinates.
        """
        return _tilt(precision, pull, self.spread, _offset(self.skew), self.slant)


def _offset(skew: float) -> float:
    # The slant's derivative is infinite at exactly 0.
    return _LARGEST_OFFSET * math.cbrt(math.copysign(max(abs(math.tanh(skew)), 1e-4), skew))


def _slant(skew: float) -> float:
    offset = _offset(skew)
    return offset / math.sqrt(2 / math.pi * (1 - (offset / _LARGEST_OFFSET) ** 2))


@kernel
def _tilt(precision: Floats, pull: Floats, spread: float, offset: float, slant: float) -> Floats:
    """With θ = location + scale·z, the product is a normal in z times Φ(slant·z)."""
    location, scale = -spread * offset, spread * math.sqrt(1 + offset**2)
    share = offset / _LARGEST_OFFSET
    offset_by_skew = _LARGEST_OFFSET * (1 - share**6) / (3 * share**2)
    slant_by_offset = slant / (offset * (1 - share**2))
    result = np.empty((5, len(pull)))
    for case in range(len(pull)):
        p, h = precision[case], pull[case]
        width = 1 / (1 + p * scale**2)
        middle = width * scale * (h - p * location)
        flatten = 1 / math.sqrt(1 + slant**2 * width)
        edge = slant * flatten * middle
        top, bottom = mills_fraction(abs(edge))
        # Φ(edge) = mass·exp(−exponent), which stays finite far into the lower tail.
        mass = PDF_AT_ZERO * top / bottom if edge < 0 else normal_cdf(edge)
        exponent = edge**2 / 2 if edge < 0 else 0.0
        hazard = PDF_AT_ZERO * math.exp(exponent - edge**2 / 2) / mass
        reach = width * slant * flatten
        mean = location + scale * (middle + reach * hazard)
        variance = scale**2 * (width - reach**2 * hazard * (edge + hazard))
        gaussian = location * (h - p * location / 2) + middle**2 / (2 * width)

        by_location = h - p * mean
        by_log_spread = by_location * mean - p * variance
        by_log_scale = by_log_spread - by_location * location
        by_slant = hazard * middle * flatten**3
        by_offset = by_log_scale * offset / (1 + offset**2) - by_location * spread
        result[0, case], result[1, case] = mean, variance
        result[2, case] = gaussian + math.log(2 * mass * math.sqrt(width)) - exponent
        result[3, case] = by_log_spread
        result[4, case] = (by_offset + by_slant * slant_by_offset) * offset_by_skew
    return result
