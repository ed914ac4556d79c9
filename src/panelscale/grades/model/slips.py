"""The share of grades that are slips: λ ~ Beta(1, 99), or 0 in the plain model."""

from typing import NamedTuple

from panelscale.data import Floats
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
def log_prior(
    slips: Slips, rate: Bounded, gradient: Floats, store: Store, with_value: bool
) -> float:
    if not slips.active:
        return 0.0
    of_rate, d_rate = priors.beta(rate.value, 1.0, 99.0, with_value)
    d_rate += store.d_values[slips.rate.start]
    of_bound, gradient[slips.z.start] = transforms.unbound(rate, d_rate, with_value)
    return of_rate + of_bound
