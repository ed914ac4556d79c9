"""Adding cases to a study. An import can be interrupted and repeated without harm."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from panelscale.errors import InputError, list_some
from panelscale.images.importing import Imported, holds_pictures, import_pictures
from panelscale.images.sources import list_files, walk
from panelscale.store import layout
from panelscale.store.cases.intake import ImportReport, Intake, Sighting
from panelscale.store.cases.key import name_apart, write_key
from panelscale.store.cases.pictures import (
    Tell,
    mirror_left_sides,
    remove_strays,
    save_picture,
    tell_nobody,
)
from panelscale.store.cases.table import CaseRow, match_files, read_case_table
from panelscale.store.files import make_private_folder
from panelscale.store.models import Phase, random_key
from panelscale.store.places import require_unsynchronised
from panelscale.store.study import Study
from panelscale.tables import decode_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
LONGEST_TEXT = 20_000

# By the name of its file.
Rows = Mapping[str, CaseRow]


def import_cases(
    study: Study, source: Path, table: Path | None = None, tell: Tell = tell_nobody
) -> ImportReport:
    """Add the pictures or .txt files in a folder or zip, or the texts in a table.

    Importing again with a corrected `table` corrects the ids, sides and details.
    """
    with _taking_in(study, source, tell) as intake:
        if source.suffix.lower() not in TABLE_SUFFIXES:
            _take_files(intake, source, table, tell)
        elif table:
            raise InputError(f"Put the columns of {table} in {source}, beside the texts.")
        else:
            _take_table_of_texts(intake, source)
    return intake.report


def correct_cases(study: Study, table: Path, tell: Tell = tell_nobody) -> ImportReport:
    """Take ids, sides and details from `table`, for files that were imported before."""
    with _taking_in(study, table, tell) as intake:
        cases = intake.known.values()
        files = [(c, s, f) for c in cases for s, f in [[c.source, c.file], *c.copies]]
        paths = name_apart([(source, file) for _, source, file in files])
        rows, notes = _match(table, paths, "the study")
        for (case, source, file), path in zip(files, paths, strict=True):
            if path in rows:
                intake.sightings[case.fingerprint].append(Sighting(source, file, rows[path]))
        unlisted = [case.file for case in cases if case.fingerprint not in intake.sightings]
        intake.report.notes += notes + _list(f"{table} has no row for", unlisted)
    return intake.report


def require_draft(study: Study) -> None:
    if (phase := study.state().phase) != Phase.DRAFT:
        raise InputError(f"The study is {phase}, so its cases can no longer change.")


@contextmanager
def _taking_in(study: Study, source: Path, tell: Tell) -> Iterator[Intake]:
    require_unsynchronised(study.folder)
    uploaded = source.is_relative_to(study.folder / layout.UPLOADS)
    with study.lock("pictures"), study.connected():
        require_draft(study)
        intake = Intake(study, f"uploaded/{source.name}" if uploaded else str(source.absolute()))
        try:
            yield intake
            intake.finish()
        finally:
            intake.commit()
            remove_strays(study)
            if not write_key(study.folder):
                intake.report.notes.append(
                    f"{layout.CASE_KEY} is open in another program, so it is out of date. Close "
                    "it, and it is renewed when the study is next served or opened."
                )
        mirror_left_sides(study, tell)


def _own_files(study: Study) -> list[Path]:
    """Stored pictures are no new cases, and to read SQLite's files would drop its locks on them."""
    return [study.folder, *(study.folder / name for name in layout.EVERYTHING)]


def _take_files(intake: Intake, source: Path, table: Path | None, tell: Tell) -> None:
    report, leave_out = intake.report, _own_files(intake.study)
    names = list_files(source, leave_out)
    # Tables and texts are dealt with here; the rest is for the reader of pictures.
    tables = [] if table else [name for name in names if _has_suffix(name, TABLE_SUFFIXES)]
    texts = [name for name in names if _has_suffix(name, (".txt",))]
    others = set(names) - {*tables, *texts}
    of_pictures = intake.has_pictures or holds_pictures(source, leave_out)
    rows: Rows = {}
    if table:
        (rows, report.notes), used = _match(table, names, source), str(table)
    elif of_pictures or texts:
        rows, used = _find_table(intake, source, names, tables)
    else:
        used = ""
        _open_each(intake, source, tables, lambda _, copy: _take_table_of_texts(intake, copy))
    if of_pictures or not texts:
        # Among pictures, a .txt file is a read-me or a letter about a patient.
        report.skipped += [(name, "it is a text, and the cases are pictures") for name in texts]
        _take_pictures(intake, source, others, rows, tell)
    else:
        _take_text_files(intake, source, set(texts), rows)
        report.skipped += [(name, "it is not a .txt file") for name in sorted(others)]
    if used:
        met = ([each.file for each in files] for files in intake.sightings.values())
        unlisted = [min(files, key=len) for files in met if rows.keys().isdisjoint(files)]
        report.notes += _list(f"{used} has no row for", unlisted)


