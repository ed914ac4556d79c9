"""One import's changes to the cases: what is new, what is known, and what a table corrects.

A case is its content. Of several files with the same content, the one in the table stands for it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath
from typing import NamedTuple

from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some
from panelscale.store.cases.table import CaseRow
from panelscale.store.models import Case
from panelscale.store.study import Study, audit

CASES_PER_COMMIT = 100
_AMONG_PICTURES = "it is a text among pictures"
_CORRECTABLE = ("code", "source", "file", "copies", "side", "checked", "details", "marks")


@dataclass
class ImportReport:
    added: int = 0
    already_there: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)  # file, reason
    notes: list[str] = field(default_factory=list)


class Sighting(NamedTuple):
    """A file with a case's content, and its row in the table, if it has one."""

    source: str
    file: str
    row: CaseRow


class Intake:
    def __init__(self, study: Study, source: str) -> None:
        self.study, self.source, self.protocol = study, source, study.written_protocol()
        self.report = ImportReport()
        self.known = {case.fingerprint: case for case in Case.objects.order_by("pk")}
        self.sightings: dict[str, list[Sighting]] = defaultdict(list)
        self._earlier = set(self.known)
        self._by_code = {case.code: case for case in self.known.values()}
        self._files = {(case.source, case.file) for case in self.known.values()}
        self._unsaved: list[Case] = []

    @property
    def has_pictures(self) -> bool:
        return any(case.picture for case in self.known.values())

    def is_new(self, file: str, fingerprint: str, row: CaseRow) -> bool:
        """Whether the file is to be added. If not, it has been accounted for."""
        if fingerprint in self.known:
            self.sightings[fingerprint].append(Sighting(self.source, file, row))
            return False
        if holder := self._by_code.get(row.case):
            self.report.skipped.append((file, f"the case '{row.case}' is already {holder.file}"))
        return holder is None

    def add(self, file: str, fingerprint: str, row: CaseRow, **content: object) -> None:
        code = row.case or next(c for c in _neutral_codes(fingerprint) if c not in self._by_code)
        # Another upload, or another CD in the same drive, may have had a file of this name.
        sources = (self.source if n == 1 else f"{self.source} ({n})" for n in count(1))
        source = next(each for each in sources if (each, file) not in self._files)
        case = Case(code=code, source=source, file=file, fingerprint=fingerprint, **content)
        case.side, case.details = row.side, row.details
        self.known[fingerprint] = self._by_code[code] = case
        self.sightings[fingerprint].append(Sighting(source, file, row))
        self._unsaved.append(case)
        self.report.added += 1
        if len(self._unsaved) >= CASES_PER_COMMIT:
            self.commit()

    def commit(self) -> None:
        cases, self._unsaved = self._unsaved, []
        if cases:
            with self.study.change():
                Case.objects.bulk_create(cases)
                audit("imported", f"{len(cases)} cases")

    def finish(self) -> None:
        """Give each case that was met its file and its row."""
        self.commit()
        cases = self.known.values()
        before = {case.fingerprint: _correctable(case) for case in cases}
        corrected, overruled = 0, []
        for fingerprint, sightings in self.sightings.items():
            case, is_earlier = self.known[fingerprint], fingerprint in self._earlier
            if row := self._choose_file(case, sightings, is_earlier):
                self.report.already_there += is_earlier
                corrected += self._follow(case, row) and is_earlier
                overruled += [case.code] * bool(row.side and row.side != case.side)
        if self.report.added and self.has_pictures:
            self._mark_texts()
        changed = [case for case in cases if _correctable(case) != before[case.fingerprint]]
        self._save(changed, corrected)
        if overruled:
            self.report.notes.append(
                "The table gives another side than you set under Check pictures for "
                f"{list_some(overruled, len(overruled))}. Yours stays."
            )

    def _choose_file(
        self, case: Case, sightings: list[Sighting], is_earlier: bool
    ) -> CaseRow | None:
        """The row of the file that stands for the case, unless all of these are mere copies."""
        has_no_id = case.code in _neutral_codes(case.fingerprint)
        own = [each for each in sightings if each.file == case.file or each.row.case == case.code]
        listed = [each for each in own + sightings * has_no_id if each.row.number]
        # Of "knee - Copy" and "knee", the original.
        originals = [each for each in sightings if _stem(each.file) in _stem(case.file)]
        unlisted = own if is_earlier else sorted(originals, key=lambda each: len(_stem(each.file)))
        chosen = next(iter(listed + unlisted), None)
        others = [[each.source, each.file] for each in sightings if each is not chosen]
        copies = [*case.copies, *others]
        if chosen and chosen not in own:
            copies.append([case.source, case.file])
            case.source, case.file = chosen.source, chosen.file
        self.report.skipped += [(file, f"it is a duplicate of {case.file}") for _, file in others]
        # A copy of the same name adds no way to name the case.
        names = {PurePosixPath(file).name: [source, file] for source, file in copies}
        names.pop(PurePosixPath(case.file).name, None)
        case.copies = sorted(names.values())
        return chosen.row if chosen else None

    def _follow(self, case: Case, row: CaseRow) -> bool:
        """Whether the row changed the case."""
        before = (case.code, case.side, case.details)
        side = case.side if case.side_by_hand else row.side or case.side
        if case.picture and side != case.side and (case.side or self.protocol.mirrors(side)):
            case.checked = False  # what was checked was another side
        case.code, case.side, case.details = row.case or case.code, side, case.details | row.details
        return before != (case.code, case.side, case.details)

    def _mark_texts(self) -> None:
        """A letter that came with the radiographs must not pass for a checked case."""
        for case in self.known.values():
            if case.text and _AMONG_PICTURES not in case.marks:
                case.checked, case.marks = False, [*case.marks, _AMONG_PICTURES]
                self.report.notes.append(f"{case.file}: {_AMONG_PICTURES}. Check or remove it.")

    def _save(self, changed: list[Case], corrected: int) -> None:
        holders: dict[str, Case] = {}
        for case in self.known.values():
            if (other := holders.setdefault(case.code, case)) is not case:
                raise InputError(f"'{case.code}' would be the id of {other.file} and {case.file}.")
        with self.study.change():
            # In two steps, since two cases may be swapping their ids.
            for case in changed:
                Case.objects.filter(fingerprint=case.fingerprint).update(code=case.fingerprint)
            for case in changed:
                Case.objects.filter(fingerprint=case.fingerprint).update(**_correctable(case))
            if corrected:
                audit("corrected", f"{corrected} cases")
        if corrected:
            cases = count_of(corrected, "case")
            self.report.notes.append(f"Corrected the id, side or details of {cases}.")


def _stem(file: str) -> str:
    return PurePosixPath(file).stem


def _correctable(case: Case) -> dict[str, object]:
    return {name: getattr(case, name) for name in _CORRECTABLE}


def _neutral_codes(fingerprint: str) -> Iterator[str]:
    """From the content, so that a code tells neither the file's name nor the import's order."""
    return (f"case-{fingerprint[:length]}" for length in range(6, len(fingerprint)))
