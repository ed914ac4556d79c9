"""The three steps in turn: cells, a layout, a strict reading."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from panelscale.data import Dataset
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables.cells.files import Files, Source, open_files
from panelscale.tables.cells.sheet import Sheet
from panelscale.tables.cells.texts import distinct
from panelscale.tables.doubts import Doubt, advise
from panelscale.tables.layout.choices import propose_choices
from panelscale.tables.layout.proposing import propose_tables
from panelscale.tables.layout.questions import propose_question
from panelscale.tables.layout.record import Layout, Question, Table
from panelscale.tables.layout.saving import format_layout
from panelscale.tables.options import EVERY_QUESTION, Options
from panelscale.tables.reading.dataset import build_dataset, split_questions
from panelscale.tables.reading.entries import Entries
from panelscale.tables.reading.melting import Body
from panelscale.tables.wording import add_units, holds_wording, read_wording, stated_scales

_CELLS_TRIED, _MOST_TRIES = 20_000_000, 60


class NoGrades(InputError):
    """A scale was given for tables that hold none."""


def read(sources: Sequence[Source], options: Options) -> tuple[Layout, Dataset]:
    """Raises `Doubt`, with the options that were found to settle it."""
    saved = [fold(table.sheet) for table in options.saved.tables] if options.saved else []
    files = open_files(sources, [*options.sheets, *saved])
    try:
        return _read(files, options)
    except Doubt as doubt:
        cells = sum(len(column) for sheet in files.sheets for column in sheet.columns)
        tries = min(_MOST_TRIES, _CELLS_TRIED // (cells + 1))
        advised = advise(doubt, lambda more: _read(files, options.with_arguments(more)), tries)
        raise advised from None


def _read(files: Files, options: Options) -> tuple[Layout, Dataset]:
    worded = [sheet for sheet in files.sheets if holds_wording(sheet)]
    sheets = [sheet for sheet in files.sheets if sheet not in worded] or files.sheets
    tables = options.saved.tables if options.saved else propose_tables(sheets, options)
    pairs = list(_match(sheets, tables))
    bodies = [Body.of(sheet, table) for sheet, table in pairs if table.holds != "nothing"]
    questions = list(_settle_questions(bodies, options, Options().plus(stated_scales(worded))))
    scales = {name: scale for name, scale in options.scales.items() if scale.labels}
    dataset = build_dataset(files.name, bodies, questions, scales)
    layout = Layout(tuple(tables), tuple(question for question, _ in questions))
    unread = [f"{s.name}: {t.why or 'not read.'}" for s, t in pairs if t.holds == "nothing"]
    wording, unknown = read_wording(worded, dataset)
    dataset = replace(add_units(worded, dataset), wording=wording)
    notes = (*dataset.notes, *unread, *unknown, *files.notes)
    return layout, replace(dataset, notes=notes, hashes=files.hashes, layout=format_layout(layout))


def _match(sheets: Sequence[Sheet], tables: Sequence[Table]) -> Iterator[tuple[Sheet, Table]]:
    """The sheet of each table. A layout of one file also serves a file with another name."""
    ours, theirs = {table.file for table in tables}, {sheet.file for sheet in sheets}
    alone = len(ours) == len(theirs) == 1
    if not alone and (others := theirs - ours):
        raise InputError(f"The layout is for {list_some(sorted(ours))}, not for {min(others)}.")
    for table in tables:
        own = [sheet for sheet in sheets if alone or sheet.file == table.file]
        if len(sheets) > 1 or len(tables) > 1:
            own = [sheet for sheet in own if fold(sheet.title) == fold(table.sheet)]
        if not own and table.holds != "nothing":
            sheet = f", sheet '{table.sheet}'" if table.sheet else ""
            raise InputError(f"The layout needs {table.file}{sheet}, which was not given.")
        yield from ((sheet, table) for sheet in own[:1])


def _settle_questions(
    bodies: list[Body], options: Options, stated: Options
) -> Iterator[tuple[Question, Entries]]:
    """Each question as an option says, or else the saved layout, or else a table has `stated`."""
    graded, paired = (_pick(bodies, holds, options) for holds in ("grades", "comparisons"))
    if not (graded or paired):
        names = list_some(body.sheet.name for body in bodies) or "The layout"
        other = "read_comparisons" if options.only == "grades" else "read_grades"
        remedy = f"Use {other}." if options.only else "Give a table of grades or of comparisons."
        raise InputError(f"{names} holds no {options.only or 'judgements'}. {remedy}")
    if options.choice and not any("choice" in entries for entries in paired.values()):
        raise InputError("--choice is for a column of choices between cases, and there is none.")
    saved = {(q.paired, fold(q.name)): q for q in options.saved.questions} if options.saved else {}
    scales = _scales(graded, bodies, options)
    for is_paired, found in ((False, graded), (True, paired)):
        for name, entries in found.items():
            question = saved.pop((is_paired, fold(name)), None)
            missing = (*dict.fromkeys([*(question.missing if question else ()), *options.missing]),)
            own = replace(options, missing=missing)
            if question and not (options.choice if is_paired else scales[name] is not None):
                yield replace(question, missing=missing), entries
            elif is_paired:
                table = next(b.table for b in bodies if b.sheet.name in entries["source"])
                yield propose_choices(name, entries, table, own), entries
            else:
                scale = stated.scales.get(fold(name)) if scales[name] is None else scales[name]
                yield propose_question(name, entries, scale, own, len(graded) > 1), entries
    for question in () if options.only else saved.values():
        raise InputError(f"No table answers the layout's question '{question.name}'. Rename it.")


def _pick(bodies: list[Body], holds: str, options: Options) -> dict[str, Entries]:
    """All the questions of a kind; or, for the readers of one question, that one."""
    found = split_questions(bodies, holds) if options.only in ("", holds) else {}
    wanted = options.question or ""
    if not (options.only and found) or (len(found) == 1 and not wanted):
        return found
    for name, entries in found.items():
        if fold(name) == fold(wanted) or wanted.startswith(f"{name} ("):
            return {name: entries}
    if wanted and len(found) == 1 and any("question" in body.table.labels for body in bodies):
        return {wanted: found.popitem()[1]}
    raise InputError(
        f"{bodies[0].sheet.name} holds {list_some(map(repr, found))}. Pick one with question=NAME, "
        "or read them all with read_tables."
    )


def _scales(graded: dict[str, Entries], bodies: list[Body], options: Options) -> dict[str, Any]:
    """The scale given for each question. An unnamed one is for those whose grades it has."""
    scales = {name: options.scales.get(fold(name)) for name in graded}
    known = [*graded, *(c.heading for body in bodies for c in body.table.holding("about case"))]
    unknown = set(options.scales) - {EVERY_QUESTION, *map(fold, known)}
    if unknown and not (options.question and len(unknown) < len(options.scales)):
        there = f"There is {list_some(map(repr, graded)) or 'none'}."
        raise InputError(
            f"--scale names '{min(unknown)}', which is no question with grades. {there}"
        )
    if (common := options.scales.get(EVERY_QUESTION)) is None:
        return scales
    if not graded:
        raise NoGrades("--scale is for grades, and these tables hold none. Leave it out.")
    others = {
        name: distinct(graded[name]["grade"])[:200] for name in graded if scales[name] is None
    }
    fitting = [name for name, texts in others.items() if {*map(common.find, texts)} != {None}]
    return scales | dict.fromkeys(fitting or others, common)
