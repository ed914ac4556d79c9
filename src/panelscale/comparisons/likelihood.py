"""The chance of a judgement when the difference in severity, d, is known only as a normal."""

import math

import numpy as np

from panelscale.data import Floats
from panelscale.numerics.jit import kernel
from panelscale.numerics.normal import exp_negative, normal_cdf, normal_pdf

# σ(x) ≈ Σ weight·Φ(scale·x), within 5e-5 (Monahan and Stefanski, 1992).
_WEIGHTS = (0.2522, 0.5852, 0.1626)
_SCALES = (0.9079, 0.5778, 0.3640)

# A tie's likelihood is a floor, which lapses set, and a bump that is gone this far from d = 0.
_TIE_REACH, _TIE_NODES = 16.0, 32


def choice_probability(mean: Floats, variance: Floats, lapse: float) -> Floats:
    """E[λ/2 + (1 − λ) σ(d)] for d ~ N(mean, variance)."""
    return _tilted(mean, variance, lapse)[0]


def expected_information(mean: Floats, variance: Floats, lapse: float) -> Floats:
    """One answer is expected to shrink the variance of x by this times cov(x, d)²."""
    chance, slope, *_ = _tilted(-np.abs(mean), variance, lapse)
    return slope * slope * chance / (1 - chance)


def _tilted(mean: Floats, variance: Floats, lapse: float) -> Floats:
    mean, variance = np.broadcast_arrays(np.asarray(mean, float), np.asarray(variance, float))
    rows = np.empty((4, mean.size))
    tilt_wins(mean.flatten(), variance.flatten(), float(lapse), *rows)
    return rows.reshape(4, *mean.shape)


@kernel
def _normal_term(
    mean: float, variance: float, weight: float, scale: float
) -> tuple[float, float, float]:
    """weight·E[Φ(scale·d)] and its first two derivatives in the mean."""
    slope = 1 / math.sqrt(1 / scale**2 + variance)
    x = slope * mean
    density = weight * slope * normal_pdf(x)
    return weight * normal_cdf(x), density, -density * slope * x


@kernel
def tilt_wins(
    mean: Floats,
    variance: Floats,
    lapse: float,
    chance: Floats,
    slope: Floats,
    bend: Floats,
    lapse_slope: Floats,
) -> None:
    """Fill in Z = E[λ/2 + (1 − λ) σ(d)], and ∂/∂mean, ∂²/∂mean² and ∂/∂λ of log Z."""
    for site in range(len(mean)):
        a = _normal_term(mean[site], variance[site], _WEIGHTS[0], _SCALES[0])
        b = _normal_term(mean[site], variance[site], _WEIGHTS[1], _SCALES[1])
        c = _normal_term(mean[site], variance[site], _WEIGHTS[2], _SCALES[2])
        attentive = a[0] + b[0] + c[0]
        z = lapse / 2 + (1 - lapse) * attentive
        first = (1 - lapse) * (a[1] + b[1] + c[1]) * (1 / z)
        chance[site], slope[site] = z, first
        bend[site] = (1 - lapse) * (a[2] + b[2] + c[2]) * (1 / z) - first * first
        lapse_slope[site] = (0.5 - attentive) * (1 / z)


@kernel
def tilt_ties(
    mean: Floats,
    variance: Floats,
    lapse: float,
    chance: Floats,
    slope: Floats,
    bend: Floats,
    lapse_slope: Floats,
) -> None:
    """As `tilt_wins` for Z = E[√(p(1 − p))], half a win each way, by quadrature."""
    floor = math.sqrt(lapse / 2 * (1 - lapse / 2))
    floor_by_lapse = (1 - lapse) / (4 * floor)
    for site in range(len(mean)):
        sd = math.sqrt(variance[site])
        low = max(-5.5, (-_TIE_REACH - mean[site]) / sd)
        step = max(min(5.5, (_TIE_REACH - mean[site]) / sd) - low, 0.0) / _TIE_NODES
        z, first, second, by_lapse = floor, 0.0, 0.0, floor_by_lapse
        for node in range(_TIE_NODES):
            x = low + (node + 0.5) * step
            d, weight = mean[site] + sd * x, step * normal_pdf(x)
            lean = math.copysign(1 / (1 + exp_negative(abs(d))) - 0.5, d)  # σ(d) − ½
            excess = (1 - lapse) * lean  # p − ½
            rise = (1 - lapse) * (0.25 - lean * lean)  # ∂p/∂d
            root = math.sqrt(0.25 - excess * excess)
            gradient = -excess * rise / root
            z += weight * (root - floor)
            first += weight * gradient
            second += weight * (2 * excess * lean * rise - rise * rise - gradient**2) / root
            by_lapse += weight * (excess * lean / root - floor_by_lapse)
        chance[site], slope[site] = z, first / z
        bend[site] = second / z - (first / z) ** 2
        lapse_slope[site] = by_lapse / z
