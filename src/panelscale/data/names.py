"""One fixed order for the names of cases and raters, so that the order of rows never matters."""

import re
from collections.abc import Iterable
from os.path import commonprefix

import numpy as np
from numpy.typing import ArrayLike

from panelscale.data.arrays import Indices
from panelscale.data.column import Column

Names = ArrayLike | Column

_DIGITS = re.compile(r"\d+")
_LONGEST_NUMBER = 18  # digits that fit in 64 bits


def natural_key(name: str) -> tuple[str, str]:
    """Sort "2" before "10", and "k2" before "k10"."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), name


def as_column(names: Names) -> Column:
    return names if isinstance(names, Column) else Column.of(names)


def encode(names: Names, also: Iterable[str] = ()) -> tuple[tuple[str, ...], Indices]:
    """The distinct names, with those of `also`, in natural order; and each name's place there."""
    column = as_column(names)
    texts = column.texts
    if others := set(also):
        texts = [*texts, *others.difference(texts)]
    order = _natural_order(texts)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return tuple(np.array(texts, object)[order].tolist()), place[column.codes]


def _natural_order(names: list[str]) -> Indices:
    numbers = _serial_numbers(names)
    if numbers is not None:
        order = np.argsort(numbers)
        if np.diff(numbers[order]).all():
            return order
    keys = [natural_key(name) for name in names]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


def _serial_numbers(names: list[str]) -> Indices | None:
    """The numbers of names that differ in nothing else, as most long lists of names do."""
    sample = names[:: max(1, len(names) // 50)]
    before = commonprefix(sample).rstrip("0123456789")
    after = commonprefix([name[len(before) :][::-1] for name in sample]).rstrip("0123456789")[::-1]
    frame, joined = f"{after}\n{before}", "\n".join([after, *names, before])
    if not names or joined.count(frame) != len(names) + 1:
        return None
    digits = joined.replace(frame, " ")
    if not digits.replace(" ", "").encode(errors="replace").isdigit():
        return None
    if digits.count(" ") != len(names) + 1:
        return None
    numbers = np.fromstring(digits, np.int64, sep=" ")
    return numbers if len(numbers) == len(names) and numbers.max() < 10**_LONGEST_NUMBER else None


def sort_order(*keys: Indices) -> Indices:
    """The stable order by the first key, then the second... Keys are not negative."""
    rows = np.arange(len(keys[0]))
    widths = [int(key.max(initial=0)).bit_length() for key in (*keys, rows)]
    if sum(widths) > 63:
        return np.lexsort(keys[::-1])
    # Sorting plain numbers that hold all the keys is many times faster than sorting by each key.
    packed = keys[0].astype(np.int64)
    for key, width in zip((*keys[1:], rows), widths[1:], strict=True):
        packed <<= width
        packed |= key
    packed.sort()
    packed &= (1 << widths[-1]) - 1
    return packed
