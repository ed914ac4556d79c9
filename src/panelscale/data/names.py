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
    """The distinct names, with those of `also`, in natural order; and each name's place there."""
    codes, values = pd.factorize(pd.Series(names), use_na_sentinel=False)
    places, texts = pd.factorize(np.array([*map(str, values.tolist()), *also], object))
    keys: list = _padded("\0".join(texts.tolist())).split("\0")  # all at once, which is quicker
    if not len(set(keys)) == len(keys) == len(texts):  # as for "1" and "01"
        keys = list(map(natural_key, texts))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    return tuple(texts[order].tolist()), order.argsort()[places][codes]


def _padded(text: str) -> str:
    parts = _DIGITS.split(text)
    parts[1::2] = map(str.zfill, parts[1::2], repeat(_PADDED_TO))
    return "".join(parts)
