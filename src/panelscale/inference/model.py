"""What the sampler needs of a model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numba
import numpy as np

from panelscale.data import Floats
from panelscale.numerics.jit import callback

_ROOM = 256

# (terms, position, gradient, with_value) fills the gradient, and returns the log density. That
# need only be right if `with_value`.
Density = Callable[[Any, Floats, Floats, bool], float]
# (terms, position, random, outputs) fills the outputs with the quantities to keep.
Write = Callable[[Any, Floats, np.random.Generator, Floats], None]


class Kernels(NamedTuple):
    density: Density
    write: Write


def copy_apart(arrays: Any) -> Any:
    """A copy of nested named tuples, with empty room around each array.

    Compiled loops drop their vector instructions, and so round differently, where two arrays lie
    close in memory. A seed would then not repeat.
    """
    if isinstance(arrays, np.ndarray):
        copy = np.zeros(arrays.size + 2 * _ROOM, arrays.dtype)[_ROOM:-_ROOM].reshape(arrays.shape)
        copy[...] = arrays
        return copy
    return arrays._make(map(copy_apart, arrays)) if hasattr(arrays, "_make") else arrays


@dataclass(frozen=True, eq=False)
class Model:
    """A density over unconstrained positions.

    `terms` is a named tuple of the data and scratch space that its two lean `kernels` take;
    each chain gets a copy. The last `blocks` × `block_size` coordinates, laid out as
    (block_size, blocks), are groups whose correlations the sampler should learn.
    """

    kernels: Kernels
    terms: Any
    start: Floats
    # A rough posterior SD of each coordinate, for the first steps of warm-up.
    spread: Floats
    outputs: int
    # Roughly the arithmetic in one gradient, in judgements: it sets how often a chain reports.
    cost: int
    blocks: int = 0
    block_size: int = 0

    @cached_property
    def signatures(self) -> tuple[Any, Any]:
        """Those of its two kernels."""
        terms, vector = numba.typeof(self.terms), numba.float64[::1]
        random = numba.typeof(np.random.default_rng(0))
        density = numba.float64(terms, vector, vector, numba.boolean)
        return density, numba.void(terms, vector, random, vector)

    def compile(self) -> Kernels:
        return Kernels._make(map(callback, self.kernels, self.signatures))
