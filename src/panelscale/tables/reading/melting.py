"""From a sheet and its layout to entries."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from panelscale.data import Floats, Indices
from panelscale.data.spelling import fold, grade_key, is_blank, parse_number
from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some
from panelscale.tables import limits
from panelscale.tables.cells.sheet import UNCALCULATED, Sheet, letter, place_of, spelled
from panelscale.tables.cells.texts import (
    Texts,
    among,
    coded,
    constant,
    distinct,
    groups,
    join,
    respell,
    stack,
    take,
    tally,
)
from panelscale.tables.layout.record import BY_ROW, LABELS, SIDES, Column, Table
from panelscale.tables.reading.entries import Entries

COUNTED = {"counted", "included"}
STATUSES = {*COUNTED, "warm_up", "undone", "cannot_assess", "excluded"}
_MELTED_APART = {"nothing", "grade", "count", "about case", "about rater", "status", "simulated"}
_TIED = {"": 0, "0": 0, "no": 0, "1": 1, "yes": 1, "tie": 1}
_THOUSANDS = re.compile(r"[0-9]{1,3}[.,][0-9]{3}")


def status_of(text: str) -> str:
    return fold(text).replace("-", "_").replace(" ", "_")


@dataclass(frozen=True, eq=False)
class Body:
    """The rows of a sheet that count, under a layout that fits it."""

    sheet: Sheet
    table: Table
    cells: list[Texts]
    rows: Indices
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, sheet: Sheet, table: Table) -> Self:
        _check_fit(sheet, table)
        cells, rows = sheet.below(table.header, [row.row for row in table.left_out])
        body = cls(sheet, table, [*cells, constant("", len(rows))], rows)
        for column in table.columns:
            if len(column.cells) not in (0, len(rows)):
                raise _misfit(sheet, f"it names {len(column.cells)} rows of {len(rows)}")
            if column.cells:
                body.cells[place_of(column.column)] = coded(np.arange(len(rows)), column.cells)
            if "nothing" not in column.holds:
                refuse_uncalculated(sheet.name, column.heading, body[column])
        return body._counted() if table.holding("status") else body

    def __getitem__(self, column: Column) -> Texts:
        return self.cells[place_of(column.column)]

    @property
    def simulated(self) -> bool:
        answers = (text for c in self.table.holding("simulated") for text in distinct(self[c]))
        return any(grade_key(text) in ("yes", "1") for text in answers)

    def entries(self) -> Entries:
        """An entry for each row, with all that is true of the whole row."""
        table, size = self.table, len(self.rows)
        fixed = {"source": self.sheet.name, **table.labels}
        columns = {role: constant(text, size) for role, text in fixed.items()}
        for role in {role for column in table.columns for role in column.holds} - _MELTED_APART:
            side = [columns[role]] if role == "case" and role in fixed else []
            columns[role] = join([*(self[column] for column in table.holding(role)), *side])
        places = {column.heading: place_of(column.column) for column in table.columns}
        levels = {h: self.sheet.levels[p] for h, p in places.items() if p in self.sheet.levels}
        return Entries(columns, self.rows, levels)

    def _counted(self) -> Self:
        said = self[self.table.holding("status")[0]]
        status = respell(said, status_of)
        if (unknown := ~among(status, STATUSES)).any():
            fault = f"is no status: those are {list_some(sorted(STATUSES))}"
            self.entries().with_columns(status=said).refuse_texts("status", unknown, fault)
        counted = among(status, COUNTED)
        others = [f"{n:,} {s}" for s, n in sorted(tally(status).items()) if s not in COUNTED]
        note = f"used the {count_of(counted.sum(), 'row')} with status counted"
        note += f"; left out {list_some(others)}." if others else "."
        cells = [take(column, counted) for column in self.cells]
        return replace(self, cells=cells, rows=self.rows[counted], notes=(note,))


def refuse_uncalculated(source: str, heading: str, cells: Texts) -> None:
    if UNCALCULATED in cells.categories:
        raise InputError(
            f"{source}: the column '{heading}' holds formulas that were never calculated. Open the "
            "file in Excel or LibreOffice, let it recalculate, and save it again."
        )


def _misfit(sheet: Sheet, fault: str) -> InputError:
    return InputError(f"The layout does not fit {sheet.name}: {fault}. Edit one or the other.")


def _check_fit(sheet: Sheet, table: Table) -> None:
    for row in (*table.header, *(row.row for row in table.left_out)):
        if not (sheet.columns and 0 < row <= len(sheet.columns[0])):
            raise _misfit(sheet, f"there is no row {row}")
    for left in table.left_out:
        if sheet.start_of(left.row) != left.starts:
            raise _misfit(sheet, f"row {left.row} does not start with '{left.starts}'")
    headings = {letter(p): h for p, h in enumerate([*sheet.headings_in(table.header), ""])}
    for column in table.columns:
        if fold(headings.pop(column.column, "\0")) != fold(column.heading):
            raise _misfit(sheet, f"column {column.column} is not headed '{column.heading}'")
    for place, cells in enumerate(sheet.below(table.header)[0]):
        if letter(place) in headings and any(cells.categories):
            raise _misfit(sheet, f"it does not say what column {letter(place)} holds")


def melt_comparisons(body: Body) -> Entries:
    """Entries with `left`, `right`, and either a `choice` to interpret or a plain `outcome`."""
    several = len(body.table.holding("choice")) > 1
    entries = _melt(body, body.entries(), "choice" if several else "count")[0]
    if several and body.table.holding("count"):
        raise InputError(f"{body.sheet.name}: counts go with one column of choices, not several.")
    columns = dict(entries.columns)
    if "winner" in columns and "loser" in columns:
        tied = entries.numbers("tie", lambda text: _TIED.get(grade_key(text)), "is not yes or no")
        outcome = coded(tied, ["left", "tie"])
        columns.update(left=columns.pop("winner"), right=columns.pop("loser"), outcome=outcome)
    elif "left_score" in columns and "right_score" in columns:
        columns["choice"] = _higher(entries)
    elif "loser" in columns:
        columns |= {"choice": columns.pop("loser"), "against": constant("yes", len(entries))}
    elif "choice" in columns and not body.table.holding("choice"):
        columns["outcome"] = columns.pop("choice")
    if not ({"left", "right"} <= set(columns) and {"choice", "outcome"} & set(columns)):
        raise InputError(f"{body.sheet.name} needs left, right and choice, or winner and loser.")
    return replace(entries, columns=columns)


def _higher(entries: Entries) -> Texts:
    """The side with the higher score. Without both scores, no choice was made."""

    def score(text: str) -> float | None:
        return np.inf if is_blank(text) else parse_number(text)

    left, right = (entries.numbers(f"{side}_score", score, "is not a score") for side in SIDES)
    higher = np.select([np.isinf(left + right), left > right, left < right], [0, 1, 2], 3)
    return coded(higher, ["", *SIDES, "tie"])


def melt_grades(body: Body) -> Entries:
    """An entry for each cell of grades. Counts become that many cases, or that many raters."""
    table, entries = body.table, body.entries()
    answers, counted = table.holding("grade"), bool(table.holding("count"))
    lacking = {"case", "rater"}.difference(entries.columns, *(c.labels for c in answers))
    if counted and "rater" in lacking and "case" in lacking:
        entries = entries.with_columns(case=_numbered(np.zeros(len(entries))))
    entries, row = _melt(body, entries, "count")
    if counted:
        counts = read_counts(entries, step=1).astype(np.int64)
        limits.check_shape(body.sheet.name, counts.sum(), len(answers) + 1)
        again = np.repeat(np.arange(len(entries)), counts)
        entries, row = entries.select(again), row[again]
        body = replace(body, cells=[take(cells, row) for cells in body.cells])
    if counted and "rater" in lacking:
        within = groups(entries["case"], entries["question"], entries["condition"])
        entries = entries.with_columns(rater=_numbered(within), anonymous=entries["anonymous"])
    for role in lacking.difference(entries.columns):
        entries = entries.with_columns(**{role: _numbered(np.zeros(len(entries)))})
    parts = [entries] * ("grade" in entries)  # where the headings of the counts are grades
    parts += [_melt(body, entries, "grade")[0]] if answers else []
    if not parts:
        raise InputError(f"{body.sheet.name} holds no grades.")
    entries = Entries.stack(parts)
    if table.labels.get("reading") == BY_ROW:
        cell = groups(*(entries[role] for role in ("case", "rater", "question", "condition")))
        entries = entries.with_columns(reading=_numbered(cell))
    elif any("read" not in fold(column.heading) for column in table.holding("reading")):
        entries = entries.with_columns(occasion=entries["occasion"])  # not always repeats
    if table.truth:
        standard = respell(entries["rater"], lambda name: "yes" * (name == table.truth))
        entries = entries.with_columns(standard=standard)
    return entries


def _numbered(group: np.ndarray) -> Texts:
    """The rows of each group, numbered from 1."""
    turn = pd.Series(group).groupby(group).cumcount().to_numpy()
    return coded(turn, [str(number + 1) for number in range(turn.max(initial=0) + 1)])


def _melt(body: Body, entries: Entries, role: str) -> tuple[Entries, Indices]:
    """The entries once for each column that holds `role`, with its labels; and their old places."""
    if not (columns := body.table.holding(role)):
        return entries, np.arange(len(entries))
    cells = [body[column] for column in columns]
    for total in body.table.holding("total")[: role == "count"]:  # its label is for the rest
        whole, *parts = (
            read_counts(entries.with_columns(count=own), 0.5) for own in (body[total], *cells)
        )
        columns, cells = [*columns, total], [*cells, coded(*spelled(whole - sum(parts)))]
    line, row = np.divmod(np.arange(len(columns) * len(entries)), max(len(entries), 1))
    entries = entries.select(row) if len(columns) > 1 else entries
    melted = {role: stack(cells)}
    melted["heading"] = coded(line, [column.heading for column in columns])
    for label in LABELS:
        if any(names := [column.labels.get(label, "") for column in columns]):
            own = coded(line, [name or body.table.labels.get(label, "") for name in names])
            melted[label] = join([entries[label], own]) if body.table.holding(label) else own
    return entries.with_columns(**melted), row


def read_counts(entries: Entries, step: float) -> Floats:
    def count(text: str) -> float | None:
        number = 0 if is_blank(text) or fold(text) == "x" else parse_number(text)
        fits = number is not None and 0 <= number <= limits.COUNT and not number % step
        return number if fits and not _THOUSANDS.fullmatch(text) else None

    fault = f"is not a count from 0 to {limits.COUNT:,}, whole and with no mark between thousands"
    return entries.numbers("count", count, fault)
