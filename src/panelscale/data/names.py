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
    digits = "".join(texts)
    if (
        digits.isascii()
        and digits.isdigit()
        and all(0 < n < _PADDED_TO for n in {*map(len, texts)})
    ):
        keys: list = list(map(int, texts))
    else:
        keys = _padded("\0".join(texts)).split("\0")  # all at once, which is much quicker
    if not len(set(keys)) == len(keys) == len(texts):  # as for "1" and "01"
        ordered = pd.Index(sorted(set(texts), key=natural_key), object)
        return tuple(ordered), ordered.get_indexer(texts)[codes]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return tuple(map(texts.__getitem__, order)), np.argsort(order)[codes]


def _padded(text: str) -> str:
    parts = _DIGITS.split(text)
    parts[1::2] = map(str.zfill, parts[1::2], repeat(_PADDED_TO))
    return "".join(parts)
