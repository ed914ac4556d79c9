"""The frame in which severities are sampled: a transform, which leaves the posterior unchanged.

The likelihood is the same if severities and thresholds shift together, or stretch while the
slopes shrink. These two ridges would slow the sampler, so each gets a coordinate of its own:

    severity = origin + unit × coordinate

and likewise for the raters. Given the severities, the origin and the log unit are normal about
their weighted mean and log SD. That is a proper conditional density, so the posterior of
everything else is untouched (parameter expansion, Liu and Wu 1999).
"""

import math
from typing import NamedTuple

from panelscale.data import Floats
from panelscale.inference.parameters import Blocks, Store
from panelscale.numerics.jit import lean_kernel

# An anchor holds the raters as well as the cases, and so outweighs the cases' rough precisions.
TIGHTNESS = 3.0


class Frame(NamedTuple):
    # Without a frame, the origin and the log unit stay 0.
    active: bool
    # Of each sampled severity in the anchor.
    weights: Floats
    z: slice
    z_severity: slice
    origin: int
    log_unit: int
    unit: int


def build(blocks: Blocks, rough: Floats, precisions: Floats, active: bool) -> Frame:
    z_severity = blocks.coordinates(rough, 0.7 * precisions**-0.5)
    z = blocks.coordinates([0.0, 0.0] * active, (len(rough) + 10) ** -0.5)
    return Frame(
        active, TIGHTNESS * precisions, z, z_severity, *(blocks.values(1).start for _ in range(3))
    )


@lean_kernel
def place(frame: Frame, position: Floats, store: Store, severity: Floats) -> None:
    z, framed, values = position[frame.z], position[frame.z_severity], store.values
    origin, log_unit = (z[0], z[1]) if frame.active else (0.0, 0.0)
    unit = math.exp(log_unit)
    values[frame.origin], values[frame.log_unit], values[frame.unit] = origin, log_unit, unit
    for i in range(len(framed)):
        severity[i] = origin + unit * framed[i]


@lean_kernel
def undo(
    frame: Frame, position: Floats, gradient: Floats, store: Store, d_severity: Floats
) -> float:
    """Carry derivatives back. Returns the log Jacobian and the frame's own log density."""
    framed, d_framed = position[frame.z_severity], gradient[frame.z_severity]
    cases, unit = len(framed), store.values[frame.unit]
    d_origin, d_log_unit = store.d_values[frame.origin], store.d_values[frame.log_unit] + cases
    for i in range(cases):
        d_framed[i] = unit * d_severity[i]
        d_origin += d_severity[i]
        d_log_unit += d_framed[i] * framed[i]
    if not frame.active:
        return 0.0
    own, by_anchor = log_anchor(framed, frame.weights, unit, d_framed)
    gradient[frame.z.start], gradient[frame.z.start + 1] = d_origin, d_log_unit + by_anchor
    return cases * store.values[frame.log_unit] + own


@lean_kernel
def log_anchor(x: Floats, weights: Floats, unit: float, d_x: Floats) -> tuple[float, float]:
    """A density that holds the weighted mean and log SD of `x` near 0.

    Adds to `d_x`; returns log p and its derivative in the log of the `unit`.
    """
    weight = first_moment = second_moment = 0.0
    for i in range(len(x)):
        weight += weights[i]
        first_moment += weights[i] * x[i]
        second_moment += weights[i] * x[i] * x[i]
    mean = first_moment / weight
    # Two imagined cases keep the unit away from 0 when there are few real ones.
    padding = 2 / (len(x) * unit * unit)
    variance = second_moment / weight - mean * mean + padding
    offset, log_variance = unit * mean, math.log(variance)
    d_mean, d_variance = -offset * unit, -0.125 * log_variance / variance
    for i in range(len(x)):
        d_x[i] += weights[i] * (d_mean + 2 * d_variance * (x[i] - mean))
    log_p = -weight * (0.5 * offset**2 + 0.0625 * log_variance**2)
    return log_p, -weight * (offset**2 + 2 * d_variance * padding)
