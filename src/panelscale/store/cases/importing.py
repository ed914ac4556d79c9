"""Adding cases to a study. An import can be interrupted and repeated without harm."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from panelscale.errors import InputError, list_some
from panelscale.images.importing import Imported, holds_pictures, import_pictures
from panelscale.images.series import Sorting, sort_files
from panelscale.images.sources import Reader, open_files
from panelscale.store import layout
from panelscale.store.cases.intake import ImportReport, Intake, Sighting
from panelscale.store.cases.key import name_apart, write_key
from panelscale.store.cases.pictures import (
    Tell,
    mirror_left_sides,
    open_spool,
    remove_strays,
    save_picture,
    tell_nobody,
)
from panelscale.store.cases.table import (
    LONGEST_TEXT,
    CaseRow,
    LacksColumn,
    match_files,
    read_case_table,
    require_own_slots,
    tidy_text,
)
from panelscale.store.files import make_private_folder
from panelscale.store.models import Case, Phase, View, random_key
from panelscale.store.places import require_unsynchronised
from panelscale.store.study import Study, audit
from panelscale.tables import decode_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")

# By the name of its file.
Rows = Mapping[str, CaseRow]
Files = Mapping[str, Reader]


def import_cases(
    study: Study, source: Path, table: Path | None = None, tell: Tell = tell_nobody
) -> ImportReport:
    """Add the pictures or .txt files in a folder or zip, or take in a table by itself.

    Importing again with a corrected `table` corrects the ids, sides, views and details.
    """
    is_table = source.suffix.lower() in TABLE_SUFFIXES
    if is_table and table:
        raise InputError(f"Put the columns of {table} in {source}, beside the texts.")
    if is_table and study.state().phase != Phase.DRAFT:
        return _add_details(study, source)
    with _taking_in(study, source, tell) as intake:
        if is_table:
            _take_table(intake, source)
        else:
            with open_files(source, _own_files(study)) as files:
                _take_files(intake, source, files, table, tell)
    return intake.report


def _take_table(intake: Intake, table: Path) -> None:
    """It holds texts that are cases, or says more of the cases that are there."""
    wanted = ["text"] * (not intake.has_pictures) + ["file", "case", "text"] * bool(intake.known)
    for needs in wanted:
        with suppress(LacksColumn):
            rows, notes = read_case_table(table, needs, intake.study.secret_key)
            break
    else:
        raise InputError(
            f"{table} needs a column headed file or case."
            if intake.known
            else "Add the pictures first, or with this table. A table of texts needs a column "
            "headed text."
        )
    intake.report.notes += notes
    if any(row.file for row in rows) and (intake.has_pictures or not any(r.text for r in rows)):
        _correct(intake, table, rows)
    elif any(row.text and not (row.has_labels and intake.has_pictures) for row in rows):
        _take_texts(intake, rows)
    else:
        intake.rows += rows


def _correct(intake: Intake, table: Path, listed: list[CaseRow]) -> None:
    views = intake.known.values()
    files = [(v, s, f) for v in views for s, f in [[v.source, v.file], *v.copies]]
    paths = name_apart([(source, file) for _, source, file in files])
    rows, absent = match_files(listed, paths, table, "the study")
    for (view, source, file), path in zip(files, paths, strict=True):
        if path in rows:
            intake.sightings[view.fingerprint].append(Sighting(source, file, rows[path]))
    require_own_slots((each[0].row for each in intake.sightings.values()), table)
    intake.rows += listed
    # The study knows a stack by the first of its files.
    stacks = {
        s.row.slot for v in views if v.is_stack for s in intake.sightings.get(v.fingerprint, ())
    }
    unlisted = [
        v.file
        for v in views
        if v.fingerprint not in intake.sightings and (v.picture or not intake.has_pictures)
    ]
    intake.report.notes += _not_found(table, [row for row in absent if row.slot not in stacks])
    intake.report.notes += _list(f"{table} has no row for", unlisted)


def _add_details(study: Study, table: Path) -> ImportReport:
    """A truth may come long after the pictures, and raters see none of the details."""
    rows, notes = read_case_table(table, "case", study.secret_key)
    if not any(row.details for row in rows):
        raise InputError(
            f"The study has been opened, so its cases can no longer change. {table} can add only "
            "further columns, such as patient or truth."
        )
    details = {row.case: row.details for row in rows if row.case}
    with study.change():
        cases = Case.objects.in_bulk(field_name="code")
        if not (known := details.keys() & cases.keys()):
            raise InputError(
                f"None of the cases in {table} is in the study. Use the ids in the key."
            )
        for code in known:
            cases[code].details |= details[code]
            cases[code].save()
        audit("details added", f"{list_some(rows[0].details, 30)}, for {len(known)} cases")
    notes += _list("The study has no case", [code for code in details if code not in cases])
    return ImportReport(described=len(known), notes=notes)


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


def _take_files(intake: Intake, source: Path, files: Files, table: Path | None, tell: Tell) -> None:
    report, names = intake.report, list(files)
    # Tables and texts are dealt with here; the rest is for the reader of pictures.
    tables = {} if table else {n: files[n] for n in names if _has_suffix(n, TABLE_SUFFIXES)}
    texts: Files = {name: files[name] for name in names if _has_suffix(name, (".txt",))}
    others = {name: files[name] for name in names if name not in tables and name not in texts}
    of_pictures = intake.has_pictures or holds_pictures(files)
    rows: Rows = {}
    if table:
        (rows, intake.rows, report.notes), used = _match(intake, table, names, source), str(table)
    elif of_pictures or texts:
        rows, used = _find_table(intake, source, names, tables)
    else:
        used = ""
        _open_each(intake, tables, lambda _, copy: _take_table(intake, copy))
    texts = _attach_texts(intake, texts, rows, of_pictures)
    if of_pictures or not texts:
        # Among pictures, a .txt file is a read-me or a letter about a patient.
        report.skipped += [(name, "it is a text, and the cases are pictures") for name in texts]
        _take_pictures(intake, *_sort(others, rows, used), tell)
    else:
        require_own_slots((rows[name] for name in texts if name in rows), used)
        _take_text_files(intake, texts, rows)
        report.skipped += [(name, "it is not a .txt file") for name in sorted(others)]
    if used:
        unlisted = (own for own in intake.sightings.values() if not any(s.row.number for s in own))
        shortest = [min((each.file for each in own), key=len) for own in unlisted]
        report.notes += _list(f"{used} has no row for", shortest)


def _has_suffix(name: str, suffixes: tuple[str, ...]) -> bool:
    """Hidden files, and those that Office keeps beside an open one, are no documents."""
    is_hidden = "/." in f"/{name}" or "/~$" in f"/{name}"
    return name.lower().endswith(suffixes) and not is_hidden


def _list(heading: str, names: Sequence[str]) -> list[str]:
    return [f"{heading} {list_some(names, len(names))}."] if names else []


def _not_found(table: Path, absent: list[CaseRow]) -> list[str]:
    named = [f"'{row.file}' (row {row.number})" for row in absent]
    return _list(f"{table} lists files that were not found:", named)


def _match(
    intake: Intake, table: Path, names: list[str], place: Path
) -> tuple[Rows, list[CaseRow], list[str]]:
    listed, notes = read_case_table(table, "file", intake.study.secret_key)
    rows, absent = match_files(listed, names, table, place)
    return rows, listed, notes + _not_found(table, absent)


def _open_each(intake: Intake, tables: Files, use: Callable[[str, Path], None]) -> None:
    """`use` gets each table's name and a copy of it on the disk. One that it refuses is skipped."""
    if not tables:
        return
    make_private_folder(unread := intake.study.folder / layout.UPLOADS)
    with tempfile.TemporaryDirectory(dir=unread) as scratch:
        for name, read in tables.items():
            copy = Path(scratch, random_key() + PurePosixPath(name).suffix)
            try:
                copy.write_bytes(read())
                use(name, copy)
            except InputError as error:
                why = str(error).replace(str(copy), name).replace(copy.name, name).rstrip(".")
                intake.report.skipped.append((name, f"it cannot be the table of cases. {why}"))


