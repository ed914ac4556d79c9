"""Opening the files, folders and frames of one analysis, and choosing among sheets."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path
from typing import Self

import pandas as pd

from panelscale.data.column import Column
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables.kinds import ABOUT_CASES, PAIRED, Kind, Sorted, find_kind, raters_own
from panelscale.tables.options import Options
from panelscale.tables.preparing import prepare
from panelscale.tables.repeats import BY_ROW
from panelscale.tables.sources import (
    FRAME,
    SUFFIXES,
    Source,
    as_path,
    open_file,
    open_frame,
    read_bytes,
)
from panelscale.tables.table import Table

# What exports and simulations keep beside their tables of judgements.
_NOT_INPUT = re.compile(r"(audit|truth|readme|key)([\W_].*)?", re.IGNORECASE)
_SHEET_OF_NOTES = re.compile(r"code ?book|legend|key|notes?|read ?me|instructions?|summary|info")
_AUDIT_LOG = ["at", "actor", "action", "detail"]


@dataclass
class Gathering:
    options: Options
    tables: list[Sorted] = field(default_factory=list)
    contents: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    _headings: set[str] = field(default_factory=set)

    @classmethod
    def open(cls, sources: Sequence[Source], options: Options) -> Self:
        if not sources:
            raise InputError("Give at least one table of grades or comparisons.")
        found = cls(options)
        frames = [source for source in sources if isinstance(source, pd.DataFrame)]
        given = [as_path(source) for source in sources if not isinstance(source, pd.DataFrame)]
        paths = [file for path in given for file in found._paths(path)]
        names = Counter(path.name for path in paths)
        for path in paths:
            name = path.name if names[path.name] == 1 else path.as_posix()
            content = found.contents[name] = read_bytes(path)
            found._add(open_file(path, name, content, options))
        for number, frame in enumerate(frames, 1):
            found._add([open_frame(frame, FRAME if len(frames) == 1 else f"frame {number}", "")])
        found._drop_empty()
        found._check_columns()
        found._name_raters()
        return found

    def notes_on(self, tables: list[Sorted]) -> list[str]:
        return [*(note for table, _ in tables for note in table.notes), *self.notes]

    def hashes(self) -> dict[str, str]:
        return {name: hashlib.sha256(held).hexdigest() for name, held in self.contents.items()}

    def _paths(self, path: Path) -> Iterator[Path]:
        if not path.is_dir():
            yield path
            return
        files = [
            file
            for file in sorted(path.iterdir())
            if file.suffix.lower() in SUFFIXES and not file.name.startswith((".", "~$"))
        ]
        others = [file for file in files if _NOT_INPUT.fullmatch(file.stem) or file.is_dir()]
        if len(others) == len(files):
            raise InputError(f"The folder {path} holds no tables (CSV, Excel or the like).")
        if others:
            self.notes.append(f"Not read: {list_some(file.name for file in others)}.")
        yield from (file for file in files if file not in others)

    def _add(self, sheets: list[Table]) -> None:
        if sheets[0].headings[:4] == _AUDIT_LOG:
            self.notes.append(f"Not read: {sheets[0].name}, which is a study's log.")
            return
        for table in sheets:
            self._headings.update(map(fold, table.headings))
            self.simulated |= prepare(table, self.options)
        found = [(table, find_kind(table, self.options)) for table in sheets]
        as_they_are = len(found) == 1 or len(raters_own(found, self.options)) == len(found)
        self.tables += found if as_they_are or self.options.sheets else self._choose(found)

    def _choose(self, sheets: list[Sorted]) -> list[Sorted]:
        """The sheets that hold tables, unless two may be versions of the same."""
        known: list[Sorted] = [(table, kind) for table, kind in sheets if kind != Kind.UNKNOWN]
        filled = [(t, kind) for t, kind in sheets if len(t.headings) > 1 and len(t.rows)]
        data = [(t, kind) for t, kind in known if not _SHEET_OF_NOTES.fullmatch(fold(t.sheet))]
        chosen = (known if all(starmap(_is_about_cases, data)) else data) or filled or sheets[:1]
        judgements = {
            table.sheet: kind in PAIRED
            for table, kind in chosen
            if not _is_about_cases(table, kind)
        }
        if len(set(judgements.values())) < len(judgements):
            raise InputError(
                f"{sheets[0][0].name.rpartition(', sheet')[0]} has tables on several sheets: "
                f"{list_some(map(repr, judgements))}. Choose with --sheet NAME; given more than "
                "once, each sheet is a question of its own."
            )
        self.notes += [
            f"{sheet[0].name}: not read, as it seems to hold no judgements or cases."
            for sheet in sheets
            if sheet not in chosen
        ]
        return chosen

    def _drop_empty(self) -> None:
        empty = [table for table, _ in self.tables if not (len(table.rows) and table.headings)]
        for table in empty:
            self.notes += [f"{table.name} is empty: it has no rows below a header.", *table.notes]
        self.tables = [(table, kind) for table, kind in self.tables if table not in empty]
        if not self.tables:
            raise InputError("\n".join(self.notes))

    def _name_raters(self) -> None:
        """Make tidy tables of the files or sheets that each hold one rater's grades."""
        own = raters_own(self.tables, self.options)
        in_one_file = len({table.name.rpartition(", sheet")[0] or table.name for table in own}) == 1
        raters = [table.sheet if in_one_file else table.stem for table in own]
        for table, rater in zip(own, raters, strict=True):
            table.headings.append("rater")
            table.columns.append(Column.repeat(rater, len(table.rows)))
            table.stem = "grades"
        self.tables = [(table, Kind.TIDY if table in own else kind) for table, kind in self.tables]
        if own:
            each = "sheet" if in_one_file else "file"
            self.notes.append(f"Took each {each} as one rater's grades: {list_some(raters, 15)}.")

    def _check_columns(self) -> None:
        named = {*self.options.columns.values(), *self.options.ignored}
        if self.options.columns.get("reading") == BY_ROW:
            named.remove(BY_ROW)
        unknown = [
            name
            for name in sorted(named)
            if fold(name) not in self._headings
            and not self._headings.issuperset(map(fold, name.split("+")))
        ]
        if unknown:
            table = self.tables[0][0]
            raise InputError(
                f"--column: no table has a column '{unknown[0]}'. "
                f"The headings of {table.name} are {table.quote_headings()}."
            )


def _is_about_cases(table: Table, kind: Kind) -> bool:
    return kind == Kind.BY_CASE and bool(ABOUT_CASES.search(fold(table.sheet)))
