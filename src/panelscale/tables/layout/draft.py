"""The layout of one sheet while it is being worked out."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from panelscale.data import Flags, Floats, Indices
from panelscale.data.spelling import find_missing, fold, grade_key, parse_number
from panelscale.errors import InputError, list_some
from panelscale.tables.cells.sheet import OVER, Sheet, letter
from panelscale.tables.cells.texts import among, constant, distinct, each, groups, take
from panelscale.tables.doubts import Doubt, Rival, offer
from panelscale.tables.layout import headings
from panelscale.tables.layout.evidence import Values
from panelscale.tables.layout.header import find_header
from panelscale.tables.layout.record import BY_ROW, FORMS, ROLES, Column, Row, Table
from panelscale.tables.layout.words import looks_like_grade
from panelscale.tables.options import Options
from panelscale.tables.reading.melting import COUNTED, STATUSES, status_of

_FOOTNOTE = re.compile(r"[*#†`]|(notes?|source|legend|key)\b|.*[:=]|(\S+\s+){3}", re.IGNORECASE)


class Draft:
    """Hands out the columns, and knows which are still `free`. It starts with the user's word."""

    def __init__(self, sheet: Sheet, options: Options) -> None:
        self.sheet, self.options = sheet, options
        self.own_name = sheet.title if sheet.name != sheet.file else sheet.path.stem
        self.header, self.titles = find_header(sheet, options)
        self.headings = sheet.headings_in(self.header)
        self.cells, self.rows = sheet.below(self.header)
        self.places = [p for p, c in enumerate(self.cells) if self.titles[p] or any(c.categories)]
        self.holds: Any = ""
        self.why = self.truth = ""
        self.across = ""  # what each column of grades stands for: a rater, a case or neither
        self.siblings = False  # whether other tables have the same form
        self.labels: dict[str, str] = {}
        self.left_out: list[Row] = []
        self.roles: dict[str, list[int]] = {}
        self.named: dict[int, dict[str, str]] = {place: {} for place in self.places}
        self.reasons: dict[int, str] = {}
        self.written: dict[int, tuple[str, ...]] = {}  # what is read in place of a column's cells
        self.heeded: set[object] = set()  # the options that were followed
        if len(self.rows):
            self._drop_extra_rows()
            self._take_named()
            self._take_marks()

    @property
    def free(self) -> list[int]:
        taken = {place for places in self.roles.values() for place in places}
        return [place for place in self.places if place not in taken]

    def of(self, *roles: str) -> list[int]:
        return [place for role in roles for place in self.roles.get(role, [])]

    def assign(self, role: str, *places: int, **labels: str) -> None:
        for place in places:
            self.roles.setdefault(role, []).append(place)
            self.named[place] |= labels

    def set_aside(self, places: Iterable[int], why: str) -> None:
        self.reasons |= dict.fromkeys(places := list(places), why)
        self.assign("nothing", *places)

    def add_column(self) -> int:
        """An empty one, past the last of the sheet."""
        place, self.cells = len(self.cells), [*self.cells, constant("", len(self.rows))]
        self.titles, self.headings = [*self.titles, ""], [*self.headings, ""]
        self.places, self.named[place] = [*self.places, place], {}
        return place

    def rank(self, role: str, place: int) -> int:
        return headings.rank_as(role, self.titles[place])

    def looks(self, kind: str, place: int) -> bool:
        return headings.looks(kind, self.titles[place])

    def candidates(self, role: str, least: int = headings.VAGUE) -> list[int]:
        """The columns that have the role, or else the free ones with the surest names for it."""
        ranks = {place: self.rank(role, place) for place in self.free}
        surest = min([least, *ranks.values()])
        return self.of(role) or [place for place, rank in ranks.items() if rank == surest]

    def claim(self, role: str, least: int = headings.VAGUE) -> list[int]:
        """Give the role to its column. Of two that only name the same things twice, to either."""
        if (places := self.candidates(role, least)) and not self.of(role):
            first = self.cells[places[0]]
            if role in ("case", "rater"):
                alike = all(self.surplus(p) == self.surplus(*places) for p in places)
            else:
                alike = all([*self.cells[place]] == [*first] for place in places[1:])
            if not alike:
                raise self.which(role, places, f"{self.quote(places)} could each be the {role}.")
            self.assign(role, places[0])
        return self.of(role)

    def doubt(self, reason: str, *ways: Rival | str) -> Doubt:
        """A way to read the table may be just a word for --layout."""
        rivals = (offer(FORMS[way], layout=way) if isinstance(way, str) else way for way in ways)
        return Doubt(f"{self.sheet.name}: {reason}", *rivals)

    def which(self, role: str, places: list[int], reason: str) -> Doubt:
        return self.doubt(reason, *(self.as_role(role, place) for place in places[:5]))

    def as_role(self, role: str, place: int, dropped: int = 0) -> Rival:
        meaning = f"{self.quote([place])} holds the {role}"
        return offer(meaning, dropped, column=self.option(role, place))

    def option(self, role: str, *places: int) -> str:
        return f"{role}={'+'.join(self.titles[place] or letter(place) for place in places)}"

    def quote(self, places: Iterable[int] | None = None) -> str:
        return list_some(f"'{self.titles[p]}'" for p in (self.places if places is None else places))

    def laid_out(self, *layouts: str) -> bool:
        """Whether --layout is one of these. The caller then follows it."""
        if asked := bool(self.options.layout) and self.options.layout in layouts:
            self.heeded.add("layout")
        return asked

    def names(self, place: int) -> list[str]:
        return distinct(self.cells[place])

    def top(self, place: int) -> np.ndarray:
        """Enough of a column's cells to judge by."""
        return np.asarray(self.cells[place][:500], object)

    def texts(self, place: int) -> list[str]:
        """The distinct answers in a column, or enough of them to judge by."""
        texts = self.names(place)[:500]
        return sorted(set(texts) - find_missing(texts, self.options.missing))

    def count(self, place: int, texts: Iterable[str] | None = None) -> int:
        return int(among(self.cells[place], self.texts(place) if texts is None else texts).sum())

    def is_graded(self, place: int) -> bool:
        """Whether most cells look like grades or numbers."""
        given = {fold(label) for scale in self.options.scales.values() for label in scale.labels}
        good = [text for text in self.texts(place) if looks_like_grade(text) or fold(text) in given]
        return 2 * self.count(place, good) > self.count(place)

    def values(self, places: Iterable[int], rows: int = 2000) -> Values:
        return Values.of([self.cells[place] for place in places], self.options.missing, rows)

    def counts(self, *places: int) -> Floats:
        """The first rows of these columns as numbers, with 0 where there is none."""
        return np.nan_to_num(self.values(places).sizes)

    def are_counts(self, *places: int) -> bool:
        numbers = (parse_number(t) for place in places for t in self.texts(place) if fold(t) != "x")
        return all(number is not None and number >= 0 and number.is_integer() for number in numbers)

    def groups(self, *places: int) -> Indices:
        return groups(*(self.cells[place] for place in places))

    def surplus(self, *places: int) -> int:
        """How many rows repeat an earlier one in these columns."""
        if len(places) == 1:
            return len(self.rows) - len(self.cells[places[0]].categories)
        return len(self.rows) - 1 - int(self.groups(*places).max())

    def follows(self, place: int, keys: list[int]) -> bool:
        """Whether a column has one value, where it has any, for each combination of the keys."""
        filled = ~among(self.cells[place], [""])
        key, both = (np.bincount(self.groups(*own)[filled]) for own in (keys, [*keys, place]))
        return np.count_nonzero(key) == np.count_nonzero(both)

    def leave_out(self, rows: Flags, why: str) -> None:
        self.left_out += [Row(n, self.sheet.start_of(n), why) for n in self.rows[rows].tolist()]
        self._keep(~rows)
        if not len(self.rows):
            raise InputError(f"{self.sheet.name} holds no judgements: every row is {why}.")

    def set_aside_unnamed(self) -> None:
        """Numbers under no heading may be a nameless rater, or half of an unquoted "2,5"."""
        first = min(set(self.places) - set(self.free) - set(self.of("nothing")), default=0)
        for place in (place for place in self.free if headings.is_unnamed(self.titles[place])):
            cells = self.cells[place]
            numbers = each(cells, lambda text: parse_number(text) is not None, np.bool_)
            # Long tables that were joined, as by `concat`, each bring their own row numbers.
            graded = 2 * self.surplus(place) > len(cells) and not all(
                map(self.of, ("case", "rater"))
            )
            if numbers.any() and (place > first or graded):
                raise Doubt(
                    f"{self.sheet.name}, row {self.rows[numbers][0]}: '{cells[numbers][0]}' is in "
                    "a column with no heading. Name it, or mend a row with a separator too many.",
                    offer("it is not needed", numbers.sum(), column=f"ignore={letter(place)}"),
                )
            self.set_aside([place], "it only numbers the rows" if numbers.any() else "no heading")

    def finish(self) -> Table:
        if self.holds == "nothing":
            return Table(self.sheet.file, self.sheet.title, why=self.why)
        holds: dict[int, tuple[str, ...]] = dict.fromkeys(self.places, ())
        parts = dict.fromkeys(self.places, 0)
        for role, places in self.roles.items():
            if role not in ROLES[self.holds]:
                self.heeded -= {option for option in self.options.columns if option[0] == role}
                continue
            holds |= {place: (*holds[place], role) for place in places}
            if places != sorted(places) and role in ("case", "rater", "left", "right"):
                parts |= {place: part for part, place in enumerate(places, 1)}
        columns = []
        for place, own in holds.items():
            said = own or ("nothing",), self.named[place], parts[place], self.reasons.get(place, "")
            cells = self.written.get(place, ())
            columns.append(Column(letter(place), self.headings[place], *said, cells))
        rows = tuple(sorted(self.left_out, key=lambda row: row.row))
        whole = self.holds, self.why, self.header, self.labels, self.truth
        return Table(self.sheet.file, self.sheet.title, *whole, rows, tuple(columns))

    def _keep(self, rows: Flags) -> None:
        if not rows.all():
            self.cells, self.rows = [take(column, rows) for column in self.cells], self.rows[rows]

    def _drop_extra_rows(self) -> None:
        """Sentences that stand alone below the table, and the headers of files that were joined."""
        first, *others = (self.cells[place] for place in self.places)
        if others and not any(column[-1] for column in others):
            full = np.flatnonzero(np.any([~among(column, [""]) for column in others], 0))
            if len(full) and not _FOOTNOTE.match(first[full[-1]]):  # as the names themselves may
                notes = (np.arange(len(first)) > full[-1]) & each(first, _FOOTNOTE.match, np.bool_)
                self.leave_out(np.logical_or.accumulate(notes), "a note below the table")
        pairs = [(self.cells[place], self.headings[place]) for place in self.places[::-1]]
        worded = any(parse_number(heading) is None for _, heading in pairs[:-1])
        if worded and self.header and all(heading in c.categories for c, heading in pairs):
            self.leave_out(np.all([among(c, [h]) for c, h in pairs], 0), "the header again")

    def _take_named(self) -> None:
        def find(name: str) -> list[int]:
            own = {p: (self.titles[p], *self.headings[p].split(OVER)) for p in self.places}
            places = [place for place in own if fold(name) in map(fold, own[place])]
            unnamed = (p for p in own if headings.is_unnamed(self.titles[p]) and letter(p) == name)
            return places or [*unnamed] or [p for p in own if name == f"column {letter(p)}"]

        for role, name in self.options.columns:
            parts = [find(part)[:1] for part in name.split("+")]
            places = find(name) or ([part[0] for part in parts] if all(parts) else [])
            if role == "ignore":
                self.set_aside(places, "as asked")
            elif places:
                self.assign(role, *places)
            elif (role, name) == ("reading", BY_ROW):
                self.labels["reading"] = BY_ROW
            if places or self.labels.get(role) == name:
                self.heeded.add((role, name))

    def _take_marks(self) -> None:
        """The columns with which a study or a simulation marks its rows."""
        for place in self.candidates("simulated"):
            if {*map(grade_key, self.names(place))} <= {"yes", "no", "1", "0", ""}:
                self.claim("simulated")
        for place in self.candidates("status")[:1]:
            if not STATUSES.isdisjoint(map(status_of, self.names(place))):
                self.claim("status")
                self._keep(each(self.cells[place], lambda t: status_of(t) in COUNTED, np.bool_))
