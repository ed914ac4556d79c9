"""One fixed order for the names of cases and raters, so that the order of rows never matters."""

import re
from collections.abc import Iterable
from itertools import repeat
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from panelscale.data.arrays import Indices

Names: TypeAlias = ArrayLike | pd.Categorical

_DIGITS = re.compile(r"([0-9]+)")
_PADDED_TO = 20


def natural_key(name: str) -> tuple[str, str]:
    """Sort "2" before "10", and "k2" before "k10"."""
    return _padded(name), name


def encode(names: Names, also: Iterable[str] = ()) -> tuple[tuple[str, ...], Indices]:
    """The distinct names, with those of `also`, in natural order; and each name's place there.

    A categorical brings all its categories, used or not.
    """
    if isinstance(names, pd.Categorical):
        codes, values = names.codes, names.categories
    else:
        codes, values = pd.factorize(pd.Series(names), use_na_sentinel=False)
    texts = [*map(str, values.tolist()), *also]
    digits, lengths = "".join(texts), {*map(len, texts)}
    keys: np.ndarray
    if digits.isascii() and digits.isdigit() and lengths <= {*range(1, _PADDED_TO)}:
        keys = np.fromiter(map(int, texts), np.uint64)
        order = keys.argsort()
    else:
        padded = _padded("\0".join(texts)).split("\0")  # all at once, which is much quicker
        keys = np.array(padded, object)
        order = np.array(sorted(range(len(padded)), key=padded.__getitem__))
    ranked = keys[order]
    if len(keys) != len(texts) or (ranked[1:] == ranked[:-1]).any():  # as for "1" and "01"
        ordered = pd.Index(sorted(set(texts), key=natural_key), object)
        return tuple(ordered), ordered.get_indexer(texts)[codes]
    return tuple(np.array(texts, object)[order].tolist()), order.argsort()[codes]


def _padded(text: str) -> str:
    parts = _DIGITS.split(text)
    parts[1::2] = map(str.zfill, parts[1::2], repeat(_PADDED_TO))
    return "".join(parts)
