"""The share of grades that are slips: λ ~ Beta(1, 99), or 0 in the plain model."""

from typing import NamedTuple

from panelscale.data import Floats
from panelscale.families import ordinal
from panelscale.inference import priors, transforms
from panelscale.inference.parameters import Blocks, Store
from panelscale.inference.transforms import Bounded
from panelscale.numerics.jit import lean_kernel


class Slips(NamedTuple):
    active: bool
    z: slice
    rate: slice


def build(blocks: Blocks, active: bool) -> Slips:
    slips = Slips(active, blocks.coordinates([-4.6] * active, 0.3), blocks.values(1))
    if active:
        blocks.keep("slip", slips.rate, 0)
    return slips


@lean_kernel
def place(slips: Slips, position: Floats, store: Store) -> Bounded:
    rate = (
        transforms.share(position[slips.z.start], 1.0) if slips.active else Bounded(0.0, 0.0, 0.0)
    )
    store.values[slips.rate.start] = rate.value
    return rate


@lean_kernel
def log_likelihood(
    slips: Slips,
    readings: ordinal.Readings,
    count: int,
    levels: int,
    store: Store,
    with_value: bool,
) -> float:
    """Of the first `count` readings, from their bounds. Adds the derivative in λ."""
    rate, d_rate = store.values[slips.rate.start], 0.0
    ordinal.evaluate(readings, count, levels, rate)
    total = 0.0 if slips.active else ordinal.mend_far_tails(readings, count)
    for n in range(count if slips.active else 0):
        d_rate += ordinal.d_slip(readings.chance[n], levels, rate)
    store.d_values[slips.rate.start] += d_rate
    return total + ordinal.total_log_prob(readings, count) if with_value else 0.0


@lean_kernel
def log_prior(
    slips: Slips, rate: Bounded, gradient: Floats, store: Store, with_value: bool
) -> float:
    if not slips.active:
        return 0.0
    of_rate, d_rate = priors.beta(rate.value, 1.0, 99.0, with_value)
    d_rate += store.d_values[slips.rate.start]
    of_bound, gradient[slips.z.start] = transforms.unbound(rate, d_rate, with_value)
    return of_rate + of_bound
