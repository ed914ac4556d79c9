"""Putting the rows of a record in one order."""

import numpy as np
from numpy.typing import ArrayLike

from panelscale.data.arrays import Floats, Indices


def sort_together(*keys: ArrayLike) -> list[Indices]:
    """Sort rows by the first key, then the second... Keys count from 0, and may be constants."""
    given = [np.asarray(key, np.int64) for key in keys]
    columns = np.broadcast_arrays(*given)
    widths = [int(key.max(initial=0)).bit_length() for key in given]
    if sum(widths) > 63:
        order = np.lexsort(columns[::-1])
        return [column[order] for column in columns]
    # Sorting plain numbers that hold all the keys is many times faster than sorting by each key.
    packed = columns[0].copy()
    for column, width in zip(columns[1:], widths[1:], strict=True):
        if width:
            packed <<= width
            packed |= column
    packed.sort()
    unpacked = []
    for width in widths[:0:-1]:
        unpacked.append(packed & ((1 << width) - 1) if width else np.zeros(len(packed), np.int64))
        packed >>= width
    return [packed, *unpacked[::-1]]


def rank_values(values: ArrayLike) -> tuple[Floats, Indices]:
    """The distinct numbers in order, and each one's place there: a key for `sort_together`."""
    return np.unique(np.asarray(values, np.float64), return_inverse=True)
