"""The log posterior of the graded response model, put together from its parts.

    P(Y_ij ≤ r) = (1 − λ) Φ(a_j (τ_jr − θ_i) / s_i) + λ r / R
    log s_i ~ N(0, σ_s),    σ_s ~ HalfNormal(0.5)

The plain model has s = 1 and λ = 0. Each part has a `place`, which fills in its values, and a
`log_prior`, which also carries the derivatives in those values back to the coordinates.
"""

from typing import NamedTuple

import numpy as np

from panelscale.data import Floats
from panelscale.families import ordinal
from panelscale.grades.model import (
    frame,
    impressions,
    paper_prior,
    pooled_prior,
    predictor,
    quadrature,
    severity_prior,
    slips,
)
from panelscale.inference import effects
from panelscale.inference.model import Kernels
from panelscale.inference.parameters import Store, write_kept
from panelscale.inference.transforms import Bounded
from panelscale.numerics.jit import lean_kernel

AMBIGUITY_SCALE = 0.5


class Terms(NamedTuple):
    """Parts that are None cost no compiling: numba drops a branch on an argument that is None."""

    store: Store
    inputs: predictor.Inputs
    frame: frame.Frame
    caseloads: severity_prior.Caseloads
    ambiguity: effects.Effects
    impressions: impressions.Impressions
    slips: slips.Slips
    pooled: pooled_prior.PooledPrior | None
    paper: paper_prior.PaperPrior | None
    predictor: predictor.Predictor
    readings: ordinal.Readings
    patterns: quadrature.Patterns | None


class Placed(NamedTuple):
    """What the parts' transforms hand on to their priors."""

    caseload_sd: Bounded
    ambiguity_sd: Bounded
    correlation_sd: Bounded
    slip: Bounded
    rater_sds: pooled_prior.Sds


@lean_kernel
def place(terms: Terms, position: Floats) -> Placed:
    """Turn a position into values, and clear their derivatives."""
    store = terms.store
    store.d_values.fill(0.0)
    frame.place(terms.frame, position, store, store.values[terms.inputs.severity])
    return Placed(
        effects.place(terms.caseloads.effects, position, store),
        effects.place(terms.ambiguity, position, store),
        impressions.place(terms.impressions, position, store),
        slips.place(terms.slips, position, store),
        _place_raters(terms.pooled, terms.paper, terms.frame, terms.inputs, position, store),
    )


@lean_kernel
def log_posterior(
    terms: Terms, placed: Placed, position: Floats, gradient: Floats, with_value: bool
) -> float:
    """After `place`, and after a larger model has added its own derivatives to the values'."""
    store, inputs, readings, slip = terms.store, terms.inputs, terms.readings, placed.slip.value
    severity, d_severity = store.values[inputs.severity], store.d_values[inputs.severity]
    count = len(terms.predictor.case)

    predictor.place_bounds(terms.predictor, inputs, store, readings)
    impressions.shift_bounds(terms.impressions, position, readings)
    total = slips.log_likelihood(terms.slips, readings, count, inputs.levels, store, with_value)
    impressions.undo_shift(terms.impressions, position, gradient, store, readings)
    predictor.undo_bounds(terms.predictor, inputs, store, readings)

    of_rest, d_sd, d_slip = _log_integrated(
        terms.patterns, inputs, store, placed.ambiguity_sd.value, slip
    )
    store.d_values[terms.ambiguity.sd.start] = d_sd
    store.d_values[terms.slips.rate.start] += d_slip

    total += of_rest + severity_prior.log_prior(terms.caseloads, store, severity, d_severity)
    total += effects.log_prior(
        terms.caseloads.effects, placed.caseload_sd, position, gradient, store, with_value
    )
    total += effects.log_prior(
        terms.ambiguity, placed.ambiguity_sd, position, gradient, store, with_value
    )
    total += impressions.log_prior(
        terms.impressions, placed.correlation_sd, position, gradient, store, with_value
    )
    total += slips.log_prior(terms.slips, placed.slip, gradient, store, with_value)
    total += _log_rater_prior(
        terms.pooled,
        terms.paper,
        placed,
        terms.frame,
        inputs,
        position,
        gradient,
        store,
        with_value,
    )
    return total + frame.undo(terms.frame, position, gradient, store, d_severity)


@lean_kernel
def density(terms: Terms, position: Floats, gradient: Floats, with_value: bool) -> float:
    return log_posterior(terms, place(terms, position), position, gradient, with_value)


@lean_kernel
def write(terms: Terms, position: Floats, random: np.random.Generator, outputs: Floats) -> None:
    placed = place(terms, position)
    _draw_integrated(terms.patterns, terms.inputs, terms.store, placed, random)
    write_kept(terms.store, outputs)


@lean_kernel
def _place_raters(
    pooled: pooled_prior.PooledPrior | None,
    paper: paper_prior.PaperPrior | None,
    within: frame.Frame,
    inputs: predictor.Inputs,
    position: Floats,
    store: Store,
) -> pooled_prior.Sds:
    if pooled is not None:
        return pooled_prior.place(pooled, within, inputs, position, store)
    if paper is not None:
        paper_prior.place(paper, within, inputs, position, store)
    unused = Bounded(0.0, 0.0, 0.0)
    return unused, unused, unused


@lean_kernel
def _log_rater_prior(
    pooled: pooled_prior.PooledPrior | None,
    paper: paper_prior.PaperPrior | None,
    placed: Placed,
    within: frame.Frame,
    inputs: predictor.Inputs,
    position: Floats,
    gradient: Floats,
    store: Store,
    with_value: bool,
) -> float:
    if pooled is not None:
        return pooled_prior.log_prior(
            pooled, placed.rater_sds, within, inputs, position, gradient, store, with_value
        )
    if paper is not None:
        return paper_prior.log_prior(paper, within, inputs, position, gradient, store)
    return 0.0


@lean_kernel
def _log_integrated(
    patterns: quadrature.Patterns | None,
    inputs: predictor.Inputs,
    store: Store,
    sd: float,
    slip: float,
) -> tuple[float, float, float]:
    if patterns is None:
        return 0.0, 0.0, 0.0
    return quadrature.log_likelihood(patterns, inputs, store, sd, slip)


@lean_kernel
def _draw_integrated(
    patterns: quadrature.Patterns | None,
    inputs: predictor.Inputs,
    store: Store,
    placed: Placed,
    random: np.random.Generator,
) -> None:
    if patterns is not None:
        sd, slip = placed.ambiguity_sd.value, placed.slip.value
        quadrature.draw_cases(patterns, inputs, store.values, sd, slip, random)


KERNELS = Kernels(density, write)
