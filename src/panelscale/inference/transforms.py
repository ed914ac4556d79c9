"""From unconstrained coordinates to parameters. These steer the sampler, not the posterior."""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats
from panelscale.numerics.jit import lean_kernel

# Above this an SD is linear in its coordinate, where the logarithm would make a wall.
_KNEE = 0.1


class Bounded(NamedTuple):
    """A parameter, its derivative in its coordinate, and that of the log of that derivative."""

    value: float
    jacobian: float
    d_log_jacobian: float


@lean_kernel
def positive(x: float) -> Bounded:
    """Softplus."""
    odds = math.exp(x)
    return Bounded(_KNEE * math.log1p(odds), _KNEE * odds / (1 + odds), 1 / (1 + odds))


def from_positive(value: Floats) -> Floats:
    """The coordinates at which `positive` has these values."""
    return np.log(np.expm1(value / _KNEE))


@lean_kernel
def share(x: float, most: float) -> Bounded:
    """The logistic function, from 0 to `most`."""
    p = 1 / (1 + math.exp(-x))
    return Bounded(most * p, most * p * (1 - p), 1 - 2 * p)


@lean_kernel
def unbound(parameter: Bounded, derivative: float, with_value: bool) -> tuple[float, float]:
    """The log Jacobian; and the gradient in the coordinate, given the `derivative` in the value."""
    gradient = derivative * parameter.jacobian + parameter.d_log_jacobian
    return math.log(parameter.jacobian) if with_value else 0.0, gradient


@lean_kernel
def partly_centre(z: Floats, sd: float, information: Floats, width: Floats, x: Floats) -> None:
    """x = width × z, with width = (1/sd² + information)^(−½), for effects whose prior has `sd`.

    `information` is a rough count of what the data say about each. That is non-centred where data
    are weak and centred where they are strong, so neither has a funnel.
    """
    precision = 1 / (sd * sd)
    for j in range(len(z)):
        width[j] = 1 / math.sqrt(precision + information[j])
        x[j] = width[j] * z[j]


@lean_kernel
def undo_partly_centre(
    z: Floats, sd: float, width: Floats, d_x: Floats, d_z: Floats, with_value: bool
) -> tuple[float, float]:
    """Fill `d_z`. Returns the log Jacobian, and the derivative in `sd` that comes this way."""
    d_sd = log_jacobian = 0.0
    for j in range(len(z)):
        d_z[j] = width[j] * d_x[j]
        d_sd += (1 + z[j] * d_z[j]) * width[j] * width[j]
    if with_value:
        product = 1.0
        for j in range(len(z)):
            product *= width[j]
            if j % 16 == 15 or j == len(z) - 1:
                log_jacobian, product = log_jacobian + math.log(product), 1.0
    return log_jacobian, d_sd / (sd * sd * sd)


@lean_kernel
def pull_towards(pull: Floats, width: Floats, x: Floats) -> None:
    """After `partly_centre`, add the posterior mean that x would have if the data said
    pull / information. Then a change in the SD needs no change in z to follow it."""
    for j in range(len(x)):
        x[j] += width[j] * width[j] * pull[j]


@lean_kernel
def undo_pull_towards(pull: Floats, sd: float, width: Floats, d_x: Floats) -> float:
    """The derivative in `sd` that comes this way."""
    d_sd = 0.0
    for j in range(len(d_x)):
        d_sd += d_x[j] * pull[j] * (width[j] * width[j]) ** 2
    return 2 * d_sd / (sd * sd * sd)


@lean_kernel
def move_to_level(x: Floats, weights: Floats, level: float) -> float:
    """Shift `x` so that its weighted mean is `level`, which the data fix far better than any x.

    Returns the mean that it had. Nothing else depends on that, so it gets a density of its own.
    """
    former = 0.0
    for j in range(len(x)):
        former += weights[j] * x[j]
    for j in range(len(x)):
        x[j] += level - former
    return former


@lean_kernel
def undo_move_to_level(
    former: float, sd: float, weights: Floats, information: Floats, d_x: Floats, with_value: bool
) -> tuple[float, float, float]:
    """Carry `d_x` back. Returns the former mean's log density, which is normal and about as wide
    as `partly_centre` leaves it, and the derivatives in the level and in `sd`."""
    d_level = squares = total = 0.0
    for j in range(len(d_x)):
        d_level += d_x[j]
        squares += weights[j] * weights[j]
        total += information[j]
    from_prior = 1 / (sd * sd * squares)
    precision = from_prior + total
    for j in range(len(d_x)):
        d_x[j] -= weights[j] * (d_level + precision * former)
    log_p = 0.5 * (math.log(precision) - precision * former * former) if with_value else 0.0
    return log_p, d_level, (former * former - 1 / precision) * from_prior / sd
