"""Named blocks of a model's numbers.

The sampler moves a `position` of unconstrained coordinates. Transforms turn it into `values`: the
parameters as the model's formulas have them. Densities add their derivatives to `d_values`, and
each transform then carries those back to the position's `gradient`. A block is a slice of these.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from panelscale.data import Floats, Indices
from panelscale.inference.model import Kernels, Model
from panelscale.numerics.jit import lean_kernel


class Store(NamedTuple):
    values: Floats
    d_values: Floats
    # The places of the values that are kept from each draw.
    kept: Indices


class Blocks:
    """Hands out blocks while a model is built, and afterwards names its draws."""

    def __init__(self) -> None:
        self.start, self.spread, self._values = np.zeros(0), np.zeros(0), 0
        self._kept: dict[str, Indices] = {}

    def coordinates(self, start: ArrayLike, spread: ArrayLike) -> slice:
        """`spread` is a rough posterior SD, for the first steps of warm-up."""
        first, (start, spread) = len(self.start), np.broadcast_arrays(start, spread)
        self.start, self.spread = np.append(self.start, start), np.append(self.spread, spread)
        return slice(first, len(self.start))

    def values(self, size: int) -> slice:
        self._values += int(size)
        return slice(self._values - int(size), self._values)

    def keep(self, name: str, block: slice, order: Any = slice(None)) -> None:
        """Keep a block of values as `name`, in the shape and order that indexing by `order` gives.

        All that is kept is diagnosed too.
        """
        self._kept[name] = np.arange(block.start, block.stop)[order]

    def store(self) -> Store:
        kept = np.concatenate([np.ravel(places) for places in self._kept.values()])
        return Store(np.zeros(self._values), np.zeros(self._values), kept)

    def model(self, kernels: Kernels, terms: Any, cost: int, blocks: int, block_size: int) -> Model:
        outputs = sum(places.size for places in self._kept.values())
        return Model(kernels, terms, self.start, self.spread, outputs, cost, blocks, block_size)

    def name(self, outputs: Floats) -> dict[str, Floats]:
        """Views of (chain, draw, output), by name."""
        ends = np.cumsum([places.size for places in self._kept.values()])
        parts = zip(self._kept.items(), np.split(outputs, ends[:-1], axis=2), strict=True)
        return {name: part.reshape(*part.shape[:2], *at.shape) for (name, at), part in parts}


@lean_kernel
def write_kept(store: Store, outputs: Floats) -> None:
    for k in range(len(store.kept)):
        outputs[k] = store.values[store.kept[k]]