def _has_suffix(name: str, suffixes: tuple[str, ...]) -> bool:
    """Hidden files, and those that Office keeps beside an open one, are no documents."""
    is_hidden = "/." in f"/{name}" or "/~$" in f"/{name}"
    return name.lower().endswith(suffixes) and not is_hidden


def _list(heading: str, names: Sequence[str]) -> list[str]:
    return [f"{heading} {list_some(names, len(names))}."] if names else []


def _match(table: Path, names: list[str], place: Path | str) -> tuple[Rows, list[str]]:
    listed, notes = read_case_table(table, needs="file")
    rows = match_files(listed, names, table, place)
    used = {row.number for row in rows.values()}
    absent = [f"'{row.file}' (row {row.number})" for row in listed if row.number not in used]
    return rows, notes + _list(f"{table} lists files that were not found:", absent)


def _open_each(
    intake: Intake, source: Path, tables: list[str], use: Callable[[str, Path], None]
) -> None:
    """`use` gets each table's name and a copy of it on the disk. One that it refuses is skipped."""
    if not tables:
        return
    make_private_folder(unread := intake.study.folder / layout.UPLOADS)
    with tempfile.TemporaryDirectory(dir=unread) as scratch:
        for name, read in walk(source, _own_files(intake.study)):
            if name in tables:
                copy = Path(scratch, random_key() + PurePosixPath(name).suffix)
                try:
                    copy.write_bytes(read())
                    use(name, copy)
                except InputError as error:
                    why = str(error).replace(str(copy), name).replace(copy.name, name).rstrip(".")
                    intake.report.skipped.append((name, f"it cannot be the table of cases. {why}"))


def _find_table(
    intake: Intake, source: Path, names: list[str], tables: list[str]
) -> tuple[Rows, str]:
    """The rows and the name of the table of cases that lies among the files, if just one does."""
    found, report = {}, intake.report

    def match(name: str, copy: Path) -> None:
        rows, notes = _match(copy, names, source)
        found[name] = rows, [note.replace(str(copy), name) for note in notes]

    _open_each(intake, source, tables, match)
    if len(found) != 1:
        why = "it is one of several tables of cases; add the files again, with the right one"
        report.skipped += [(name, why) for name in found]
        return {}, ""
    ((name, (rows, notes)),) = found.items()
    report.notes += [f"{name} was used as the table of cases.", *notes]
    return rows, name


def _take_pictures(intake: Intake, source: Path, names: set[str], rows: Rows, tell: Tell) -> None:
    mirrors = intake.protocol.mirrors
    outcomes = import_pictures(
        source,
        known={fingerprint: case.file for fingerprint, case in intake.known.items()},
        mirror=lambda name: name in rows and mirrors(rows[name].side),
        leave_out=_own_files(intake.study),
        only=names,
    )
    for done, outcome in enumerate(outcomes):
        tell("Importing", done, len(names))
        name, fingerprint = outcome.name, outcome.fingerprint
        row = rows.get(name, CaseRow())
        if fingerprint and not intake.is_new(name, fingerprint, row):
            continue
        if isinstance(outcome, Imported):
            picture, marks = save_picture(intake.study, outcome.encoded), list(outcome.notes)
            intake.add(
                name, fingerprint, row, picture=picture, mirrored=mirrors(row.side), marks=marks
            )
            intake.report.notes += [f"{name}: {mark}." for mark in marks]
        else:
            intake.report.skipped.append((name, outcome.reason))


def _take_table_of_texts(intake: Intake, table: Path) -> None:
    rows, notes = read_case_table(table, needs="text")
    intake.report.notes += notes
    for row in rows:
        _take_text(intake, f"row {row.number}", row.text, row)


def _take_text_files(intake: Intake, source: Path, names: set[str], rows: Rows) -> None:
    for name, read in walk(source, _own_files(intake.study)):
        try:
            if name in names:
                _take_text(intake, name, decode_text(read(), "it"), rows.get(name, CaseRow()))
        except InputError as error:
            intake.report.skipped.append((name, str(error).removesuffix(".")))


def _take_text(intake: Intake, name: str, text: str, row: CaseRow) -> None:
    text = "\n".join(text.replace("\0", "").splitlines()).strip()
    fingerprint = hashlib.sha256(text.encode()).hexdigest()
    if not 0 < len(text) <= LONGEST_TEXT:
        intake.report.skipped.append((name, f"a text must have 1 to {LONGEST_TEXT:,} characters"))
    elif intake.is_new(name, fingerprint, row):
        intake.add(name, fingerprint, row, text=text, checked=True)