def _find_table(intake: Intake, source: Path, names: list[str], tables: Files) -> tuple[Rows, str]:
    """The rows and the name of the table of cases that lies among the files, if just one does."""
    found, report = {}, intake.report

    def match(name: str, copy: Path) -> None:
        rows, listed, notes = _match(intake, copy, names, source)
        found[name] = rows, listed, [note.replace(str(copy), name) for note in notes]

    _open_each(intake, tables, match)
    if len(found) != 1:
        why = "it is one of several tables of cases; add the files again, with the right one"
        report.skipped += [(name, why) for name in found]
        return {}, ""
    ((name, (rows, intake.rows, notes)),) = found.items()
    report.notes += [f"{name} was used as the table of cases.", *notes]
    return rows, name


def _sort(files: Files, rows: Rows, table: str) -> tuple[Sorting, Rows]:
    """The files in bundles, and each bundle's row by the bundle's name."""
    slots = {name: row.slot for name, row in rows.items()}
    folders = {name: row.number for name, row in rows.items() if row.names_folder and row.view}
    sorting = sort_files(files, slots, folders)
    listed = {
        bundle.name: row
        for bundle in sorting.bundles
        if (row := next(filter(None, map(rows.get, bundle.files)), None))
    }
    require_own_slots(listed.values(), table)
    scans = (bundle for bundle in sorting.bundles if bundle.header.slices)
    sizes = Counter(listed[bundle.name].number for bundle in scans if bundle.name in listed)
    for place, bundle in enumerate(sorting.bundles):
        row = listed.get(bundle.name)
        if row and row.view and bundle.header.slices and (size := sizes[row.number]) > 1:
            doubt = (
                f"it is one of {size} series that are mixed in the folder of the view {row.view}"
            )
            sorting.bundles[place] = replace(bundle, doubts=(*bundle.doubts, doubt))
    return sorting, listed


