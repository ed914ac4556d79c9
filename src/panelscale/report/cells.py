"""A table's values as the text that the page shows."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelscale.data.wording import with_unit
from panelscale.report.blocks import Table

# A table that is too wide for a sheet of paper, in columns or in letters, continues underneath.
_MOST_COLUMNS, _MOST_LETTERS = 14, 105
_LONGEST_WORD, _PADDING = 30, 2
_FIGURES = re.compile(r"(?:[-−–+<>≥≤\d\s.,%()±×/]|to|of|over|under)*")


class Cell(NamedTuple):
    text: str
    number: bool
    marked: bool = False


class Grid(NamedTuple):
    header: list[Cell]
    rows: list[list[Cell]]


def show_number(value: float, digits: int = 2) -> str:
    """With a true minus sign, and a dash where there is no value."""
    return "–" if pd.isna(value) else f"{value:z,.{digits}f}".replace("-", "−")


def show_interval(low: float, high: float, digits: int = 2) -> str:
    return "–" if pd.isna(low) else f"{show_number(low, digits)} to {show_number(high, digits)}"


def show_estimate(
    estimate: Iterable[float], kind: str = "", digits: int = 2, unit: str = ""
) -> str:
    """As in "0.35 (0.23 to 0.47)", or with the `kind` CI, "0.35 (95% CI 0.23 to 0.47)"."""
    value, low, high = estimate
    limits = f" ({kind and f'95% {kind} '}{show_interval(low, high, digits)})"
    return with_unit(show_number(value, digits), unit) + ("" if pd.isna(low) else limits)


def percent(share: float) -> str:
    """Never rounded to certainty."""
    if pd.isna(share):
        return "–"
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def split_table(table: Table) -> list[Grid]:
    """The rows that are shown, in parts narrow enough to print, each with the rows' names."""
    frame = table.frame.head(table.rows)
    marked = np.zeros(frame.shape, bool) if table.marked is None else table.marked.to_numpy()
    header, columns = [], []
    for place, (name, values) in enumerate(frame.items()):
        texts = [_show(value) for value in values.astype(object)]
        number = place > 0 and all(_FIGURES.fullmatch(text) for text in texts)
        header.append(Cell(str(name), number))
        columns.append([Cell(text, number, marked[row, place]) for row, text in enumerate(texts)])
    letters = sum(
        narrowest(head, cells) + _PADDING for head, cells in zip(header, columns, strict=True)
    )
    names = [0] if len(header) < 3 or header[1].number else [0, 1]
    others = np.arange(len(names), len(columns))
    count = max(-(-len(others) // _MOST_COLUMNS), -(-letters // _MOST_LETTERS))
    parts = [[*names, *part] for part in np.array_split(others, max(1, min(count, len(others))))]
    return [
        Grid([header[c] for c in part], [[columns[c][r] for c in part] for r in range(len(frame))])
        for part in parts
    ]


def narrowest(head: Cell, cells: Iterable[Cell]) -> int:
    """A column's width in letters, if words wrap and figures do not."""
    words = head.text.split(" ")
    for cell in cells:
        words += [cell.text] if cell.number else cell.text.split(" ")
    return min(max(map(len, words)), _LONGEST_WORD)


def _show(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return show_number(int(value), 0)
    if isinstance(value, float | np.floating):
        return show_number(float(value))
    return "–" if value is None or value is pd.NA else str(value)
