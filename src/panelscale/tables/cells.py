"""Turning the values that a file or frame holds into the text that someone typed."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from panelscale.data.column import Column
from panelscale.tables.writing import unguard

# A column as a library hands it over: fixed-width UTF-8 bytes, or any values.
Cells = NDArray[Any]

_INVISIBLE = "\x1a\ufeff\u200b\u200e\u200f"
# Some programs write ="001" so that Excel keeps the zeros.
_QUOTED_FORMULA = re.compile(r'^="([^"]*)"$')
# An odd multiplier, which can be undone, spreads like texts evenly over pandas' hash table.
_SCRAMBLE = 0x9E3779B97F4A7C15
_UNSCRAMBLE = pow(_SCRAMBLE, -1, 2**64)
_SHORT = 2**16


def spell(value: object) -> str:
    """A value as it was typed: a spreadsheet holds case 12 as 12.0, and a date as its midnight."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def to_column(cells: Cells, from_file: bool = True) -> Column:
    if cells.dtype.kind == "S":
        codes, distinct = _factorize_bytes(cells)
        joined = b"\0".join(distinct.tolist()).decode(errors="replace")
        texts = joined.split("\0") if len(cells) else []
    else:
        if cells.dtype in (np.float16, np.float32):  # widened, 0.1 would be 0.100000001
            cells = cells.astype(str).astype(np.float64)
        try:
            codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        except TypeError:  # a spreadsheet's errors, or lists in a frame, cannot be hashed
            codes, distinct = pd.factorize(np.array([spell(cell) for cell in cells], object))
        texts = [spell(value) for value in distinct.tolist()]
        joined = "\0".join(texts)
    if from_file and any(mark in joined for mark in f"'={_INVISIBLE}"):
        return Column.merged(codes, [_unwrap(text) for text in texts])
    stripped = list(map(str.strip, texts))
    untouched = cells.dtype.kind == "S" and stripped == texts
    return Column(codes, texts) if untouched else Column.merged(codes, stripped)


def _unwrap(text: str) -> str:
    """Text without what programs put around it in a file."""
    return unguard(_QUOTED_FORMULA.sub(r"\1", text.strip().strip(_INVISIBLE))).strip()


def _factorize_bytes(cells: Cells) -> tuple[NDArray[np.int64], Cells]:
    """Compare eight bytes at a time, as numbers, so that no cell becomes a Python string."""
    words = np.ascontiguousarray(cells).view(np.uint64).reshape(len(cells), cells.itemsize // 8)
    codes, distinct = _factorize(words[:, 0])
    parts = distinct[:, None]
    for word in words.T[1:]:
        if word.any():
            word_codes, values = _factorize(word)
            codes, pairs = _factorize((codes * len(values) + word_codes).view(np.uint64))
            parts = np.column_stack([parts[pairs // len(values)], values[pairs % len(values)]])
    return codes, np.ascontiguousarray(parts).view(f"S{8 * parts.shape[1]}").ravel()


def _factorize(words: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    if words.max(initial=0) < _SHORT:  # one or two characters, as most grades are
        short = words.view(np.int64)
        seen = np.bincount(short) > 0
        return (np.cumsum(seen) - 1).take(short), np.flatnonzero(seen).view(np.uint64)
    # Left to itself, pandas makes a table for every cell to differ, which outgrows the cache.
    codes, distinct = pd.factorize(words * np.uint64(_SCRAMBLE), size_hint=1024)
    return codes, distinct * np.uint64(_UNSCRAMBLE)
