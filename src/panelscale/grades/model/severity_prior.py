"""The prior on severities: θ_i ~ N(0, 1), unless the raters' caseloads may differ.

Where few cases link some raters to the rest, one mean for all would take their worse cases for
harshness. Each weak direction v_k of the design, with mean 0 and mean square 1, then gets an
effect of its own, and c keeps the SD of all severities at 1:

    c θ_i ~ N(Σ_k β_k v_ki, 1),    c² = 1 + Σ_k β_k²
    β_k ~ N(0, w_k σ),    σ ~ HalfNormal(1.5),    w_k² ∝ 1 / eigenvalue_k
"""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats
from panelscale.grades.caseloads import Directions
from panelscale.inference import effects
from panelscale.inference.effects import Effects
from panelscale.inference.parameters import Blocks, Store
from panelscale.numerics.jit import lean_kernel

_SCALE = 1.5


class Caseloads(NamedTuple):
    # (direction, case), and each direction's w.
    directions: Floats
    weights: Floats
    # β / w
    effects: Effects


def build(blocks: Blocks, weak: Directions) -> Caseloads:
    count, cases = weak.vectors.shape
    information = 0.3 * cases * weak.weights**2
    own = effects.build(blocks, information, _SCALE, count > 0)
    if count:
        blocks.keep("caseload_sd", own.sd, 0)
    return Caseloads(np.ascontiguousarray(weak.vectors), weak.weights, own)


@lean_kernel
def log_prior(caseloads: Caseloads, store: Store, severity: Floats, d_severity: Floats) -> float:
    """−½ |cθ − Σ β v|² + N log c, which the directions' orthogonality makes short."""
    directions, weights, own = caseloads
    x, d_x, cases = store.values[own.x], store.d_values[own.x], directions.shape[1]
    c_squared, squares = 1.0, 0.0
    for k in range(len(weights)):
        c_squared += (weights[k] * x[k]) ** 2
    for i in range(cases):
        squares += severity[i] * severity[i]
        d_severity[i] -= c_squared * severity[i]
    if not own.active:
        return -0.5 * squares

    c, along = math.sqrt(c_squared), 0.0
    for k in range(len(weights)):
        beta, projection = weights[k] * x[k], 0.0
        for i in range(cases):
            projection += directions[k, i] * severity[i]
            d_severity[i] += c * beta * directions[k, i]
        along += beta * projection
        d_x[k] += weights[k] * (c * projection - cases * beta)
    d_c = along - c * squares + cases / c
    for k in range(len(weights)):
        d_x[k] += d_c * weights[k] ** 2 * x[k] / c
    return c * along - 0.5 * (c_squared * squares + cases * (c_squared - 1)) + cases * math.log(c)
