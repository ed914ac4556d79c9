"""Opening the files, folders and frames of one analysis, and choosing among sheets."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables.kinds import Kind, find_kind
from panelscale.tables.options import Options
from panelscale.tables.repeats import BY_ROW
from panelscale.tables.roles import places_named, prepare
from panelscale.tables.sources import FRAME, SUFFIXES, Source, open_file, open_frame, read_bytes
from panelscale.tables.table import Table

# What exports and simulations keep beside their tables of judgements.
_NOT_INPUT = re.compile(r"(audit|truth|readme|key)([\W_].*)?", re.IGNORECASE)


@dataclass
class Gathering:
    options: Options
    tables: list[tuple[Table, Kind]] = field(default_factory=list)
    contents: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    _columns_found: set[str] = field(default_factory=set)

    def open(self, sources: Sequence[Source]) -> None:
        paths = [
            p for s in sources if not isinstance(s, pd.DataFrame) for p in self._paths(Path(s))
        ]
        frames = [source for source in sources if isinstance(source, pd.DataFrame)]
        names = Counter(path.name for path in paths)
        for path in paths:
            name = path.name if names[path.name] == 1 else path.as_posix()
            content = self.contents[name] = read_bytes(path)
            self._add(open_file(path, name, content, self.options))
        for number, frame in enumerate(frames, 1):
            self._add([open_frame(frame, FRAME if len(frames) == 1 else f"frame {number}", "")])
        self._check_columns()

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
        named = [*self.options.columns.values(), *self.options.ignored]
        for table in sheets:
            self._columns_found |= {
                n
                for n in named
                if all(places_named(table, part) for part in n.split("+")) or places_named(table, n)
            }
        simulated = [prepare(table, self.options) for table in sheets]
        self.simulated |= any(simulated)
        found = [(table, find_kind(table, self.options)) for table in sheets]
        self.tables += found if len(found) == 1 or self.options.sheets else self._choose(found)

    def _choose(self, sheets: list[tuple[Table, Kind]]) -> list[tuple[Table, Kind]]:
        """The sheets that hold tables, unless two may be versions of the same."""
        known = [(table, kind) for table, kind in sheets if kind != Kind.UNKNOWN]
        known = (
            known
            or [(t, k) for t, k in sheets if len(t.headings) > 1 and len(t.rows)]
            or sheets[:1]
        )
        judgements = [
            (table.sheet, kind in (Kind.PAIRS, Kind.MATRIX))
            for table, kind in known
            if not (kind == Kind.BY_CASE and fold(table.sheet) in ("cases", "patients", "features"))
        ]
        if len({paired for _, paired in judgements}) < len(judgements):
            raise InputError(
                f"{sheets[0][0].name.rpartition(', sheet')[0]} has tables on several sheets: "
                f"{list_some(repr(sheet) for sheet, _ in judgements)}. Choose with --sheet NAME; "
                "given more than once, each sheet is a question of its own."
            )
        used = {table.sheet for table, _ in known}
        self.notes += [
            f"{t.name}: not read, as it holds no table of judgements or cases."
            for t, _ in sheets
            if t.sheet not in used
        ]
        return known

    def _check_columns(self) -> None:
        named = {*self.options.columns.values(), *self.options.ignored}
        if self.options.columns.get("reading") == BY_ROW:
            named.remove(BY_ROW)
        if self.tables and (unknown := sorted(named - self._columns_found)):
            table = self.tables[0][0]
            raise InputError(
                f"--column: no table has a column '{unknown[0]}'. "
                f"The headings of {table.name} are {table.quote_headings()}."
            )
