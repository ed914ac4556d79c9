"""Many cells of text, few of them different."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from panelscale.data.arrays import Flags, Indices

_GLANCE = 5000  # cells that usually show every rater and grade


@dataclass(frozen=True, eq=False)
class Column:
    """Cell `i` is `texts[codes[i]]`. The texts are distinct.

    Work on text is done once for each distinct text, which is what makes long tables quick.
    """

    codes: Indices
    texts: list[str]

    @classmethod
    def of(cls, cells: Any, spell: Callable[[Any], str] = str) -> Self:
        """From any values, each written out by `spell`."""
        codes, values = pd.factorize(pd.Series(cells), use_na_sentinel=False)
        return cls.merged(codes, [spell(value) for value in values.tolist()])

    @classmethod
    def merged(cls, codes: Indices, texts: list[str]) -> Self:
        """From texts of which some may be equal."""
        if len(set(texts)) == len(texts):
            return cls(codes, texts)
        place: dict[str, int] = {}
        places = np.array([place.setdefault(text, len(place)) for text in texts])
        return cls(places[codes], list(place))

    @classmethod
    def repeat(cls, text: str, length: int) -> Self:
        return cls(np.broadcast_to(np.int64(0), length), [text] if length else [])

    @classmethod
    def stack(cls, columns: Sequence[Self]) -> Self:
        """One column after another."""
        if all(column.texts is columns[0].texts for column in columns):
            return cls(np.concatenate([column.codes for column in columns]), columns[0].texts)
        starts = np.cumsum([0, *(len(column.texts) for column in columns)])
        codes = [column.codes + start for column, start in zip(columns, starts, strict=False)]
        return cls.merged(np.concatenate(codes), [t for column in columns for t in column.texts])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, cell: int) -> str:
        return self.texts[self.codes[cell]]

    @cached_property
    def joined(self) -> str:
        """All the texts as one, in which a single search shows whether any needs a closer look."""
        return "\0".join(["", *self.texts])

    @cached_property
    def _text_array(self) -> NDArray[np.object_]:
        return np.fromiter(self.texts, object, len(self.texts))

    @property
    def distinct(self) -> bool:
        return len(self.texts) == len(self.codes)

    def counts(self) -> dict[str, int]:
        """How many cells hold each text."""
        return dict(zip(self.texts, np.bincount(self.codes).tolist(), strict=True))

    def map(self, value: Callable[[str], object], dtype: DTypeLike = object) -> NDArray[Any]:
        """The `value` of each cell's text."""
        return np.array(list(map(value, self.texts)), dtype).take(self.codes)

    def respell(self, spell: Callable[[str], str]) -> Self:
        return self.merged(self.codes, [spell(text) for text in self.texts])

    def among(self, texts: Iterable[str]) -> Flags:
        """Which cells hold one of `texts`."""
        wanted = set(texts)
        if not wanted or (len(wanted) == 1 and min(wanted) not in self.texts):
            return np.zeros(len(self), np.bool_)
        return self.map(wanted.__contains__, np.bool_)

    def select(self, keep: Flags | Indices) -> Self:
        """Only these cells, and only the texts that they hold."""
        if len(self.texts) == 1:
            length = np.count_nonzero(keep) if keep.dtype == np.bool_ else len(keep)
            return self.repeat(self.texts[0], int(length))
        codes = self.codes[keep] if keep.dtype == np.bool_ else self.codes.take(keep)
        used = np.zeros(len(self.texts), np.bool_)
        used[codes[:_GLANCE]] = True
        if not used.all():
            used[codes] = True
        if used.all():
            return type(self)(codes, self.texts)
        kept = np.flatnonzero(used)
        place = np.empty(len(used), np.int64)
        place[kept] = np.arange(len(kept))
        return type(self)(place.take(codes), self._text_array[kept].tolist())
