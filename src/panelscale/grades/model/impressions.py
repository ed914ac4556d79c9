"""Readings that are not independent: one rater's repeats, or raters who copy each other.

Such readings of a case share an impression u ~ N(0, 1), which is SCORIGHT's testlet:

    bound given u = (bound − √ρ_j u) / √(1 − ρ_j)
    logit ρ_j = logit ρ + x_j,    ρ ~ Beta(1, 2),    x_j ~ N(0, σ),    σ ~ HalfNormal(1.5)

The plain model has one ρ for all. A single reading needs no u: it is integrated out.
"""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Indices
from panelscale.families.ordinal import Readings
from panelscale.grades.model.predictor import Places
from panelscale.inference import effects, priors, transforms
from panelscale.inference.effects import Effects
from panelscale.inference.parameters import Blocks, Store
from panelscale.inference.transforms import Bounded
from panelscale.numerics.jit import lean_kernel

# The work grows without bound as ρ nears 1, which it does if no repeat ever differs.
MOST_CORRELATION = 0.999
_SCALE = 1.5


class Impressions(NamedTuple):
    # The readings from `first` on share impressions: for each, which one, and whose ρ it has.
    first: int
    impression: Places
    repeater: Places
    u: slice
    z_typical: slice
    deviations: Effects
    typical: slice
    correlation: slice
    # By repeater: √ρ, and 1/√(1 − ρ).
    loading: Floats
    stretch: Floats


def build(blocks: Blocks, first: int, cell: Indices, rater: Indices, own: bool) -> Impressions:
    """`cell` and `rater` are of the readings that share an impression. With `own`, each such
    rater has their own ρ."""
    cells, impression = np.unique(cell, return_inverse=True)
    _, repeater, counts = np.unique(rater, return_inverse=True, return_counts=True)
    return Impressions(
        first,
        impression.astype(np.uint32),
        repeater.astype(np.uint32),
        blocks.coordinates(np.zeros(len(cells)), 0.7),
        blocks.coordinates([-1.0] * bool(len(cells)), 3 * (len(cells) + 30) ** -0.5),
        effects.build(blocks, 0.01 * counts, _SCALE, own and len(counts) > 1),
        blocks.values(1),
        blocks.values(len(counts)),
        *np.zeros((2, len(counts))),
    )


@lean_kernel
def _correlation(term: Impressions, position: Floats, store: Store, j: int) -> Bounded:
    logit = position[term.z_typical.start] + store.values[term.deviations.x.start + j]
    return transforms.share(logit, MOST_CORRELATION)


@lean_kernel
def place(term: Impressions, position: Floats, store: Store) -> Bounded:
    """Fill in each ρ, and return σ."""
    sd = effects.place(term.deviations, position, store)
    for j in range(len(term.loading)):
        rho = store.values[term.correlation.start + j] = _correlation(
            term, position, store, j
        ).value
        term.loading[j], term.stretch[j] = math.sqrt(rho), 1 / math.sqrt(1 - rho)
    if len(term.loading):
        typical = transforms.share(position[term.z_typical.start], MOST_CORRELATION)
        store.values[term.typical.start] = typical.value
    return sd


@lean_kernel
def shift_bounds(term: Impressions, position: Floats, readings: Readings) -> None:
    u, lower, upper = position[term.u], readings.lower[term.first :], readings.upper[term.first :]
    for n in range(len(term.impression)):
        j = term.repeater[n]
        shared = term.loading[j] * u[term.impression[n]]
        lower[n] = (lower[n] - shared) * term.stretch[j]
        upper[n] = (upper[n] - shared) * term.stretch[j]


@lean_kernel
def undo_shift(
    term: Impressions, position: Floats, gradient: Floats, store: Store, readings: Readings
) -> None:
    """Restore the bounds, and carry their derivatives back to them, to u and to ρ."""
    u, d_u, d_rho = position[term.u], gradient[term.u], store.d_values[term.correlation]
    lower, upper = readings.lower[term.first :], readings.upper[term.first :]
    d_lower, d_upper = readings.d_lower[term.first :], readings.d_upper[term.first :]
    d_u.fill(0.0)
    for n in range(len(term.impression)):
        j, k = term.repeater[n], term.impression[n]
        loading, stretch = term.loading[j], term.stretch[j]
        d_shared = -stretch * (d_lower[n] + d_upper[n])
        d_log_stretch = lower[n] * d_lower[n] + upper[n] * d_upper[n]
        d_u[k] += loading * d_shared
        d_rho[j] += 0.5 * (d_log_stretch * stretch * stretch + d_shared * u[k] / loading)
        lower[n] = lower[n] * (1 / stretch) + loading * u[k]
        upper[n] = upper[n] * (1 / stretch) + loading * u[k]
        d_lower[n], d_upper[n] = stretch * d_lower[n], stretch * d_upper[n]


@lean_kernel
def log_prior(
    term: Impressions,
    sd: Bounded,
    position: Floats,
    gradient: Floats,
    store: Store,
    with_value: bool,
) -> float:
    if not len(term.loading):
        return 0.0
    of_u, _ = priors.normals(position[term.u], 1.0, gradient[term.u], with_value)
    typical = transforms.share(position[term.z_typical.start], MOST_CORRELATION)
    of_typical, d_typical = priors.beta(typical.value, 1.0, 2.0, with_value)
    of_bound, d_logit = transforms.unbound(typical, d_typical, with_value)
    d_rho, d_x = store.d_values[term.correlation], store.d_values[term.deviations.x]
    for j in range(len(d_rho)):
        d_x[j] = d_rho[j] * _correlation(term, position, store, j).jacobian
        d_logit += d_x[j]
    gradient[term.z_typical.start] = d_logit
    of_own = effects.log_prior(term.deviations, sd, position, gradient, store, with_value)
    return of_u + of_typical + of_bound + of_own
