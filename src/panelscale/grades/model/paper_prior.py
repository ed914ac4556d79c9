"""The prior of Baldwin and others (2009), with the cutoffs bounded to make the posterior proper.

    τ_jr = b_j + d_jr / a_j,    0 = d_1 < d_2 < … < 10 uniform

With the hyperparameters integrated out, (log a, b) has density |100 I + Z'Z|^(−(J + 1)/2), where
Z holds their centred values. The rows of coordinates are log a and the mean of a τ, both in the
frame, and then logits of the gaps between cutoffs against the room left above the last.
"""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Grades
from panelscale.grades.model.frame import Frame
from panelscale.grades.model.predictor import Inputs
from panelscale.inference.parameters import Blocks, Store
from panelscale.numerics.jit import lean_kernel

BOUND = 10.0
_WISHART_SCALE = 100.0


class PaperPrior(NamedTuple):
    z: slice


def build(blocks: Blocks, grades: Grades, thresholds: Floats) -> PaperPrior:
    """`thresholds` are a rough guess at the panel's."""
    counts, gaps = np.bincount(grades.rater, minlength=len(grades.raters)), np.diff(thresholds)
    rater = np.r_[0.3, thresholds.mean(), np.log(gaps / max(BOUND - gaps.sum(), 1.0))]
    return PaperPrior(blocks.coordinates(rater[:, None], 2 / np.sqrt(counts + 20)))


@lean_kernel
def place(prior: PaperPrior, frame: Frame, inputs: Inputs, position: Floats, store: Store) -> None:
    """Fill in the log slopes and thresholds."""
    cuts, values = inputs.levels - 1, store.values
    for j in range(inputs.raters):
        z, tau = position[prior.z][j :: inputs.raters], values[inputs.threshold][j :: inputs.raters]
        log_slope = values[inputs.log_slope.start + j] = z[0] - values[frame.log_unit]
        parts, mean, tau[0] = 1.0, 0.0, 0.0
        for r in range(1, cuts):
            parts += math.exp(z[r + 1])
            tau[r] = parts - 1
            mean += tau[r] / cuts
        noise = math.exp(-log_slope)
        for r in range(cuts):
            tau[r] = values[frame.origin] + noise * (z[1] + BOUND * (tau[r] - mean) / parts)


@lean_kernel
def _log_wishart(h: Floats, b: Floats, d_h: Floats, d_b: Floats) -> float:
    """The density of log a and b. Adds to their derivatives."""
    count, mean_h, mean_b = len(h), 0.0, 0.0
    for j in range(count):
        mean_h, mean_b = mean_h + h[j] / count, mean_b + b[j] / count
    hh, hb, bb = _WISHART_SCALE, 0.0, _WISHART_SCALE
    for j in range(count):
        x, y = h[j] - mean_h, b[j] - mean_b
        hh, hb, bb = hh + x * x, hb + x * y, bb + y * y
    determinant = hh * bb - hb * hb
    for j in range(count):
        x, y = h[j] - mean_h, b[j] - mean_b
        d_h[j] += (count + 1) * (hb * y - bb * x) / determinant
        d_b[j] += (count + 1) * (hb * x - hh * y) / determinant
    return -0.5 * (count + 1) * math.log(determinant)


@lean_kernel
def log_prior(
    prior: PaperPrior,
    frame: Frame,
    inputs: Inputs,
    position: Floats,
    gradient: Floats,
    store: Store,
) -> float:
    """With the log Jacobian. Carries the derivatives in log slopes and thresholds back too."""
    cuts, raters, values, d_values = inputs.levels - 1, inputs.raters, store.values, store.d_values
    log_slope, d_log_slope = values[inputs.log_slope], d_values[inputs.log_slope]
    total = _log_wishart(
        log_slope, values[inputs.threshold], d_log_slope, d_values[inputs.threshold]
    )
    for j in range(raters):
        z, d_z = position[prior.z][j::raters], gradient[prior.z][j::raters]
        tau, d_tau = values[inputs.threshold][j::raters], d_values[inputs.threshold][j::raters]
        slope, d_all, d_z[0] = math.exp(log_slope[j]), 0.0, d_log_slope[j] - 1
        for r in range(cuts):
            d_all += d_tau[r]
            d_z[0] -= d_tau[r] * (tau[r] - values[frame.origin])
        d_z[1] = d_all / slope
        d_values[frame.origin] += d_all
        d_values[frame.log_unit] -= d_z[0]

        # The gaps and the room left are a softmax, whose Jacobian is their product.
        d_higher, d_gaps = d_all, 1.0
        for r in range(1, cuts):
            d_higher -= d_tau[r - 1]
            d_z[r + 1] = 1 + (d_higher - d_all * (cuts - r) / cuts) * (tau[r] - tau[r - 1])
            d_gaps += d_z[r + 1]
            total += z[r + 1]
        for r in range(1, cuts):
            d_z[r + 1] -= slope * (tau[r] - tau[r - 1]) / BOUND * d_gaps
        total += cuts * math.log(1 - slope * (tau[cuts - 1] - tau[0]) / BOUND) - log_slope[j]
    return total
