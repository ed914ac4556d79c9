"""Columns of text as categoricals, so that work is done once for each distinct text."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from panelscale.data import Flags, Indices

Texts: TypeAlias = pd.Categorical  # with no unused category


def coded(codes: NDArray[Any], texts: Sequence[str] | NDArray[Any]) -> Texts:
    """Cell `i` is `texts[codes[i]]`. Texts may be equal, or unused."""
    codes = codes.astype(np.intp, copy=False)
    used = np.bincount(codes, minlength=len(texts)) > 0
    places = used.cumsum(dtype=np.int32) - 1
    kept = pd.Index(np.asarray(texts, object)[used], object)
    if not kept.is_unique:
        places[used], kept = kept.factorize()
    return pd.Categorical.from_codes(places.take(codes), kept, validate=False)


def constant(text: str, length: int) -> Texts:
    return pd.Categorical.from_codes(np.zeros(length, np.int8), pd.Index([text][:length], object))


def distinct(column: Texts) -> list[str]:
    return column.categories.tolist()


def tally(column: Texts) -> dict[str, int]:
    return dict(zip(distinct(column), np.bincount(column.codes).tolist(), strict=True))


def each(column: Texts, value: Callable[[str], object], dtype: DTypeLike = object) -> NDArray[Any]:
    return np.array(list(map(value, distinct(column))), dtype)[column.codes]


def among(column: Texts, texts: Iterable[str]) -> Flags:
    found = np.zeros(len(column.categories) + 1, np.bool_)
    found[column.categories.get_indexer(pd.Index(list(texts), object))] = True
    return found.take(column.codes) if found[:-1].any() else np.zeros(len(column), np.bool_)


def respell(column: Texts, spell: Callable[[str], str]) -> Texts:
    return coded(column.codes, list(map(spell, distinct(column))))


def take(column: Texts, cells: Flags | Indices | slice) -> Texts:
    return coded(column.codes[cells], column.categories.to_numpy())


def stack(columns: Sequence[Texts]) -> Texts:
    if len(columns) == 1:
        return columns[0]
    starts = np.cumsum([0, *(len(column.categories) for column in columns)])
    codes = [column.codes + start for column, start in zip(columns, starts, strict=False)]
    return coded(np.concatenate(codes), np.concatenate([c.categories for c in columns]))


def groups(*columns: Texts) -> Indices:
    """One number, from 0, for each combination of these columns' texts."""
    group = columns[0].codes.astype(np.int64)
    for column in columns[1:]:
        group = pd.factorize(group * len(column.categories) + column.codes)[0]
    return group


def join(columns: Sequence[Texts]) -> Texts:
    """The cells of each row as one name."""
    if len(columns) == 1:
        return columns[0]
    group = groups(*columns)
    first = np.unique(group, return_index=True)[1]
    parts = zip(*(column[first].tolist() for column in columns), strict=True)
    return coded(group, [" ".join(filter(None, part)) for part in parts])
