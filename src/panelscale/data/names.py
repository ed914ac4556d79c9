"""One fixed order for the names of cases and raters, so that the order of rows never matters."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from panelscale.data.arrays import Indices

_DIGITS = re.compile(r"\d+")


def natural_key(name: str) -> tuple[str, str]:
    """Sort "2" before "10", and "k2" before "k10"."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), name


def encode(names: ArrayLike, also: Iterable[str] = ()) -> tuple[tuple[str, ...], Indices]:
    """The distinct names, with those of `also`, in natural order; and each name's place there."""
    codes, seen = pd.factorize(pd.Series(names))
    seen = [str(name) for name in seen]
    ordered = tuple(sorted({*seen, *also}, key=natural_key))
    return ordered, pd.Index(ordered).get_indexer(seen).astype(np.int64)[codes]
