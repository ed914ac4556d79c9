"""Reusing large arrays from one step of a fit to the next."""

import weakref
from collections import defaultdict

import numpy as np

from panelscale.data import Floats

# Smaller arrays are reused well enough by the system's allocator.
LARGE = 200_000


class Recycler:
    """Hands out arrays, and takes each one's memory back once nothing refers to it.

    Fresh memory must be mapped and zeroed by the system, which took a third of a large fit's time.
    """

    def __init__(self) -> None:
        self._spare: defaultdict[int, list[Floats]] = defaultdict(list)

    def empty(self, size: int) -> Floats:
        if size < LARGE:
            return np.empty(size)
        spare = self._spare[size]
        memory = spare.pop() if spare else np.empty(size)
        # Unlike a plain view, an array made from a buffer is kept alive by its own views.
        array = np.frombuffer(memory.data)
        weakref.finalize(array, spare.append, memory)
        return array

    def copy(self, values: Floats) -> Floats:
        array = self.empty(len(values))
        array[:] = values
        return array

    def release(self) -> None:
        """Give the spare memory back to the system."""
        while self._spare:
            self._spare.popitem()[1].clear()
