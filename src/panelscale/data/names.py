"""One fixed order for the names of cases and raters, so that the order of rows never matters."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from panelscale.data.arrays import Indices
from panelscale.data.column import Column

Names = ArrayLike | Column

_DIGITS = re.compile(r"([0-9]+)")
_PADDED_TO = 20
_LONGEST_NUMBER = 18  # digits that fit in 64 bits


def natural_key(name: str) -> tuple[str, str]:
    """Sort "2" before "10", and "k2" before "k10"."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(_PADDED_TO), name), name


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
    return tuple(np.fromiter(texts, object, len(texts))[order].tolist()), place.take(column.codes)


def _natural_order(names: list[str]) -> Indices:
    numbers = _serial_numbers(names)
    if numbers is not None:
        order = np.argsort(numbers)
        if np.diff(numbers[order]).all():
            return order
    keys = _padded(names)
    if len(set(keys)) < len(keys) or len(keys) != len(names):  # as for "1" and "01"
        return np.array(sorted(range(len(names)), key=lambda n: natural_key(names[n])), np.int64)
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


def _padded(names: list[str]) -> list[bytes]:
    """Keys that sort as those of `natural_key` do, made for all names at once."""
    text = np.frombuffer("\0".join(names).encode(errors="surrogatepass"), np.uint8)
    digit = (text >= ord("0")) & (text <= ord("9"))
    start, end = np.flatnonzero(np.diff(digit, prepend=False, append=False)).reshape(-1, 2).T
    room = np.ones(len(text), np.int64)
    room[start] += (min(_PADDED_TO, np.max(end - start, initial=0)) - (end - start)).clip(0)
    padded = np.full(room.sum(), ord("0"), np.uint8)
    padded[room.cumsum() - 1] = text
    return padded.tobytes().split(b"\0")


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
