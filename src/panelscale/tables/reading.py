"""The readers that users and commands call."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from panelscale.data import Comparisons, Dataset, Grades
from panelscale.data.names import natural_key
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables.cases import join_cases, read_cases
from panelscale.tables.comparisons import build_comparisons
from panelscale.tables.entries import Entries
from panelscale.tables.gathering import Gathering
from panelscale.tables.grades import build_grades
from panelscale.tables.kinds import Kind, holds_grades
from panelscale.tables.options import EVERY_QUESTION, ColumnsOption, Options, ScaleOption
from panelscale.tables.pairs import read_matrix, read_pairs
from panelscale.tables.roles import Roles
from panelscale.tables.scales import find_missing
from panelscale.tables.sources import FRAME, Source, open_file, open_frame, read_bytes
from panelscale.tables.table import Table
from panelscale.tables.tidy import read_tidy
from panelscale.tables.wide import melt_wide

Record = TypeVar("Record", Grades, Comparisons)
Sheets = str | Sequence[str] | None

_PAIRED = (Kind.PAIRS, Kind.MATRIX)


def read_grades(
    source: Source,
    scale: ScaleOption = None,
    *,
    question: str | None = None,
    layout: str | None = None,
    columns: ColumnsOption = None,
    missing: object = None,
    sheet: Sheets = None,
) -> Grades:
    """Read one question's grades from a file or a frame, long or wide.

    `scale` lists the grades from lowest to highest, where that is not obvious. `question` picks
    one of several, or names the only one. `layout` is "long", "cases-in-rows" or
    "raters-in-rows". `columns` gives headings by role, as in `{"case": "Knee", "ignore": ["age"]}`.
    `missing` is a value, or several, that stands for no grade.
    """
    options = Options.parse(scale, missing, None, layout, columns, sheet)
    found = _gather([source], options)
    tables = [(table, kind) for table, kind in found.tables if kind not in _PAIRED]
    if not tables:
        raise InputError(f"{found.tables[0][0].name} holds comparisons. Use read_comparisons.")
    tables = [(table, kind) for table, kind in tables if kind != Kind.BY_CASE] or tables
    questions = _graded(_split(tables, options), options, found.notes)
    question, entries = _pick(questions, question, tables[0][0])
    _check_scales_used(options, [*questions, question])
    return _with_notes(build_grades(question, entries, options, False), found, tables)


def read_comparisons(
    source: Source,
    *,
    question: str | None = None,
    choice: str | None = None,
    columns: ColumnsOption = None,
    missing: object = None,
    sheet: Sheets = None,
) -> Comparisons:
    """Read one question's comparisons from a file or a frame.

    `choice` is "side" or "case", for choices that could be either. The other options are those of
    `read_grades`.
    """
    options = Options.parse(None, missing, choice, None, columns, sheet)
    found = _gather([source], options)
    tables = [(table, kind) for table, kind in found.tables if kind in _PAIRED]
    tables = tables or [(found.tables[0][0], Kind.PAIRS)]
    question, entries = _pick(_split(tables, options), question, tables[0][0])
    return _with_notes(build_comparisons(question, entries, options), found, tables)


def read_tables(
    *sources: Source,
    scale: ScaleOption = None,
    missing: object = None,
    choice: str | None = None,
    layout: str | None = None,
    columns: ColumnsOption = None,
    sheet: Sheets = None,
) -> Dataset:
    """Read files, folders and frames of grades, comparisons and cases as one dataset.

    `scale` may be a mapping by question. The options are those of `read_grades` and
    `read_comparisons`, and apply to every table that they fit.
    """
    options = Options.parse(scale, missing, choice, layout, columns, sheet)
    found = _gather(sources, options)
    paired = _split([(t, kind) for t, kind in found.tables if kind in _PAIRED], options)
    graded, about_cases = _sort_out_grades(found, paired)
    comparisons = {q: build_comparisons(q, entries, options) for q, entries in paired.items()}
    grades = {
        q: build_grades(q, entries, options, len(graded) > 1) for q, entries in graded.items()
    }
    records: list[Grades | Comparisons] = [*grades.values(), *comparisons.values()]
    _check_scales_used(options, [*grades, *(h for table in about_cases for h in table.headings)])
    judged = {case for record in records for case in record.cases} if about_cases else set()
    described = [
        read_cases(Roles(table, options), judged, grades, options) for table in about_cases
    ]
    notes = [note for record in records for note in record.notes]
    return Dataset(
        _name(sources),
        grades,
        comparisons,
        join_cases([frame for frame, _ in described]) if described else None,
        {case: path for _, pictures in described for case, path in pictures.items()},
        (*notes, *(note for table, _ in found.tables for note in table.notes), *found.notes),
        found.hashes(),
        simulated=found.simulated,
    )


def read_cells(source: Source, *, sheet: str | None = None) -> pd.DataFrame:
    """Any table as text, under its headings as typed, by the row numbers of its file."""
    if isinstance(source, pd.DataFrame):
        return open_frame(source, FRAME, "").to_frame()
    path = Path(source)
    tables = open_file(path, path.name, read_bytes(path), Options.parse(sheet=sheet))
    filled = [table for table in tables if len(table.rows)] or tables[:1]
    if len(filled) > 1:
        sheets = list_some(repr(table.sheet) for table in filled)
        raise InputError(f"{path.name} has tables on several sheets: {sheets}. Keep one.")
    return filled[0].to_frame()


def _gather(sources: Sequence[Source], options: Options) -> Gathering:
    if not sources:
        raise InputError("Give at least one table of grades or comparisons.")
    found = Gathering(options)
    found.open(sources)
    empty = [table for table, _ in found.tables if not (len(table.rows) and table.headings)]
    for table in empty:
        found.notes += [f"{table.name} is empty: it has no rows below a header.", *table.notes]
    if len(empty) == len(found.tables):
        raise InputError("\n".join(found.notes))
    found.tables = [(table, kind) for table, kind in found.tables if table not in empty]
    return found


def _entries(table: Table, kind: Kind, options: Options) -> list[Entries]:
    table.stem = table.stem or ("comparisons" if kind in _PAIRED else "grades")
    roles = Roles(table, options)
    if kind == Kind.MATRIX:
        return read_matrix(roles)
    if kind == Kind.PAIRS:
        return read_pairs(roles)
    if kind == Kind.TIDY or options.layout == "long":
        return read_tidy(roles)
    if len(table.headings) < 2:
        raise InputError(
            f"{table.name} has only one column, {table.quote_headings()}. It needs the cases and "
            "their grades, separated by commas, semicolons or tabs."
        )
    return [melt_wide(roles, options)]


def _split(tables: Iterable[tuple[Table, Kind]], options: Options) -> dict[str, Entries]:
    """The entries of each question, from whichever tables hold them."""
    parts: dict[str, list[tuple[str, Entries]]] = defaultdict(list)
    for table, kind in tables:
        own = [part for entries in _entries(table, kind, options) for part in entries.by_question()]
        for question, entries in own:
            if kind in _PAIRED:  # a copy of grades shows in its duplicates
                _refuse_copy(entries, [other for _, other in parts[fold(question)]])
        for question, entries in own:
            parts[fold(question)].append((question, entries))
    return {
        min(question for question, _ in parts[key]): Entries.stack([part for _, part in parts[key]])
        for key in sorted(parts, key=natural_key)
    }


def _refuse_copy(entries: Entries, others: list[Entries]) -> None:
    roles = ("left", "right", "choice", "rater", "count")
    for other in others:
        if len(other) == len(entries) and all(
            (other[role].map(str) == entries[role].map(str)).all() for role in roles
        ):
            raise InputError(f"{entries.source} is a copy of {other.source}. Give each table once.")


def _graded(
    questions: dict[str, Entries], options: Options, notes: list[str]
) -> dict[str, Entries]:
    """The questions that have any grade."""
    graded = {}
    for question, entries in questions.items():
        texts = entries["grade"].texts[:100]
        scale = options.scale_named(question) or options.scales.get(EVERY_QUESTION)
        if len(find_missing(texts, options.missing, scale)) < len(texts):
            graded[question] = entries
        else:
            notes.append(f"{entries.title(question)} holds no grades.")
    if questions and not graded:
        raise InputError(notes[-1])
    return graded


def _sort_out_grades(
    found: Gathering, paired: Mapping[str, Entries]
) -> tuple[dict[str, Entries], list[Table]]:
    """The entries of grades by question, and the tables that are about the cases."""
    options = found.options
    by_case = [table for table, kind in found.tables if kind == Kind.BY_CASE]
    sure = [(t, kind) for t, kind in found.tables if kind not in (*_PAIRED, Kind.BY_CASE)]
    graded = _split(sure, options)
    raters = {name for e in (*graded.values(), *paired.values()) for name in e["rater"].texts}
    alone = len(found.tables) == 1 and options.layout != "cases"
    wide = [t for t in by_case if alone or holds_grades(t, options, [*graded, *paired], raters)]
    for question, entries in _split([(table, Kind.WIDE) for table in wide], options).items():
        graded[question] = (
            Entries.stack([graded[question], entries]) if question in graded else entries
        )
    if not (graded or paired):
        raise InputError(
            f"No judgements were found in {list_some(table.name for table in by_case)}. Give a "
            "table of grades (case, rater, grade) or of comparisons (left, right, choice)."
        )
    return _graded(graded, options, found.notes), [t for t in by_case if t not in wide]


def _pick(questions: dict[str, Entries], wanted: str | None, table: Table) -> tuple[str, Entries]:
    if not questions:
        raise InputError(f"{table.name} holds no judgements.")
    for question, entries in questions.items():
        if fold(question) == fold(wanted or "") or (len(questions) == 1 and wanted is None):
            return question, entries
    if wanted and list(questions) == [table.stem]:
        return wanted, questions[table.stem]
    raise InputError(
        f"{table.name} holds {list_some(map(repr, questions))}. Pick one with question=NAME, or "
        "read them all with read_tables."
    )


def _check_scales_used(options: Options, questions: list[str]) -> None:
    if unknown := set(options.scales) - {EVERY_QUESTION, *map(fold, questions)}:
        raise InputError(
            f"--scale names '{min(unknown)}', which is no question with grades. "
            f"There is {list_some(map(repr, dict.fromkeys(questions))) or 'none'}."
        )


def _with_notes(record: Record, found: Gathering, tables: list[tuple[Table, Kind]]) -> Record:
    notes = [note for table, _ in tables for note in table.notes]
    return replace(record, notes=(*record.notes, *notes, *found.notes))


def _name(sources: Sequence[Source]) -> str:
    """The name of the first file, or of the folder that was given."""
    paths = [Path(source) for source in sources if not isinstance(source, pd.DataFrame)]
    if not paths:
        return "table"
    return paths[0].resolve().name if paths[0].is_dir() else paths[0].stem
