"""Adding cases to a study. An import can be interrupted and repeated without harm."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from panelscale.errors import InputError, list_some
from panelscale.images.importing import Skipped, import_pictures
from panelscale.images.sources import list_files, walk
from panelscale.store import layout
from panelscale.store.cases.key import write_key
from panelscale.store.cases.pictures import (
    Tell,
    mirror_left_sides,
    remove_strays,
    save_picture,
    tell_nobody,
)
from panelscale.store.cases.table import CaseRow, match_files, read_case_table
from panelscale.store.models import Case, Phase
from panelscale.store.protocol.schema import Protocol
from panelscale.store.study import Study, audit
from panelscale.tables import decode_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
LONGEST_TEXT = 20_000
CASES_PER_COMMIT = 100


@dataclass
class ImportReport:
    added: int = 0
    already_there: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)  # file, reason
    notes: list[str] = field(default_factory=list)


def import_cases(
    study: Study, source: Path, table: Path | None = None, tell: Tell = tell_nobody
) -> ImportReport:
    """Add the pictures or .txt files in a folder or zip, or the texts in a table.

    Importing again with a corrected `table` corrects the ids, sides and details.
    """
    with _taking_in(study, source, tell) as intake:
        if source.suffix.lower() not in TABLE_SUFFIXES:
            intake.take_files(table)
        elif table:
            raise InputError(f"Put the columns of {table} in {source}, beside the texts.")
        else:
            intake.take_table()
    return intake.report


def correct_cases(study: Study, table: Path, tell: Tell = tell_nobody) -> ImportReport:
    """Take ids, sides and details from `table`, for files that were imported before."""
    with _taking_in(study, table, tell) as intake:
        intake.take_corrections()
    return intake.report


def require_draft(study: Study) -> None:
    if (phase := study.state().phase) != Phase.DRAFT:
        raise InputError(f"The study is {phase}, so its cases can no longer change.")


@contextmanager
def _taking_in(study: Study, source: Path, tell: Tell) -> Iterator["_Intake"]:
    with study.lock("pictures"), study.connected():
        require_draft(study)
        intake = _Intake(study, source, study.written_protocol(), tell)
        try:
            yield intake
        finally:
            intake.commit()
            remove_strays(study)
            write_key(study.folder)
        mirror_left_sides(study, tell)


class _Intake:
    def __init__(self, study: Study, source: Path, protocol: Protocol, tell: Tell) -> None:
        self.study, self.source, self.protocol, self.tell = study, source, protocol, tell
        uploaded = source.is_relative_to(study.folder / layout.UPLOADS)
        self.origin = f"uploaded/{source.name}" if uploaded else str(source.absolute())
        # Stored pictures are no new cases, and to read SQLite's files would drop its locks on them.
        self.leave_out = [study.folder, *(study.folder / name for name in layout.EVERYTHING)]
        self.report = ImportReport()
        self.known = {case.fingerprint: case for case in Case.objects.all()}
        self.by_code = {case.code: case for case in self.known.values()}
        self.unsaved: list[Case] = []
        self.corrections: list[tuple[Case, CaseRow]] = []

    def take_table(self) -> None:
        for row in read_case_table(self.source, needs="text"):
            self._take_text(f"row {row.number}", row.text, row)
        self._correct()

    def take_corrections(self) -> None:
        # With the name of its folder or zip, as two of those may hold files of one name.
        paths = [(case, f"{Path(case.source).name}/{case.file}") for case in self.known.values()]
        rows = self._match(self.source, [path for _, path in paths], "the study")
        self.corrections = [(case, rows[path]) for case, path in paths if path in rows]
        self.report.already_there = len(self.corrections)
        self._correct()
        self._note_unlisted(self.source, [case.file for case, path in paths if path not in rows])

    def take_files(self, table: Path | None) -> None:
        names = list_files(self.source, self.leave_out)
        rows = self._match(table, names, self.source) if table else {}
        # Among pictures, a .txt file is a read-me or a patient's report, and no case.
        visible = [PurePosixPath(name) for name in names if "/." not in f"/{name}"]
        if {path.suffix.lower() for path in visible} - set(TABLE_SUFFIXES) == {".txt"}:
            self._take_text_files(rows)
        else:
            self._take_pictures(rows, len(names))
        self._correct()
        accounted = rows.keys() | dict(self.report.skipped).keys()
        if table:
            self._note_unlisted(table, [name for name in names if name not in accounted])

    def _note_unlisted(self, table: Path, unlisted: list[str]) -> None:
        if unlisted:
            self.report.notes.append(f"{table} has no row for {list_some(unlisted)}.")

    def _match(self, table: Path, names: list[str], place: Path | str) -> dict[str, CaseRow]:
        listed = read_case_table(table, needs="file")
        rows = match_files(listed, names, table, place)
        used = {row.number for row in rows.values()}
        if absent := [
            f"'{row.file}' (row {row.number})" for row in listed if row.number not in used
        ]:
            self.report.notes.append(
                f"{table} lists files that were not found: {list_some(absent)}."
            )
        return rows

    def _take_pictures(self, rows: Mapping[str, CaseRow], total: int) -> None:
        stored = {f"{case.file} ({case.code})": case for case in self.known.values()}
        outcomes = import_pictures(
            self.source,
            known={case.fingerprint: label for label, case in stored.items()},
            mirror=lambda name: name in rows and self.protocol.mirrors(rows[name].side),
            leave_out=self.leave_out,
        )
        for done, outcome in enumerate(outcomes):
            self.tell("Importing", done, total)
            name, row = outcome.name, rows.get(outcome.name, CaseRow())
            if isinstance(outcome, Skipped):
                self._pass_over(name, outcome.reason, stored.get(outcome.duplicate_of or ""), row)
            elif self._id_is_free(name, row):
                picture = save_picture(self.study, outcome.encoded)
                mirrored = self.protocol.mirrors(row.side)
                self._add(name, outcome.fingerprint, row, picture=picture, mirrored=mirrored)
                self.report.notes += [f"{name}: {note}." for note in outcome.notes]

    def _take_text_files(self, rows: Mapping[str, CaseRow]) -> None:
        for name, read in walk(self.source, self.leave_out):
            try:
                if not name.lower().endswith(".txt") or "/." in f"/{name}":
                    raise InputError("it is not a .txt file")
                self._take_text(name, decode_text(read(), "it"), rows.get(name, CaseRow()))
            except InputError as error:
                self.report.skipped.append((name, str(error).removesuffix(".")))

    def _take_text(self, name: str, text: str, row: CaseRow) -> None:
        text = "\n".join(text.replace("\0", "").splitlines()).strip()
        fingerprint = hashlib.sha256(text.encode()).hexdigest()
        if not 0 < len(text) <= LONGEST_TEXT:
            self.report.skipped.append((name, f"a text must have 1 to {LONGEST_TEXT:,} characters"))
        elif twin := self.known.get(fingerprint):
            self._pass_over(name, f"it is a duplicate of {twin.file}", twin, row)
        elif self._id_is_free(name, row):
            self._add(name, fingerprint, row, text=text, checked=True)

    def _pass_over(self, name: str, reason: str, twin: Case | None, row: CaseRow) -> None:
        if twin is None or (twin.file != name and twin.code != row.case):
            self.report.skipped.append((name, reason))
            return
        self.report.already_there += 1
        if row.number:
            self.corrections.append((twin, row))

    def _id_is_free(self, name: str, row: CaseRow) -> bool:
        if holder := self.by_code.get(row.case):
            self.report.skipped.append((name, f"the case '{row.case}' is already {holder.file}"))
        return holder is None

    def _add(self, name: str, fingerprint: str, row: CaseRow, **content: object) -> None:
        code = row.case or next(c for c in _neutral_codes(fingerprint) if c not in self.by_code)
        case = Case(
            code=code,
            source=self.origin,
            file=name,
            fingerprint=fingerprint,
            side=row.side,
            details=row.details,
            **content,
        )
        self.known[fingerprint] = self.by_code[code] = case
        self.unsaved.append(case)
        self.report.added += 1
        if len(self.unsaved) >= CASES_PER_COMMIT:
            self.commit()

    def commit(self) -> None:
        cases, self.unsaved = self.unsaved, []
        if cases:
            with self.study.change():
                Case.objects.bulk_create(cases)
                audit("imported", f"{len(cases)} cases")

    def _correct(self) -> None:
        changed = []
        for case, row in self.corrections:
            wanted = (row.case or case.code, row.side or case.side, case.details | row.details)
            if wanted != (case.code, case.side, case.details):
                case.code, case.side, case.details = wanted
                changed.append(case)
        holders: dict[str, Case] = {}
        for case in self.known.values():
            if (other := holders.setdefault(case.code, case)) is not case:
                raise InputError(f"'{case.code}' would be the id of {other.file} and {case.file}.")
        if changed:
            with self.study.change():
                # In two steps, since two cases may be swapping their ids.
                for case in changed:
                    Case.objects.filter(pk=case.pk).update(code=case.fingerprint)
                Case.objects.bulk_update(changed, ["code", "side", "details"])
                audit("corrected", f"{len(changed)} cases")
            self.report.notes.append(f"Corrected the id, side or details of {len(changed)} cases.")


def _neutral_codes(fingerprint: str) -> Iterator[str]:
    """From the content, so that a code tells neither the file's name nor the import's order."""
    return (f"case-{fingerprint[:length]}" for length in range(6, len(fingerprint)))
