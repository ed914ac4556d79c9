"""From tables of any kind to the entries of each question."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from panelscale.data.names import natural_key
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables.entries import Entries
from panelscale.tables.gathering import Gathering
from panelscale.tables.kinds import PAIRED, Kind, Sorted, holds_grades
from panelscale.tables.options import EVERY_QUESTION, Options
from panelscale.tables.pairs import read_matrix, read_pairs
from panelscale.tables.roles import Roles
from panelscale.tables.scales import find_missing
from panelscale.tables.table import Table
from panelscale.tables.tidy import read_tidy
from panelscale.tables.wide import melt_wide


def _entries(table: Table, kind: Kind, options: Options) -> list[Entries]:
    table.stem = table.stem or ("comparisons" if kind in PAIRED else "grades")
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


def split_questions(tables: Iterable[Sorted], options: Options) -> dict[str, Entries]:
    """The entries of each question, from whichever tables hold them."""
    parts: dict[str, list[tuple[str, Entries]]] = defaultdict(list)
    for table, kind in tables:
        own = [part for entries in _entries(table, kind, options) for part in entries.by_question()]
        for question, entries in own:
            if kind in PAIRED:  # a copy of grades shows in its duplicates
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


def keep_graded(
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


def sort_out_grades(
    found: Gathering, paired: Mapping[str, Entries]
) -> tuple[dict[str, Entries], list[Table]]:
    """The entries of grades by question, and the tables that are about the cases."""
    options = found.options
    by_case = [table for table, kind in found.tables if kind == Kind.BY_CASE]
    sure = [(t, kind) for t, kind in found.tables if kind not in (*PAIRED, Kind.BY_CASE)]
    graded = split_questions(sure, options)
    raters = {name for e in (*graded.values(), *paired.values()) for name in e["rater"].texts}
    alone = len(found.tables) == 1 and options.layout != "cases"
    wide = [t for t in by_case if alone or holds_grades(t, options, [*graded, *paired], raters)]
    melted = split_questions([(table, Kind.WIDE) for table in wide], options)
    for question, entries in melted.items():
        earlier = [graded[question]] if question in graded else []
        graded[question] = Entries.stack([*earlier, entries])
    if not (graded or paired):
        raise InputError(
            f"No judgements were found in {list_some(table.name for table in by_case)}. Give a "
            "table of grades (case, rater, grade) or of comparisons (left, right, choice)."
        )
    return keep_graded(graded, options, found.notes), [t for t in by_case if t not in wide]
