"""The readers that users and commands call."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from panelscale.data import Comparisons, Dataset, Grades
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables.cases import join_cases, read_cases
from panelscale.tables.comparisons import build_comparisons
from panelscale.tables.entries import Entries
from panelscale.tables.gathering import Gathering
from panelscale.tables.grades import build_grades
from panelscale.tables.kinds import PAIRED, Kind
from panelscale.tables.options import EVERY_QUESTION, ColumnsOption, Options, ScaleOption
from panelscale.tables.questions import keep_graded, sort_out_grades, split_questions
from panelscale.tables.roles import Roles
from panelscale.tables.sources import FRAME, Source, open_file, open_frame, read_bytes
from panelscale.tables.table import Table

Sheets = str | Sequence[str] | None

_ABOUT_A_QUESTION = re.compile(r"(.+?), question ('.*?'): (.+)")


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
    found = Gathering.open([source], options)
    tables = [(table, kind) for table, kind in found.tables if kind not in PAIRED]
    if not tables:
        raise InputError(f"{found.tables[0][0].name} holds comparisons. Use read_comparisons.")
    tables = [(table, kind) for table, kind in tables if kind != Kind.BY_CASE] or tables
    questions = keep_graded(split_questions(tables, options), options, found.notes)
    question, entries = _pick(questions, question, tables[0][0])
    _check_scales_used(options, [*questions, question])
    grades = build_grades(question, entries, options, several=False)
    return replace(grades, notes=(*grades.notes, *found.notes_on(tables)))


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
    found = Gathering.open([source], options)
    tables = [(table, kind) for table, kind in found.tables if kind in PAIRED]
    tables = tables or [(found.tables[0][0], Kind.PAIRS)]
    question, entries = _pick(split_questions(tables, options), question, tables[0][0])
    comparisons = build_comparisons(question, entries, options)
    return replace(comparisons, notes=(*comparisons.notes, *found.notes_on(tables)))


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
    found = Gathering.open(sources, options)
    paired = split_questions([(t, kind) for t, kind in found.tables if kind in PAIRED], options)
    graded, about_cases = sort_out_grades(found, paired)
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
    notes = _merge_alike(note for record in records for note in record.notes)
    return Dataset(
        _name(sources),
        grades,
        comparisons,
        join_cases([frame for frame, _ in described]) if described else None,
        {case: path for _, pictures in described for case, path in pictures.items()},
        (*notes, *found.notes_on(found.tables)),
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


def read_case_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A table of cases by itself, with its columns typed as in `Dataset.cases`."""
    options = Options.parse()
    table = open_frame(frame, "the table of cases", "")
    return read_cases(Roles(table, options), set(), {}, options)[0]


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


def _merge_alike(notes: Iterable[str]) -> list[str]:
    """One sentence for all the questions of a file that were read in the same way."""
    questions: dict[tuple[str, str], list[str]] = defaultdict(list)
    for note in notes:
        parts = _ABOUT_A_QUESTION.fullmatch(note)
        source, question, said = parts.groups() if parts else (note, "", "")
        questions[source, said].append(question)
    return [
        f"{source}, question{'s' * (len(names) > 1)} {list_some(names, len(names))}: "
        f"{'each has ' * (len(names) > 1 and said[0].isdigit())}{said}"
        if said
        else source
        for (source, said), names in questions.items()
    ]


def _name(sources: Sequence[Source]) -> str:
    """The name of the first file, or of the folder that was given."""
    paths = [Path(source) for source in sources if not isinstance(source, pd.DataFrame)]
    if not paths:
        return "table"
    return paths[0].resolve().name if paths[0].is_dir() else paths[0].stem
