"""Log prior densities, up to constants, with their derivatives.

A density of one number returns (log p, d log p). Logarithms are taken only `with_value`.
"""

import math

from panelscale.data import Floats
from panelscale.numerics.jit import lean_kernel


@lean_kernel
def half_normal(x: float, scale: float) -> tuple[float, float]:
    return -0.5 * (x / scale) ** 2, -x / scale**2


@lean_kernel
def rayleigh(x: float, scale: float, with_value: bool) -> tuple[float, float]:
    """p(x) ∝ x exp(−x² / 2 scale²)"""
    return math.log(x) - 0.5 * (x / scale) ** 2 if with_value else 0.0, 1 / x - x / scale**2


@lean_kernel
def beta(x: float, a: float, b: float, with_value: bool) -> tuple[float, float]:
    """p(x) ∝ x^(a − 1) (1 − x)^(b − 1)"""
    log_p = (a - 1) * math.log(x) + (b - 1) * math.log1p(-x) if with_value else 0.0
    return log_p, (a - 1) / x - (b - 1) / (1 - x)


@lean_kernel
def normals(x: Floats, sd: float, d_x: Floats, with_value: bool) -> tuple[float, float]:
    """Each x ~ N(0, sd). Adds to `d_x`; returns log p and its derivative in `sd`."""
    precision, squares = 1 / (sd * sd), 0.0
    for j in range(len(x)):
        squares += precision * x[j] * x[j]
        d_x[j] -= precision * x[j]
    return -0.5 * squares - len(x) * math.log(sd) if with_value else 0.0, (squares - len(x)) / sd


@lean_kernel
def exchangeable(
    x: Floats, sd: float, mean: float, mean_sd: float, d_x: Floats, with_value: bool
) -> tuple[float, float]:
    """As `normals`, for x ~ N(μ, sd) with μ ~ N(mean, mean_sd) integrated out.

    The J values' average is N(mean, V) with V = mean_sd² + sd²/J. Their deviations from it are
    independent of that, with J − 1 degrees of freedom.
    """
    count, average, squares, precision = len(x), 0.0, 0.0, 1 / (sd * sd)
    for j in range(count):
        average += x[j]
    average /= count
    variance = mean_sd * mean_sd + sd * sd / count
    d_average = (mean - average) / variance
    for j in range(count):
        squares += precision * (x[j] - average) ** 2
        d_x[j] += d_average / count - precision * (x[j] - average)
    d_sd = (squares - count + 1) / sd + (d_average * d_average - 1 / variance) * sd / count
    if not with_value:
        return 0.0, d_sd
    normaliser = (count - 1) * math.log(sd) + 0.5 * math.log(variance)
    return -0.5 * (squares + d_average * d_average * variance) - normaliser, d_sd
