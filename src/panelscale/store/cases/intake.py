"""One import's changes to the cases: what is new, what is known, and what a table corrects.

A view is its content. Of several files with the same content, the one in the table stands for it.
"""

from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath
from typing import NamedTuple

from panelscale.data.spelling import fold
from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some
from panelscale.images.encoding import decode_full
from panelscale.store.cases.grouping import all_views, by_case, has_id, neutral_code, regroup
from panelscale.store.cases.pictures import picture_path
from panelscale.store.cases.table import CaseRow
from panelscale.store.models import Case, View, random_key
from panelscale.store.study import Study, audit

VIEWS_PER_COMMIT = 100
_AMONG_PICTURES = "it is a text among pictures"
_CORRECTABLE = (
    *("name", "conditions", "position", "source", "file"),
    *("copies", "checked", "marks", "display"),
)


@dataclass
class ImportReport:
    """`added` and `already_there` count pictures, stacks and texts; `cases` are the new ones."""

    added: int = 0
    already_there: int = 0
    cases: int = 0
    described: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)  # file, reason
    notes: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str:
        if self.described and not self.added:
            return f"Added details of {count_of(self.described, 'case')}"
        views = f" and {count_of(self.added, 'view')}" * (self.added != self.cases)
        return f"Added {count_of(self.cases, 'case')}{views}"


class Sighting(NamedTuple):
    """A file with a view's content, and its row in the table, if it has one."""

    source: str
    file: str
    row: CaseRow


def _slot(view: View) -> tuple[str, frozenset[str]]:
    return fold(view.name), frozenset(map(fold, view.conditions))


