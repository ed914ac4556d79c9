"""What the sampler needs of a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.extending import overload
from numpy.random import Generator

from panelscale.data import Floats
from panelscale.numerics.jit import OPTIONS


@dataclass(frozen=True, eq=False)
class Model:
    """A density over unconstrained positions.

    `arrays` is a named tuple of data and scratch space, of a class that was passed to `register`;
    each chain gets a copy. The last `blocks` × `block_size` coordinates, laid out as
    (block_size, blocks), are groups whose correlations the sampler should learn.
    """

    arrays: Any
    start: Floats
    # A rough posterior SD of each coordinate, for the first steps of warm-up.
    spread: Floats
    outputs: int
    # Roughly the arithmetic in one gradient, in judgements: it sets how often a chain reports.
    cost: int
    blocks: int = 0
    block_size: int = 0


def log_density(
    arrays: Any, position: Floats, gradient: Floats, with_value: bool | np.bool_
) -> float:
    """Fill `gradient`. The value returned need only be right if `with_value`."""
    raise NotImplementedError("Only compiled code calls this.")


def write_outputs(arrays: Any, position: Floats, random: Generator, outputs: Floats) -> None:
    """Fill `outputs` with the quantities to keep from this position."""
    raise NotImplementedError("Only compiled code calls this.")


def register(arrays_class: type, density: Callable[..., float], write: Callable[..., None]) -> None:
    """Make the sampler call these two kernels for arrays of `arrays_class`.

    They are chosen by type because numba cannot cache a kernel that takes functions as arguments.
    """

    def is_ours(arrays: Any) -> bool:
        return getattr(arrays, "instance_class", None) is arrays_class

    overload(log_density, jit_options=OPTIONS, strict=False)(
        lambda arrays, *_: (lambda arrays, *_: density(arrays, *_)) if is_ours(arrays) else None
    )
    overload(write_outputs, jit_options=OPTIONS, strict=False)(
        lambda arrays, *_: (lambda arrays, *_: write(arrays, *_)) if is_ours(arrays) else None
    )
