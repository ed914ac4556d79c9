"""Judgements as text, one an entry, whatever the layout they came in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn, Self

import numpy as np

from panelscale.data import Flags, Floats, Indices
from panelscale.data.column import Column
from panelscale.data.spelling import parse_number
from panelscale.errors import InputError
from panelscale.tables import limits
from panelscale.tables.identifiers import merge_spellings
from panelscale.tables.table import Table

_MOST_FAULTS_NAMED = 8


@dataclass(frozen=True)
class Entries:
    """Columns by role. `source`, `heading` and `rows` say where each entry was typed."""

    columns: Mapping[str, Column]
    rows: Indices
    levels: tuple[str, ...] = ()  # the grades in order, if they came with one
    # Columns with no role, which may explain why two rows look alike.
    unused: Mapping[str, Column] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        table: Table,
        columns: Mapping[str, Column],
        rows: Indices | None = None,
        levels: tuple[str, ...] = (),
    ) -> Self:
        rows = table.rows if rows is None else rows
        constant = {"source": table.name, "question": table.stem}
        filled = {role: Column.repeat(text, len(rows)) for role, text in constant.items()}
        return cls({**filled, **columns}, rows, levels)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        roles = {role for part in parts for role in part.columns}
        columns = {role: Column.stack([part[role] for part in parts]) for role in roles}
        levels = {part.levels for part in parts}
        rows = np.concatenate([part.rows for part in parts])
        return cls(columns, rows, levels.pop() if len(levels) == 1 else ())

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Column:
        return self.columns[role] if role in self else Column.repeat("", len(self))

    @property
    def source(self) -> str:
        return " and ".join(sorted(self["source"].texts))

    def title(self, question: str) -> str:
        """The source, and the question unless that is named after it."""
        source = self.source
        named = question in (source.rpartition(".")[0], "grades", "comparisons")
        return source if named else f"{source}, question '{question}'"

    def with_columns(self, **columns: Column) -> Self:
        return replace(self, columns={**self.columns, **columns})

    def select(self, keep: Flags | Indices) -> Self:
        if keep.dtype == np.bool_:
            return self if keep.all() else self.select(np.flatnonzero(keep))
        return replace(
            self,
            columns={role: column.select(keep) for role, column in self.columns.items()},
            rows=self.rows[keep],
            unused={name: column.select(keep) for name, column in self.unused.items()},
        )

    def by_question(self) -> Iterator[tuple[str, Self]]:
        self.require("question")
        questions, _ = merge_spellings(self["question"])
        if len(questions.texts) > limits.QUESTIONS:
            raise InputError(
                f"{self.source} has {len(questions.texts):,} questions; the limit is "
                f"{limits.QUESTIONS:,}. If that column holds the cases, give --column case=NAME."
            )
        if len(questions.texts) == 1:
            yield questions.texts[0], self
            return
        order = np.argsort(questions.codes.astype(np.int16), kind="stable")  # sorted by counting
        groups = np.split(order, np.cumsum(np.bincount(questions.codes))[:-1])
        for question, entries in zip(questions.texts, groups, strict=False):
            yield (
                question,
                self.with_columns(question=Column.repeat(question, len(self))).select(entries),
            )

    def where(self, entry: int) -> str:
        heading = self["heading"][entry]
        return f"{self['source'][entry]}, row {self.rows[entry]}" + (
            f", column '{heading}'" if heading else ""
        )

    def refuse(self, bad: Flags, fault: Callable[[int], str], remedy: str) -> NoReturn:
        """Stop, naming the place and the fault of the first few bad entries."""
        entries = np.flatnonzero(bad)
        entries = entries[np.argsort(self.rows[entries], kind="stable")]
        lines = [
            f"{self.where(entry)}: {fault(entry)[: 2 * limits.PHRASE]}."
            for entry in entries[:_MOST_FAULTS_NAMED]
        ]
        if len(entries) > len(lines):
            lines.append(f"There are {len(entries) - len(lines):,} more like these.")
        raise InputError("\n".join([*lines, remedy]))

    def require(self, role: str) -> None:
        if (empty := self[role].among([""])).any():
            what = f"{role} case" if role in ("left", "right") else role
            self.refuse(
                empty,
                lambda entry: f"the {what} is empty",
                f"Write the {what} on every row, or delete the row."
                + " (pandas reads the name NA as missing: pass the file's path instead.)"
                * ("frame" in self.source),
            )

    def seconds(self) -> Floats | None:
        if "seconds" not in self:
            return None
        return self["seconds"].map(parse_number, np.float64)
