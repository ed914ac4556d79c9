"""The ordinal probit family, with slips.

A rater sees a standard normal X, and gives the grade whose two `bounds` it falls between. With
chance λ they slip, and give any of the R grades (Samejima 1969; Baldwin and others 2009, eq. 1):

    P(Y ≤ r) = (1 − λ) Φ(bound_r) + λ r / R
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from panelscale.data import Floats, Indices
from panelscale.numerics.jit import lean_kernel
from panelscale.numerics.normal import normal_interval, pdf_and_tail

# Stands for infinity below the lowest grade and above the highest.
FAR = 1e6
# Smaller chances than this are worked out again in double precision.
_RARE = 1e-4


def bounds_of(
    slope: Floats, threshold: Floats, severity: Floats, ambiguity: ArrayLike = 1.0
) -> Floats:
    """a (τ_r − θ) / s. `threshold` has a last axis of R − 1, which the others lack."""
    return (slope / np.asarray(ambiguity))[..., None] * (threshold - severity[..., None])


def probabilities(bounds: Floats, slip: ArrayLike = 0.0) -> Floats:
    """The chance of each of R grades, from R − 1 bounds on the last axis.

    Here and below, the other arguments broadcast to the shape of `bounds` without that axis.
    """
    chances = np.diff(ndtr(bounds), prepend=0.0, append=1.0)
    return chances + np.asarray(slip)[..., None] * (1 / chances.shape[-1] - chances)


def log_prob(bounds: Floats, grade: ArrayLike, slip: ArrayLike = 0.0) -> Floats:
    """log P(grade), counted from 0, accurate far into both tails."""
    levels, ends = bounds.shape[-1] + 1, np.full((*bounds.shape[:-1], 1), FAR)
    edges = np.concatenate([-ends, bounds, ends], axis=-1).ravel()
    place = np.arange(0, len(edges), levels + 1).reshape(bounds.shape[:-1]) + np.asarray(grade, int)
    lower, upper = edges[place], edges[place + 1]
    # Φ keeps its digits only below 0, so mirror the intervals that lie above.
    side = np.where(lower > 0, -1.0, 1.0)
    between = side * (ndtr(side * upper) - ndtr(side * lower))
    return np.log(np.maximum(between + slip * (1 / levels - between), 1e-300))


def simulate(bounds: Floats, seen: Floats, slip: ArrayLike, random: np.random.Generator) -> Indices:
    """Grades, counted from 0, for the standard normals `seen`."""
    grade = (seen[..., None] > bounds).sum(axis=-1)
    slipped = random.random(grade.shape) < slip
    grade[slipped] = random.integers(bounds.shape[-1] + 1, size=slipped.sum())
    return grade


class Readings(NamedTuple):
    """`log_prob` for the sampler. From each grade's bounds come its chance, and the derivatives
    of its log in the bounds.

    Single precision is three times as fast here, and leaves a log chance within about 1e-5.
    """

    lower: NDArray[np.floating]
    upper: NDArray[np.floating]
    chance: NDArray[np.floating]
    d_lower: NDArray[np.floating]
    d_upper: NDArray[np.floating]


def new_readings(count: int) -> Readings:
    return Readings(*np.zeros((5, padded(count)), np.float32))


@lean_kernel
def padded(count: int) -> int:
    """Loops run over whole multiples of what vector instructions take at once."""
    return (count + 15) // 16 * 16


@lean_kernel
def evaluate(readings: Readings, count: int, levels: int, slip: float) -> None:
    """Fill in the first `count` readings from their bounds."""
    lower, upper, chance, d_lower, d_upper = readings
    f = lower.dtype.type
    attentive, floor, half = f(1 - slip), f(slip / levels), f(0.5)
    for n in range(padded(count)):
        at_lower, lower_top, lower_bottom = pdf_and_tail(lower[n])
        at_upper, upper_top, upper_bottom = pdf_and_tail(upper[n])
        # Φ(x) is 0 or 1, plus or minus a tail. Tails on one side then keep their digits.
        across = np.copysign(half, upper[n]) - np.copysign(half, lower[n])
        tails = np.copysign(lower_top * upper_bottom, lower[n])
        tails -= np.copysign(upper_top * lower_bottom, upper[n])
        between = max(across + tails / (lower_bottom * upper_bottom), f(1e-30))
        chance[n] = floor + attentive * between
        inverse = attentive / chance[n]
        d_lower[n], d_upper[n] = -at_lower * inverse, at_upper * inverse


@lean_kernel
def mend_far_tails(readings: Readings, count: int) -> float:
    """Without slips, a wild grade must still have a finite density that pulls back. Such a chance
    is left as a factor, and the sum of the logarithms of what was left out is returned."""
    lower, upper, chance, d_lower, d_upper = readings
    rare, total = 0, 0.0
    for n in range(count):
        rare += chance[n] < chance.dtype.type(_RARE)
    for n in range(count if rare else 0):
        if chance[n] < chance.dtype.type(_RARE):
            bounds = np.float64(lower[n]), np.float64(upper[n])
            chance[n], exponent, at_lower, d_upper[n] = normal_interval(*bounds)
            d_lower[n], total = -at_lower, total - exponent
    return total


@lean_kernel
def d_slip(chance: float, levels: int, slip: float) -> float:
    """∂ log P / ∂λ"""
    return (1 / (levels * chance) - 1) * (1 / (1 - slip))


@lean_kernel
def total_log_prob(readings: Readings, count: int) -> float:
    """Chances are at least 1e-16, so sixteen can share one logarithm."""
    total = 0.0
    for first in range(0, count, 16):
        product = 1.0
        for n in range(np.uint64(first), np.uint64(min(first + 16, count))):
            product *= readings.chance[n]
        total += math.log(product)
    return total