def _take_pictures(intake: Intake, sorting: Sorting, rows: Rows, tell: Tell) -> None:
    mirrors = intake.protocol.mirrors
    intake.report.skipped += sorting.skipped
    outcomes = import_pictures(
        sorting,
        known={fingerprint: view.file for fingerprint, view in intake.known.items()},
        mirror=lambda name: name in rows and mirrors(rows[name].side),
        spool=lambda: open_spool(intake.study),
    )
    for done, outcome in enumerate(outcomes):
        tell("Importing", done, len(sorting.bundles))
        name, fingerprint = outcome.name, outcome.fingerprint
        row = rows.get(name, CaseRow())
        if not isinstance(outcome, Imported):
            if not fingerprint or intake.is_new(name, fingerprint, row):
                intake.report.skipped.append((name, outcome.reason))
            continue
        bundle, header = outcome.bundle, outcome.bundle.header
        with outcome.encoded.slices or nullcontext():
            if intake.is_new(name, fingerprint, row, header.series):
                view = View(file=name, fingerprint=fingerprint, mirrored=mirrors(row.side))
                view.marks, view.doubtful = (
                    [*bundle.doubts, *bundle.notes, *outcome.notes],
                    bool(bundle.doubts),
                )
                view.origin = {"study": header.study, "series": header.series, "name": header.view}
                save_picture(intake.study, view, outcome.encoded)
                intake.add(view, row)


def _take_texts(intake: Intake, rows: list[CaseRow]) -> None:
    """The first text of a case is what makes it that case. Any others go with it."""
    firsts = {row.case or row.number: row for row in reversed(rows)}
    for row in rows:
        if firsts[row.case or row.number] is row:
            _take_text(intake, f"row {row.number}", row.text, row)
        else:
            intake.rows.append(row)


def _attach_texts(intake: Intake, files: Files, rows: Rows, of_pictures: bool) -> Files:
    """Take in those that the table adds to a case as one of its views, and return the others."""
    own = {name: row for name, row in rows.items() if name in files and row.case and row.has_labels}
    listed = sorted((n for n in own if not own[n].names_folder), key=lambda n: own[n].number)
    firsts = {} if of_pictures else {own[name].case: name for name in reversed(listed)}
    attached = [name for name in listed if firsts.get(own[name].case) != name]
    for name in attached:
        if text := _read_text(intake, name, files[name]):
            intake.rows.append(replace(own[name], file="", text=text))
    return {name: files[name] for name in files if name not in attached}


def _read_text(intake: Intake, name: str, read: Reader) -> str:
    """Empty if the file is skipped."""
    try:
        text = tidy_text(decode_text(read(), "it"))
    except InputError as error:
        intake.report.skipped.append((name, str(error).removesuffix(".")))
        return ""
    return text if _fits(intake, name, text) else ""


def _fits(intake: Intake, name: str, text: str) -> bool:
    if not (fits := 0 < len(text) <= LONGEST_TEXT):
        intake.report.skipped.append((name, f"a text must have 1 to {LONGEST_TEXT:,} characters"))
    return fits


def _take_text_files(intake: Intake, files: Files, rows: Rows) -> None:
    for name, read in files.items():
        if text := _read_text(intake, name, read):
            _take_text(intake, name, text, rows.get(name, CaseRow()))


def _take_text(intake: Intake, name: str, text: str, row: CaseRow) -> None:
    fingerprint = hashlib.sha256(text.encode()).hexdigest()
    if _fits(intake, name, text) and intake.is_new(name, fingerprint, row):
        intake.add(View(file=name, fingerprint=fingerprint, text=text, checked=True), row)