class Intake:
    def __init__(self, study: Study, source: str) -> None:
        self.study, self.source, self.protocol = study, source, study.written_protocol()
        self.report = ImportReport()
        self.known = {view.fingerprint: view for view in all_views()}
        self.cases = {view.case.code: view.case for view in self.known.values()}
        self.sightings: dict[str, list[Sighting]] = defaultdict(list)
        # Rows that speak of a case, whichever its files: its details, or a text to go with it.
        self.rows: list[CaseRow] = []
        self._earlier, self._views_before = set(self.known), by_case(self.known.values())
        self._files = {(view.source, view.file) for view in self.known.values()}
        self._series = {v.origin.get("series"): v for v in self.known.values() if v.is_stack}
        self._unsaved: list[View] = []

    @property
    def has_pictures(self) -> bool:
        return any(view.picture for view in self.known.values())

    def is_new(self, file: str, fingerprint: str, row: CaseRow, series: str = "") -> bool:
        """Whether the file is to be added. If not, it has been accounted for."""
        if fingerprint in self.known:
            self.sightings[fingerprint].append(Sighting(self.source, file, row))
            return False
        for holder in [] if row.names_folder else self._views_before.get(row.case, []):
            is_mended = holder.doubtful and series == holder.origin.get("series")
            if _slot(holder) == row.slot[1:] and not is_mended:
                self.report.skipped.append(
                    (file, f"the case '{row.case}' is already {holder.file}")
                )
                return False
        return True

    def add(self, view: View, row: CaseRow) -> None:
        earlier = self._series.get(view.origin.get("series") or "none")
        if earlier and earlier.doubtful and view.display["slices"] > earlier.display["slices"]:
            view.pk, view.case = earlier.pk, earlier.case
            view.name, view.conditions, view.position = (
                earlier.name,
                earlier.conditions,
                earlier.position,
            )
            self.known.pop(earlier.fingerprint, None)
            self._series.pop(view.origin["series"])
            self.report.notes.append(f"{view.file} takes the place of a stack that lacked slices.")
        else:
            if earlier and not row.case:
                view.marks, view.doubtful = (
                    [*view.marks, f"its series is also in {earlier.case.code}"],
                    True,
                )
            code = row.case or neutral_code(view, self.cases)
            self.report.cases += code not in self.cases
            view.case = self.cases.setdefault(
                code, Case(code=code, side=row.side, details=row.details)
            )
        # Another upload, or another CD in the same drive, may have had a file of this name.
        sources = (self.source if n == 1 else f"{self.source} ({n})" for n in count(1))
        view.source = next(each for each in sources if (each, view.file) not in self._files)
        _label(view, row)
        self.known[view.fingerprint] = view
        self.sightings[view.fingerprint].append(Sighting(view.source, view.file, row))
        self._unsaved.append(view)
        self.report.added += 1
        self.report.notes += [f"{view.file}: {mark}." for mark in view.marks]
        if len(self._unsaved) >= VIEWS_PER_COMMIT or view.is_stack:
            self.commit()

    def commit(self) -> None:
        views, self._unsaved = self._unsaved, []
        if views:
            with self.study.change():
                cases = {view.case.code: view.case for view in views}
                Case.objects.bulk_create(case for case in cases.values() if case.pk is None)
                View.objects.filter(pk__in=[view.pk for view in views if view.pk]).delete()
                View.objects.bulk_create(views)
                audit("imported", f"{len(cases)} cases")

    def finish(self) -> None:
        """Give each view that was met its file and its row."""
        self.commit()
        views, rows = list(self.known.values()), {}
        before = {view: deepcopy(_correctable(view)) for view in views}
        stood = {view: deepcopy(_standing(view)) for view in views}
        for fingerprint, sightings in self.sightings.items():
            is_earlier = fingerprint in self._earlier
            if (view := self.known.get(fingerprint)) and (
                row := self._choose_file(view, sightings, is_earlier)
            ):
                self.report.already_there += is_earlier
                rows[view] = row
                if row.spacing and view.picture and not view.display:  # from the first format
                    full = picture_path(self.study, view.picture, "full").read_bytes()
                    view.display = {"width": decode_full(full).width}
                _label(view, row)
        self._require_room(rows)
        with self.study.change():
            regroup(views, {view.fingerprint: row.case for view, row in rows.items() if row.case})
            cases = by_case(views)
            self._describe(cases, [(view.case.code, row) for view, row in rows.items()])
            if self.report.added and self.has_pictures:
                self._mark_texts(cases.values())
            for view in views:
                if _correctable(view) != before[view]:
                    view.save()
            self._add_texts(cases)
            earlier = (view for view in views if view.fingerprint in self._earlier)
            if corrected := len({view.case for view in earlier if _standing(view) != stood[view]}):
                audit("corrected", f"{corrected} cases")
                self.report.notes.append(
                    f"Corrected the id, side or details of {count_of(corrected, 'case')}."
                )

    def _choose_file(
        self, view: View, sightings: list[Sighting], is_earlier: bool
    ) -> CaseRow | None:
        """The row of the file that stands for the view, unless all of these are mere copies."""
        own = [
            each for each in sightings if each.file == view.file or each.row.case == view.case.code
        ]
        listed = [each for each in own + sightings * (not has_id(view.case)) if each.row.number]
        # Of "knee - Copy" and "knee", the original.
        originals = [each for each in sightings if _stem(each.file) in _stem(view.file)]
        unlisted = own if is_earlier else sorted(originals, key=lambda each: len(_stem(each.file)))
        chosen = next(iter(listed + unlisted), None)
        others = [each for each in sightings if each is not chosen]
        copies = [*view.copies, *([each.source, each.file] for each in others)]
        if chosen and chosen not in own:
            copies.append([view.source, view.file])
            view.source, view.file = chosen.source, chosen.file
        row = chosen and chosen.row
        for other in others:
            if row and other.row.case == row.case and other.row.slot[2] != row.slot[2]:
                row = row.also_under(other.row)
            else:
                self.report.skipped.append((other.file, f"it is a duplicate of {view.file}"))
        # A copy of the same name adds no way to name the view, unless its row has been needed.
        key = (lambda file: file) if view.conditions else (lambda file: PurePosixPath(file).name)
        names = {key(file): [source, file] for source, file in copies}
        names.pop(key(view.file), None)
        view.copies = sorted(names.values())
        return row

    def _require_room(self, rows: dict[View, CaseRow]) -> None:
        """An id that another case has, and keeps, is more likely a slip than a further view."""
        renamed = {view.case.code for view, row in rows.items() if row.case}
        staying = by_case(view for view in self.known.values() if view.case.code not in renamed)
        for view, row in rows.items():
            for other in [] if row.names_folder else staying.get(row.case, []):
                if _slot(other) == _slot(view):
                    raise InputError(
                        f"'{row.case}' would be the id of {other.file} and {view.file}."
                    )

    def _describe(self, cases: dict[str, list[View]], rows: list[tuple[str, CaseRow]]) -> None:
        overruled = {}
        unfiled = [row for row in self.rows if row.case and not row.file]
        if absent := [*dict.fromkeys(row.case for row in unfiled if row.case not in cases)]:
            self.report.notes.append(f"The study has no case {list_some(absent, len(absent))}.")
        self.report.described = len({row.case for row in unfiled} - {*absent})
        for code, row in rows + [(row.case, row) for row in unfiled if row.case in cases]:
            case = cases[code][0].case
            side = case.side if case.side_by_hand else row.side or case.side
            if side != case.side and (case.side or self.protocol.mirrors(side)):
                for view in cases[code]:
                    view.checked &= not view.picture  # what was checked was another side
            if row.side not in ("", side):
                overruled[code] = True
            # A table of further views may leave blank what the first one said.
            given = {
                key: cell
                for key, cell in row.details.items()
                if cell or not (row.has_labels and key in case.details)
            }
            if (side, details := case.details | given) != (case.side, case.details):
                case.side, case.details = side, details
                case.save()
        if overruled:
            self.report.notes.append(
                "The table gives another side than you set under Check pictures for "
                f"{list_some(overruled, len(overruled))}. Yours stays."
            )

    def _mark_texts(self, cases: Iterable[list[View]]) -> None:
        """A letter that came with the radiographs must not pass for a checked case."""
        for view, *others in cases:
            if view.text and not others and _AMONG_PICTURES not in view.marks:
                view.checked, view.marks = False, [*view.marks, _AMONG_PICTURES]
                self.report.notes.append(f"{view.file}: {_AMONG_PICTURES}. Check or remove it.")

    def _add_texts(self, cases: dict[str, list[View]]) -> None:
        """Such as an AI's suggestion. Many cases may have the same, so it goes by its place."""
        for row in self.rows:
            if row.text and row.has_labels and row.case in cases:
                new = View(case=cases[row.case][0].case, fingerprint=random_key(), checked=True)
                _label(new, row)
                new.name, new.source = "" if row.file else new.name, self.source
                own = [view for view in cases[row.case] if view.text and _slot(view) == _slot(new)]
                view = next(iter(own), new)
                if view is new:
                    cases[row.case].append(new)
                if view.text != row.text:
                    self.report.added += view is new
                    view.text, view.file = row.text, f"row {row.number}"
                    view.save()


def _label(view: View, row: CaseRow) -> None:
    if row.view is not None:
        view.name, view.position = row.view, row.position
    if row.names_folder:
        view.name = view.name or view.origin.get("name", "")
    if row.conditions is not None:
        view.conditions = list(row.conditions)
    if row.spacing and view.display:
        view.display = view.display | {"spacing": row.spacing}


def _stem(file: str) -> str:
    return PurePosixPath(file).stem


def _correctable(view: View) -> list[object]:
    return [getattr(view, name) for name in _CORRECTABLE]


def _standing(view: View) -> tuple:
    case = view.case
    return case.code, case.side, case.details, view.name, view.conditions
