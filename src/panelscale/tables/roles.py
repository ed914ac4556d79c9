"""Which column is which."""

import numpy as np

from panelscale.data import Indices
from panelscale.data.column import Column
from panelscale.data.spelling import fold, parse_number
from panelscale.errors import InputError
from panelscale.tables.headings import is_unnamed, rank_as
from panelscale.tables.options import Options
from panelscale.tables.table import Table

# How sure a heading is: the role's own name or the user's choice, a synonym, or a word like "ID".
EXACT, SYNONYM, VAGUE = range(3)


class Roles:
    """Hands out the columns of a table, each once, and knows which are left."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        self.free = list(range(len(table.headings)))
        self._named = {
            role: place
            for role, name in options.columns.items()
            for place in places_named(table, name)[:1]
        }

    def candidates(self, role: str) -> list[int]:
        """The free columns with the surest names for a role."""
        if role in self._named:
            return [self._named[role]] if self._named[role] in self.free else []
        ranked = sorted(
            (rank, self.table.headings[place], place)
            for place in self.free
            if (rank := rank_as(role, self.table.headings[place]))
            and place not in self._named.values()
        )
        return [place for rank, _, place in ranked if rank[0] == ranked[0][0][0]]

    def has(self, *roles: str) -> bool:
        return all(self.candidates(role) for role in roles)

    def surely_has(self, role: str) -> bool:
        return self.has(role) and self.rank(role) < VAGUE

    def was_named(self, role: str | None) -> bool:
        return role in self._named

    def rank(self, role: str) -> int:
        rank = rank_as(role, self.table.headings[self.candidates(role)[0]])
        return EXACT if rank is None or self.was_named(role) else min(rank[0], VAGUE)

    def peek(self, role: str) -> Column:
        return self.table.columns[self.candidates(role)[0]]

    def claim(self, role: str) -> int | None:
        """The place of a role's column. Of two that only name the same things twice, either."""
        places = self.candidates(role)
        if not places:
            return None
        columns = [self.table.columns[place] for place in places]
        if not all(_interchangeable(role, columns[0], other) for other in columns[1:]):
            raise InputError(
                f"{self.table.name}: {self.table.quote_headings(places)} could each be the {role}. "
                f"Say which with --column {role}=NAME, or rename the other."
            )
        self.free.remove(places[0])
        return places[0]

    def take(self, *roles: str) -> dict[str, Column]:
        """The columns of those roles that the table has."""
        places = {role: self.claim(role) for role in roles}
        return {role: self.table.columns[p] for role, p in places.items() if p is not None}

    def set_aside(self, places: list[int], reason: str) -> None:
        if places:
            self.table.note(f"left out {self.table.quote_headings(places)}: {reason}.")
            self.free = [place for place in self.free if place not in places]

    def refuse_unnamed_numbers(self) -> None:
        """Numbers under no heading may be a nameless rater, or half of an unquoted "2,5"."""
        for place in self.free:
            column, heading = self.table.columns[place], self.table.headings[place]
            if is_unnamed(heading) and (numbers := _cells_with_numbers(column)).size:
                raise InputError(
                    f"{self.table.name}, row {self.table.rows[numbers[0]]}: "
                    f"'{column[numbers[0]]}' is in a column with no heading. Give the column a "
                    "name in a header of one row, or delete it; or mend the row if it has one "
                    "separator too many."
                )


def _cells_with_numbers(column: Column) -> Indices:
    return np.flatnonzero(column.map(lambda text: parse_number(text) is not None, np.bool_))


def _interchangeable(role: str, one: Column, other: Column) -> bool:
    if role not in ("case", "rater"):
        return bool((one.map(str) == other.map(str)).all())
    pairs = np.unique(one.codes * len(other.texts) + other.codes)
    return len(pairs) == len(one.texts) == len(other.texts)


def places_named(table: Table, name: str) -> list[int]:
    return [place for place, heading in enumerate(table.headings) if fold(heading) == fold(name)]
