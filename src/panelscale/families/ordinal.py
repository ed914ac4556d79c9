"""The ordinal probit family, with slips.

A rater sees a standard normal X, and gives the grade whose two `bounds` it falls between. With
chance λ they slip, and give any of the R grades (Samejima 1969; Baldwin and others 2009, eq. 1):

    P(Y ≤ r) = (1 − λ) Φ(bound_r) + λ r / R
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from panelscale.data import Floats, Indices
from panelscale.numerics.jit import lean_kernel
from panelscale.numerics.normal import mills_fraction, normal_interval, normal_pdf

# Stands for infinity below the lowest grade and above the highest.
FAR = 1e6


def probabilities(bounds: Floats, slip: ArrayLike = 0.0) -> Floats:
    """The chance of each of R grades, from R − 1 bounds on the last axis.

    Here and below, the other arguments broadcast to the shape of `bounds` without that axis.
    """
    chances = np.diff(ndtr(bounds), prepend=0.0, append=1.0)
    return chances + np.asarray(slip)[..., None] * (1 / chances.shape[-1] - chances)


def log_prob(bounds: Floats, grade: ArrayLike, slip: ArrayLike = 0.0) -> Floats:
    """log P(grade), counted from 0, accurate far into both tails."""
    levels, grade = bounds.shape[-1] + 1, np.broadcast_to(grade, bounds.shape[:-1])
    lower, upper = (
        np.take_along_axis(bounds, place.clip(0, levels - 2)[..., None], -1)[..., 0]
        for place in (grade - 1, grade)
    )
    lower, upper = np.where(grade > 0, lower, -FAR), np.where(grade < levels - 1, upper, FAR)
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
    """`log_prob` for the sampler. From each grade's bounds come its chance, as
    factor · exp(−exponent), and the derivatives of its log in the bounds."""

    lower: Floats
    upper: Floats
    factor: Floats
    exponent: Floats
    d_lower: Floats
    d_upper: Floats


def new_readings(count: int) -> Readings:
    return Readings(*np.zeros((6, padded(count))))


@lean_kernel
def padded(count: int) -> int:
    """Loops run over whole multiples of what vector instructions take at once."""
    return (count + 15) // 16 * 16


@lean_kernel
def evaluate(readings: Readings, count: int, levels: int, slip: float) -> None:
    """Fill in the first `count` readings from their bounds."""
    lower, upper, factor, exponent, d_lower, d_upper = readings
    if slip == 0:
        for n in range(padded(count)):
            factor[n], exponent[n], at_lower, d_upper[n] = normal_interval(lower[n], upper[n])
            d_lower[n] = -at_lower
        return
    # Slips put a floor under every chance, so the far tails need no care.
    for n in range(padded(count)):
        at_lower, at_upper = (1 - slip) * normal_pdf(lower[n]), (1 - slip) * normal_pdf(upper[n])
        lower_top, lower_bottom = mills_fraction(abs(lower[n]))
        upper_top, upper_bottom = mills_fraction(abs(upper[n]))
        tails = math.copysign(at_lower * lower_top * upper_bottom, lower[n])
        tails -= math.copysign(at_upper * upper_top * lower_bottom, upper[n])
        across = math.copysign(0.5, upper[n]) - math.copysign(0.5, lower[n])
        factor[n] = slip / levels + (1 - slip) * across + tails / (lower_bottom * upper_bottom)
        inverse = 1 / factor[n]
        d_lower[n], d_upper[n] = -at_lower * inverse, at_upper * inverse


@lean_kernel
def d_slip(chance: float, levels: int, slip: float) -> float:
    """∂ log P / ∂λ"""
    return (1 / (levels * chance) - 1) * (1 / (1 - slip))


@lean_kernel
def total_log_prob(readings: Readings, count: int) -> float:
    """Factors are at least 1e-16, so sixteen can share one logarithm."""
    total = 0.0
    for first in range(0, count, 16):
        product = 1.0
        for n in range(np.uint64(first), np.uint64(min(first + 16, count))):
            product *= readings.factor[n]
            total -= readings.exponent[n]
        total += math.log(product)
    return total
