"""From the entries of one question to its record of grades or measurements."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from panelscale.data import Grades, Indices, Measurements, Scale
from panelscale.data.names import natural_key
from panelscale.data.spelling import find_missing, fold, parse_measure, parse_number, unit_of
from panelscale.data.wording import count_of, name_some
from panelscale.errors import InputError, list_some
from panelscale.tables import limits
from panelscale.tables.cells.texts import Texts, among, distinct, each, groups, respell
from panelscale.tables.doubts import offer
from panelscale.tables.layout.headings import split_reading
from panelscale.tables.layout.record import BY_ROW, Question
from panelscale.tables.reading.entries import Entries
from panelscale.tables.reading.identifiers import check_names, merge_forms, merge_spellings

_DATE_OR_LETTER = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*|[A-Za-z]")


def build_grades(name: str, entries: Entries, question: Question) -> Grades | Measurements | None:
    """None if nobody answered."""
    absent = find_missing(distinct(entries["grade"]), question.missing, question.scale)
    empty = among(entries["grade"], absent)
    if empty.all():
        return None
    listed, entries = entries, entries.select(~empty)
    entries.require("case", "rater")
    scale = Scale(question.scale, question.answers == "grades")
    if measured := question.answers == "measurements":
        answers = entries.numbers("grade", parse_measure, "is not a number")
        entries.refuse_incomparable("grade")
    else:
        fault, spelled = f"is not a grade of the scale {scale}", question.spellings
        answers = entries.numbers("grade", lambda text: scale.find(spelled.get(text, text)), fault)
    entries, reading, notes = _identify(entries)
    case, rater = entries["case"], entries["rater"]
    ungraded = _unanswered(listed["case"], case) if empty.any() else []
    record: Grades | Measurements
    if measured:
        unit = max(map(unit_of, distinct(entries["grade"])))
        record = replace(Measurements.build(name, case, rater, answers, reading), unit=unit)
    else:
        seconds = entries.seconds()
        record = Grades.build(name, scale, case, rater, answers, reading, seconds, ungraded)
        record = replace(record, anonymous="anonymous" in entries)
    if not (np.diff(record.case) | np.diff(record.rater) | np.diff(record.reading)).all():
        _refuse_duplicates(entries, reading)
    if record.reading.max() > limits.READINGS:
        raise InputError(
            f"{entries.source}: a rater grades one case {record.reading.max():,} times; the limit "
            f"is {limits.READINGS}. Check the columns of cases and raters."
        )
    gaps = f", {count_of(empty.sum(), 'cell')} empty" if empty.any() else ""
    notes = [f"{record.describe()}{gaps}.", *notes, *filter(None, [question.why])]
    if ungraded:
        notes.append(f"nobody graded {name_some('case', ungraded)}.")
    if empty.any() and (idle := _unanswered(listed["rater"], rater)):
        notes.append(f"left out {list_some(idle)}, who gave no grade.")
    return replace(record, notes=tuple(notes))


def _identify(entries: Entries) -> tuple[Entries, Indices | int, list[str]]:
    """Settle who graded which case, and for which time."""
    cases, notes = merge_forms(*(entries[role] for role in ("case", "source", "rater", "reading")))
    entries = entries.with_columns(case=cases)
    stars: Indices | int = 0
    for role in ("case", "rater"):
        check_names(entries.source, entries[role])
        names, more = take_stars(entries[role])
        entries, stars = entries.with_columns(**{role: names}), stars + more
    for role, other in (("case", "rater"), ("rater", "case")):
        beside = np.broadcast_arrays(entries[other].codes, entries["reading"].codes, stars)
        names, said = merge_spellings(entries[role], partial(_count_duplicates, beside))
        entries, notes = entries.with_columns(**{role: names}), notes + said
    reading = _number_readings(entries) if "reading" in entries else 1
    return entries, np.maximum(reading, stars + 1), notes


def take_stars(names: Texts) -> tuple[Texts, Indices | int]:
    """`4*` is the second reading of `4`, as is `4 (repeat)`. Returns the names and their stars."""
    texts = distinct(names)
    if "*" not in (joined := "".join(texts)) and ")" not in joined:
        return names, 0
    known, split = set(texts) - {""}, {}
    for name in texts:
        bare, turn = (name.endswith(")") and split_reading(name)) or (name.rstrip("* "), 0)
        stars = turn - 1 if turn else name.count("*") - bare.count("*")
        split[name] = (bare, stars) if bare in known else (name, 0)
    return respell(names, lambda n: split[n][0]), each(names, lambda n: split[n][1], np.int64)


def reading_number(text: str) -> float | None:
    if worded := split_reading(text):
        return worded[1]
    return parse_number(text.lstrip("Rr")) if text else 1


def _number_readings(entries: Entries) -> Indices:
    """Each entry's reading, from a column of numbers, words or dates."""
    column = entries["reading"]
    times: dict = {text: reading_number(text) for text in distinct(column)}
    if unknown := [text for text, time in times.items() if time is None]:
        if not all(map(_DATE_OR_LETTER.fullmatch, times)):
            remedy = "Number the readings 1, 2, 3, or give dates as 2024-03-31."
            fault = "does not say which reading this is"
            entries.refuse_texts("reading", among(column, unknown), fault, remedy)
        times = {text: fold(text) for text in times}
    rank = {time: place for place, time in enumerate(sorted(set(times.values())), 1)}
    order = each(column, lambda text: rank[times[text]], np.int64)
    # Numbered readings keep their numbers, so that a missed first reading leaves the second second.
    if "occasion" not in entries and len(rank) <= limits.READINGS:
        return order
    by_cell = pd.Series(order).groupby(groups(entries["case"], entries["rater"]))
    return by_cell.rank(method="dense").to_numpy(np.int64)


def _count_duplicates(beside: Sequence[Indices], names: Texts) -> int:
    return int(pd.MultiIndex.from_arrays([names.codes, *beside]).duplicated().sum())


def _unanswered(listed: Texts, answered: Texts) -> list[str]:
    """The names that are left with no grade, and are no repeat or spelling of another."""
    others = set(distinct(take_stars(listed)[0])).difference(distinct(answered), [""])
    seen = set(map(fold, distinct(answered))) if others else set()
    return sorted((name for name in others if fold(name) not in seen), key=natural_key)


def _refuse_duplicates(entries: Entries, reading: Indices | int) -> None:
    case, rater = entries["case"], entries["rater"]
    cell = groups(case, rater) + len(entries) * reading
    _, firsts, which = np.unique(cell, return_index=True, return_inverse=True)
    first = firsts[which]
    entries.refuse(
        first != np.arange(len(entries)),
        lambda e: (
            f"rater '{rater[e]}' has already graded case '{case[e]}' ({entries.where(first[e])})"
        ),
        "Delete the row if it is a copy, or number the readings 1, 2 in a column 'reading'.",
        [offer("these are repeats, in the order of the rows", column=f"reading={BY_ROW}")],
    )
