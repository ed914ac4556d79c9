"""Judgements as text, one an entry, whatever the layout they came in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn, Self

import numpy as np

from panelscale.data import Flags, Floats, Indices
from panelscale.data.names import natural_key
from panelscale.data.spelling import find_incomparable, parse_number
from panelscale.errors import InputError
from panelscale.tables import limits
from panelscale.tables.cells.sheet import Levels
from panelscale.tables.cells.texts import Texts, among, constant, distinct, each, stack, take, tally
from panelscale.tables.doubts import Doubt, Rival, offer
from panelscale.tables.reading.identifiers import merge_spellings

_MOST_FAULTS_NAMED = 8
_NA_IN_FRAMES = " (pandas reads the name NA as missing: pass the file's path instead.)"


@dataclass(frozen=True)
class Entries:
    """Columns by role. `source`, `heading` and `rows` say where each entry was typed."""

    columns: Mapping[str, Texts]
    rows: Indices
    levels: Mapping[str, Levels]  # by heading

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        roles = {role for part in parts for role in part.columns}
        columns = {role: stack([part[role] for part in parts]) for role in roles}
        levels = {heading: own for part in parts for heading, own in part.levels.items()}
        return cls(columns, np.concatenate([part.rows for part in parts]), levels)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Texts:
        return self.columns[role] if role in self else constant("", len(self))

    @property
    def source(self) -> str:
        return " and ".join(sorted(distinct(self["source"])))

    def with_columns(self, **columns: Texts) -> Self:
        return replace(self, columns={**self.columns, **columns})

    def select(self, keep: Flags | Indices) -> Self:
        if keep.dtype == np.bool_ and keep.all():
            return self
        columns = {role: take(column, keep) for role, column in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[keep])

    def split(self, role: str) -> Iterator[tuple[str, Self]]:
        """The entries of each question, or of each condition."""
        names, _ = merge_spellings(self[role])
        if (count := len(names.categories)) > limits.QUESTIONS:
            raise InputError(
                f"{self.source} has {count:,} {role}s; the limit is {limits.QUESTIONS:,}."
            )
        if count < 2:
            return iter([(name, self) for name in distinct(names)])
        self.require(role)
        places = np.split(names.codes.argsort(kind="stable"), np.bincount(names.codes).cumsum())
        return zip(distinct(names), map(self.select, places), strict=False)

    def where(self, entry: int) -> str:
        heading = self["heading"][entry]
        column = f", column '{heading}'" if heading not in ("", "grade", "count") else ""
        return f"{self['source'][entry]}, row {self.rows[entry]}{column}"

    def refuse(
        self, bad: Flags, fault: Callable[[int], str], remedy: str, rivals: Iterable[Rival] = ()
    ) -> NoReturn:
        """Stop, naming the place and the fault of the first few bad entries."""
        entries = np.flatnonzero(bad)
        first = entries[np.argsort(self.rows[entries], kind="stable")[:_MOST_FAULTS_NAMED]]
        lines = [f"{self.where(entry)}: {fault(entry)[: 2 * limits.PHRASE]}." for entry in first]
        if len(entries) > len(lines):
            lines.append(f"There are {len(entries) - len(lines):,} more like these.")
        raise Doubt("\n".join([*lines, remedy]), *rivals)

    def refuse_texts(
        self, role: str, bad: Flags, fault: str, remedy: str = "Mend it.", *rivals: Rival
    ) -> NoReturn:
        """Stop at texts that mean nothing in their column. A few may stand for no answer."""
        odd = sorted(distinct(take(self[role], bad)), key=natural_key)
        if len(odd) < 4 and 2 * bad.sum() <= len(bad):
            rivals = offer("it stands for no answer", bad.sum(), missing=odd), *rivals
        self.refuse(bad, lambda entry: f"'{self[role][entry]}' {fault}", remedy, rivals)

    def numbers(self, role: str, number: Callable[[str], float | None], fault: str) -> Floats:
        """The number that each text stands for. A text that has none has the `fault`."""
        if (bad := np.isnan(numbers := each(self[role], number, np.float64))).any():
            self.refuse_texts(role, bad, fault)
        return numbers

    def refuse_incomparable(self, role: str, *rivals: Rival) -> None:
        if odd := find_incomparable(tally(self[role])):
            fault = "is not written like the other numbers"
            remedy = "Write them all in one unit, and with no mark between thousands."
            self.refuse_texts(role, among(self[role], odd), fault, remedy, *rivals)

    def require(self, *roles: str) -> None:
        for role in roles:
            if (empty := among(self[role], [""])).any():
                what = f"{role} case" if role in ("left", "right") else role
                remedy = f"Write the {what} on every row, or delete the row."
                remedy += _NA_IN_FRAMES if "frame" in self.source else ""
                self.refuse(empty, f"the {what} is empty".format, remedy)

    def seconds(self) -> Floats | None:
        return each(self["seconds"], parse_number, np.float64) if "seconds" in self else None
