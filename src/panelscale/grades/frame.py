"""The frame in which severities are sampled.

The likelihood is the same if severities and thresholds shift together, or stretch while the
slopes shrink. These two ridges would slow the sampler, so each gets a coordinate of its own:

    severity = origin + unit × framed severity

and likewise for thresholds. Given the severities, the origin and the log unit are normal about
their weighted mean and log SD. That is a proper conditional density, so the posterior of
everything else is untouched (parameter expansion, Liu and Wu 1999).
"""

import math

from panelscale.data import Floats
from panelscale.numerics.jit import kernel

# Places among the model's single parameters.
ORIGIN, LOG_UNIT = 0, 1


@kernel
def log_severity_prior(
    weights: Floats, position: Floats, singles: Floats, gradient: Floats, single_gradient: Floats
) -> float:
    """Severities are N(0, 1). `weights` are rough precisions of the severities, one a case."""
    cases = len(weights)
    origin, unit = singles[ORIGIN], math.exp(singles[LOG_UNIT])
    weight = first_moment = second_moment = total = squares = 0.0
    for i in range(cases):
        severity = origin + unit * position[i]
        total += severity
        squares += severity * severity
        weight += weights[i]
        first_moment += weights[i] * position[i]
        second_moment += weights[i] * position[i] * position[i]
    mean = first_moment / weight
    # Two imagined cases keep the unit away from 0 when there are few real ones.
    padding = 2 / (cases * unit * unit)
    variance = second_moment / weight - mean * mean + padding
    log_variance = math.log(variance)
    offset = unit * mean

    by_mean, by_variance = -offset * unit, -0.125 * log_variance / variance
    for i in range(cases):
        gradient[i] += weights[i] * (by_mean + 2 * by_variance * (position[i] - mean))
        gradient[i] -= unit * (origin + unit * position[i])
    single_gradient[ORIGIN] -= total
    single_gradient[LOG_UNIT] += cases - squares + origin * total
    single_gradient[LOG_UNIT] -= weight * (offset * offset + 2 * by_variance * padding)
    held = weight * (0.5 * offset * offset + 0.0625 * log_variance * log_variance)
    return cases * singles[LOG_UNIT] - 0.5 * squares - held
