"""Grades with a row for each case and rater."""

from dataclasses import replace

import numpy as np

from panelscale.data.column import Column
from panelscale.errors import InputError
from panelscale.tables.entries import Entries
from panelscale.tables.headings import is_summary, simplify, split_reading
from panelscale.tables.roles import EXACT, Roles
from panelscale.tables.scales import find_missing, looks_like_grade
from panelscale.tables.summaries import drop_summary_rows
from panelscale.tables.wide import set_aside_facts

_WHO = ("case", "rater")


def is_tidy(roles: Roles) -> bool:
    """Whether a column names the raters. In a wide table, "Surgeon" may head one rater's grades."""
    graded = roles.surely_has("grade")
    if not roles.has("case", "rater"):
        repeated = any(roles.has(role) and not roles.peek(role).distinct for role in _WHO)
        return graded and repeated and len(roles.free) <= 3 + roles.has("reading")
    if roles.rank("rater") == EXACT and roles.surely_has("case"):
        return True
    if not roles.peek("case").distinct:
        repeats = roles.has("reading") or roles.has("question")
        return graded or not (repeats and _raters_are_grades(roles))
    return graded and not _raters_are_grades(roles)


def _raters_are_grades(roles: Roles) -> bool:
    named = {*roles.candidates("case"), roles.candidates("rater")[0]}
    others = [roles.table.columns[place] for place in roles.free if place not in named]
    return {text for column in others for text in column.texts}.issuperset(
        roles.peek("rater").texts
    )


def read_tidy(roles: Roles) -> list[Entries]:
    """The entries of each column of grades."""
    table = roles.table
    # An "ID" that differs on every row numbers the grades, and some other column names the cases.
    if (
        roles.has("case")
        and not roles.surely_has("case")
        and roles.peek("case").distinct
        and len(roles.free) > 3
    ):
        roles.set_aside(roles.candidates("case")[:1], "it numbers the rows")
    places = {role: roles.claim(role) for role in ("case", "rater", "question", "seconds")}
    only_reading = len(roles.free) == 1  # "Image, Reader, Reading": the reading is the grade
    places["reading"] = None if only_reading else roles.claim("reading")
    grades = _grade_places(roles, places)
    for role in _WHO:
        drop_summary_rows(table, _required(roles, places, role))
    roles.refuse_unnamed_numbers()
    unused = {table.headings[place]: table.columns[place] for place in roles.free}
    roles.set_aside(roles.free, "not needed")

    columns = {role: table.columns[place] for role, place in places.items() if place is not None}
    reading = places["reading"]
    if reading is not None and simplify(table.headings[reading]) not in ("reading", "read"):
        columns["occasion"] = columns["reading"]  # sessions, rounds or dates: not always repeats
    headings = [table.headings[place] for place in grades]
    parts = []
    for place, heading, label in zip(grades, headings, _labels(headings), strict=True):
        own = {role: Column.repeat(text, len(table.rows)) for role, text in label.items()}
        entries = Entries.of(table, {**columns, **own, "grade": table.columns[place]})
        parts.append(replace(entries, levels=table.levels.get(heading, ()), unused=unused))
    return parts


def _grade_places(roles: Roles, places: dict[str, int | None]) -> list[int]:
    """The column of grades; or, where none is so named, one for each question."""
    table = roles.table
    if roles.surely_has("grade") or (roles.has("grade") and places["question"] is not None):
        return [place for place in [roles.claim("grade")] if place is not None]
    if len(roles.free) > 1:
        vague = roles.candidates("grade")
        set_aside_facts(roles)
        summaries = [p for p in roles.free if is_summary(table.headings[p])]
        # "Overall" is a question that raters answer.
        roles.set_aside(
            [p for p in summaries if "overall" not in simplify(table.headings[p])], "a summary"
        )
        graded = [p for p in roles.free if p in vague or _holds_grades(table.columns[p])]
    else:
        graded = roles.free
    graded = [place for place in graded if table.headings[place]]
    if not graded or (len(graded) > 1 and places["question"] is not None):
        raise InputError(
            f"{table.name}: which column holds the grades? The headings are "
            f"{table.quote_headings()}. Head it 'grade', or give --column grade=NAME."
        )
    roles.free = [place for place in roles.free if place not in graded]
    return graded


def _holds_grades(column: Column) -> bool:
    filled = ~column.among(find_missing(column.texts, (), None))
    return bool(2 * (column.map(looks_like_grade, np.bool_) & filled).sum() > filled.sum())


def _labels(headings: list[str]) -> list[dict[str, str]]:
    """What each of several columns of grades stands for: a question, a reading, or both."""
    if len(headings) == 1:
        return [{}]
    split = [split_reading(heading) or (heading, 0) for heading in headings]
    questions = [question for question, _ in split]
    labels = []
    for heading, (question, reading) in zip(headings, split, strict=True):
        label = {"heading": heading, "question": heading}
        if questions.count(question) > 1:
            label |= {"question": question, "reading": str(reading or 1)}
        if len(set(questions)) == 1:
            del label["question"]
        labels.append(label)
    return labels


def _required(roles: Roles, places: dict[str, int | None], role: str) -> int:
    """The role's column, which may be the only one left."""
    table, place = roles.table, places[role]
    if (
        place is None
        and len(roles.free) == 1
        and (table.headings[roles.free[0]] or roles.free == [0])
    ):
        place = places[role] = roles.free.pop()
        table.note(f"took '{table.headings[place]}', the only column left, as the {role}.")
    if place is None:
        raise InputError(
            f"{table.name}: which column names the {role}? The headings are "
            f"{table.quote_headings()}. Head it '{role}', or give --column {role}=NAME."
        )
    return place
