"""One fixed order for the names of cases and raters, so that the order of rows never matters."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from panelscale.data.arrays import Indices
from panelscale.data.column import Column

Names = ArrayLike | Column

_DIGITS = re.compile(r"([0-9]+)")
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
    return tuple(np.fromiter(texts, object, len(texts))[order].tolist()), place[column.codes]


def _natural_order(names: list[str]) -> Indices:
    numbers = _serial_numbers(names)
    if numbers is not None:
        order = np.argsort(numbers)
        if np.diff(numbers[order]).all():
            return order
    # The order of `natural_key`, with the digits of all names padded in one pass.
    parts = _DIGITS.split("\0".join(name.replace("\0", "") for name in names))
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    keys = list(map("\0".join, zip("".join(parts).split("\0"), names, strict=False)))
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


def _serial_numbers(names: list[str]) -> Indices | None:
    """The numbers of names that differ in nothing else, as most long lists of names do."""
    parts = _DIGITS.split(names[0]) if names else []
    if len(parts) < 3:
        return None
    before, after = "".join(parts[:-2]), parts[-1]
    frame, joined = f"{after}\n{before}", "\n".join([after, *names, before])
    digits = joined.replace(frame, " ")
    if not digits.replace(" ", "").encode(errors="replace").isdigit():
        return None
    if not digits.count(" ") == joined.count(frame) == len(names) + 1:
        return None
    numbers = np.fromstring(digits, np.int64, sep=" ")
    return numbers if len(numbers) == len(names) and numbers.max() < 10**_LONGEST_NUMBER else None
