"""A file, a sheet of a workbook or a frame, as the text that someone typed."""

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from panelscale.data import Indices
from panelscale.tables.cells.texts import Texts, among, coded, take
from panelscale.tables.writing import unguard

UNCALCULATED = "#UNCALCULATED"
# Stands between the parts of a heading that is spread over several rows.
OVER = " / "

_INVISIBLE = "\x1a\ufeff\u200b\u200e\u200f"
# Some programs write ="001" so that Excel keeps the zeros.
_QUOTED_FORMULA = re.compile(r'^="([^"]*)"$')


@dataclass(frozen=True)
class Levels:
    """The labels that came with a column, in order, each with its code if it has one."""

    codes: Mapping[str, str]
    nominal: bool = False


@dataclass(frozen=True, eq=False)
class Sheet:
    """`name` is for messages. `headings` are given where they are no row, as in a frame."""

    file: str
    name: str
    columns: Sequence[Texts]
    path: Path = Path()
    title: str = ""
    headings: Sequence[str] | None = None
    levels: Mapping[int, Levels] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    _bodies: dict[tuple, tuple[list, Indices]] = field(default_factory=dict)

    def top(self, rows: int) -> list[list[str]]:
        return [list(row) for row in zip(*(c[:rows].tolist() for c in self.columns), strict=True)]

    def start_of(self, row: int) -> str:
        return next(filter(None, (column[row - 1] for column in self.columns)), "")

    def headings_in(self, header: Sequence[int]) -> list[str]:
        if self.headings is not None:
            return list(self.headings)
        cells = ([column[row - 1] for row in header] for column in self.columns)
        return [OVER.join(filter(None, parts)) for parts in cells]

    def below(self, header: Sequence[int], without: Sequence[int] = ()) -> tuple[list, Indices]:
        """The columns under the header without empty rows, and the numbers of their rows."""
        if (key := (max(header, default=0), *without)) not in self._bodies and self.columns:
            keep = np.logical_or.reduce([~among(column, [""]) for column in self.columns])
            keep[: key[0]] = keep[np.array(without, np.int64) - 1] = False
            self._bodies[key] = [take(c, keep) for c in self.columns], np.flatnonzero(keep) + 1
        return self._bodies.get(key, ([], np.arange(0)))


def letter(place: int) -> str:
    """A column's name in a spreadsheet."""
    return (letter(place // 26 - 1) if place >= 26 else "") + chr(65 + place % 26)


def place_of(letters: str) -> int:
    return sum((ord(c) - 64) * 26**power for power, c in enumerate(letters.upper()[::-1])) - 1


def spell(value: Any) -> str:
    """A value as it was typed: a spreadsheet holds case 12 as 12.0, and a date as its midnight."""
    if isinstance(value, str | bytes):
        return (value if isinstance(value, str) else value.decode(errors="replace")).strip()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def typed(codes: Indices, texts: list[str]) -> Texts:
    """A file's column, without what programs put around its texts."""
    if any(map("".join(texts).__contains__, f"'={_INVISIBLE}")):
        texts = [unguard(_QUOTED_FORMULA.sub(r"\1", t.strip().strip(_INVISIBLE))) for t in texts]
    return coded(codes, list(map(str.strip, texts)))


def spelled(values: Any) -> tuple[Indices, list[str]]:
    """Any values, as codes and texts."""
    if values.dtype in (np.float16, np.float32):  # widened, 0.1 would be 0.100000001
        values = values.astype(str).astype(np.float64)
    try:
        codes, seen = pd.factorize(values, use_na_sentinel=False)
    except TypeError:  # a spreadsheet's errors, or lists in a frame, cannot be hashed
        codes, seen = pd.factorize(np.array([spell(value) for value in values], object))
    return codes, [spell(value) for value in seen.tolist()]
