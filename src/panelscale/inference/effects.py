"""Random effects: x_j ~ N(0, σ), with σ ~ HalfNormal(scale)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panelscale.data import Floats
from panelscale.inference import priors, transforms
from panelscale.inference.parameters import Blocks, Store
from panelscale.inference.transforms import Bounded
from panelscale.numerics.jit import lean_kernel


class Effects(NamedTuple):
    active: bool
    scale: float
    information: Floats
    # Coordinates, then values. The effects stay 0 unless they are active.
    z: slice
    z_sd: slice
    x: slice
    sd: slice
    width: slice


def build(
    blocks: Blocks,
    information: NDArray[np.floating],
    scale: float,
    active: bool = True,
    room: int = 0,
) -> Effects:
    """`information` is a rough count of what the data say about each effect. `room` makes `x`
    longer, for effects that are not sampled."""
    count = len(information) * active
    z = blocks.coordinates(np.zeros(count), 0.7)
    z_sd = blocks.coordinates([2.0] * active, 2 * (count + 5) ** -0.5)
    values = map(blocks.values, (len(information) + room, 1, count))
    return Effects(active, scale, np.array(information, float), z, z_sd, *values)


@lean_kernel
def place(effects: Effects, position: Floats, store: Store) -> Bounded:
    """Fill in the effects, and return σ."""
    if not effects.active:
        return Bounded(0.0, 0.0, 0.0)
    sd, values = transforms.positive(position[effects.z_sd.start]), store.values
    values[effects.sd.start] = sd.value
    transforms.partly_centre(
        position[effects.z], sd.value, effects.information, values[effects.width], values[effects.x]
    )
    return sd


@lean_kernel
def log_prior(
    effects: Effects,
    sd: Bounded,
    position: Floats,
    gradient: Floats,
    store: Store,
    with_value: bool,
) -> float:
    """With the log Jacobian. Carries all that has been added to `d_values` back to `gradient`."""
    if not effects.active:
        return 0.0
    z, values, d_values = position[effects.z], store.values, store.d_values
    x, d_x = values[effects.x][: len(z)], d_values[effects.x]
    of_x, by_prior = priors.normals(x, sd.value, d_x, with_value)
    of_sd, by_hyperprior = priors.half_normal(sd.value, effects.scale)
    of_centring, by_centring = transforms.undo_partly_centre(
        z, sd.value, values[effects.width], d_x, gradient[effects.z], with_value
    )
    d_sd = d_values[effects.sd.start] + by_prior + by_hyperprior + by_centring
    of_bound, gradient[effects.z_sd.start] = transforms.unbound(sd, d_sd, with_value)
    return of_x + of_sd + of_centring + of_bound
