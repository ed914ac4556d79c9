"""A table as text, under its header, without the titles and empty space around it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from panelscale.data import Flags, Indices
from panelscale.data.column import Column
from panelscale.data.spelling import fold, parse_number
from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.tables.cells import Cells, to_column
from panelscale.tables.header import read_header

_ROWS_SEARCHED_FOR_HEADER = 60
_FOOTNOTE = re.compile(r"[*#†`]|(notes?|source|legend|key)\b|.*[:=]|(\S+\s+){3}", re.IGNORECASE)


@dataclass(eq=False)
class Table:
    """`name` is for messages; `stem` names the question of a table that has no column for it."""

    name: str
    stem: str
    headings: list[str]
    columns: list[Column]
    rows: Indices  # as the user's editor numbers them
    folder: Path = Path()
    sheet: str = ""
    # The grades in order, for each heading whose column came with an order.
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        self.notes.append(f"{self.name}: {sentence}")

    def keep_rows(self, keep: Flags) -> None:
        if not keep.all():
            self.columns = [column.select(keep) for column in self.columns]
            self.rows = self.rows[keep]

    def drop_rows(self, drop: Flags, reason: str) -> None:
        if drop.any():
            self.note(f"left out {name_rows(self.rows[drop])}: {reason}.")
            self.keep_rows(~drop)

    def drop_columns(self, places: Iterable[int]) -> None:
        for place in sorted(places, reverse=True):
            del self.headings[place], self.columns[place]

    def quote_headings(self, places: Iterable[int] | None = None) -> str:
        places = range(len(self.headings)) if places is None else places
        return list_some(f"'{self.headings[place]}'" for place in places)

    def empty_in(self, places: Iterable[int]) -> Flags:
        """The rows that hold nothing in any of these columns."""
        empty = np.ones(len(self.rows), np.bool_)
        for place in places:
            empty &= self.columns[place].among([""])
            if not empty.any():
                break
        return empty

    def drop_empty_space(self) -> None:
        self.keep_rows(~self.empty_in(range(len(self.columns))))
        self.drop_columns(
            place
            for place, column in enumerate(self.columns)
            if not self.headings[place] and not any(column.texts)
        )

    def to_frame(self) -> pd.DataFrame:
        cells = {place: column.map(str) for place, column in enumerate(self.columns)}
        frame = pd.DataFrame(cells, pd.Index(self.rows, name="row"))
        return frame.set_axis(self.headings, axis="columns")


def name_rows(rows: Indices) -> str:
    if len(rows) > 5:
        return f"{count_of(len(rows), 'row')}, from row {rows[0]}"
    return f"{'row' if len(rows) == 1 else 'rows'} {list_some(rows)}"


def find_table(name: str, stem: str, grid: Sequence[Cells], named: Iterable[str]) -> Table:
    """The table in the cells of a file. `named` are headings that the user has mentioned."""
    top = [to_column(cells[:_ROWS_SEARCHED_FOR_HEADER]).map(str) for cells in grid]
    first_rows = [list(row) for row in zip(*top, strict=True)]
    if not any(map(any, first_rows)):
        return Table(name, stem, [], [], np.arange(0))
    header, headings = read_header(first_rows, {fold(heading) for heading in named})
    columns = [to_column(cells[header.stop :]) for cells in grid]
    table = Table(name, stem, headings, columns, np.arange(header.stop + 1, len(grid[0]) + 1))
    titles = [" ".join(filter(None, row))[:60] for row in first_rows[: header.start] if any(row)]
    if titles or len(header) > 1:
        below = f", below {list_some(map(repr, titles), 3)}" if titles else ""
        table.note(f"the header is {name_rows(np.array(header) + 1)}{below}.")
    _drop_key(table)
    table.drop_empty_space()
    table.drop_rows(_repeats_of_header(table), "the header again")
    return table


def _drop_key(table: Table) -> None:
    """Leave out a key to the grades that stands past an empty column, beside the first rows."""
    filled = [p for p, column in enumerate(table.columns) if table.headings[p] or any(column.texts)]
    key = next(
        (filled[n:] for n in range(len(filled) - 1, 1, -1) if filled[n] - filled[n - 1] > 1), []
    )
    if len(key) != 2 or not table.empty_in(key)[len(table.rows) // 2 :].all():
        return
    grades, meanings = (set(table.columns[place].texts) - {""} for place in key)
    elsewhere = {text for place in filled[:-2] for text in table.columns[place].texts}
    if (
        len(grades) == len(meanings) == (~table.empty_in(key)).sum() > 1
        and not meanings & elsewhere
    ):
        table.note(f"left out {table.quote_headings(key)}: a key beside the table.")
        table.drop_columns(key)


def _repeats_of_header(table: Table) -> Flags:
    """Files joined end to end keep their headers."""
    if not table.headings or all(
        parse_number(heading) is not None for heading in table.headings[1:]
    ):
        return np.zeros(len(table.rows), np.bool_)
    pairs = sorted(zip(table.columns, table.headings, strict=True), key=lambda p: len(p[0].texts))
    if not all(heading in column.texts for column, heading in pairs):
        return np.zeros(len(table.rows), np.bool_)
    return reduce(np.logical_and, (column.among([heading]) for column, heading in pairs))


def drop_footnotes(table: Table) -> None:
    """Leave out sentences that stand alone in the first column, below the table."""
    alone = table.empty_in(range(1, len(table.columns)))
    if alone.all() or not alone[-1]:
        return
    labels, end = table.columns[0], int(np.flatnonzero(~alone)[-1]) + 1
    if _FOOTNOTE.match(labels[end - 1]):  # the names themselves look like sentences
        return
    footnotes = (np.arange(len(alone)) >= end) & labels.map(_FOOTNOTE.match, np.bool_)
    table.drop_rows(np.logical_or.accumulate(footnotes), "a note below the table")
