"""From the entries of one question to its record of grades."""

from dataclasses import replace
from functools import partial, reduce
from typing import NoReturn

import numpy as np
import pandas as pd

from panelscale.data import Grades, Indices, Scale
from panelscale.data.column import Column
from panelscale.data.names import natural_key
from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some
from panelscale.tables import limits
from panelscale.tables.entries import Entries
from panelscale.tables.identifiers import check_names, merge_spellings
from panelscale.tables.options import EVERY_QUESTION, NOMINAL, Options, quote_option
from panelscale.tables.repeats import BY_ROW, number_readings, take_stars
from panelscale.tables.scales import OddGrades, find_missing, place_grades

# Spellings of the grades, beyond which a column is surely something else.
_MOST_SPELLINGS = 10 * limits.GRADES


def build_grades(question: str, entries: Entries, options: Options, several: bool) -> Grades:
    """`several` says that there are other questions, to which an unnamed scale may belong."""
    if len(entries["grade"].texts) > _MOST_SPELLINGS:
        _refuse_many(entries, len(entries["grade"].texts))
    given = _given_scale(question, entries, options, several)
    empty = entries["grade"].among(find_missing(entries["grade"].texts, options.missing, given))
    listed, asked = entries["case"].texts, entries["rater"].texts
    entries = entries.select(~empty)
    entries.require("case")
    entries.require("rater")
    scale, grade = _place(question, entries, given, several)
    entries, reading, notes = _identify(entries, options)
    ungraded = _ungraded(listed, entries["case"]) if empty.any() else []
    grades = Grades.build(
        question,
        scale,
        entries["case"],
        entries["rater"],
        grade,
        reading,
        entries.seconds(),
        ungraded,
    )
    keys = (grades.case, grades.rater, grades.reading)
    if reduce(np.logical_and, (key[1:] == key[:-1] for key in keys)).any():
        _refuse_duplicates(entries, reading)
    if grades.reading.max() > limits.READINGS:
        raise InputError(
            f"{entries.source}: a rater grades one case {grades.reading.max():,} times; the limit "
            f"is {limits.READINGS}. Check the columns of cases and raters."
        )
    notes.insert(
        0, grades.describe() + (f", {count_of(empty.sum(), 'cell')} empty." if empty.any() else ".")
    )
    if ungraded:
        notes.append(
            f"nobody graded {'case' if len(ungraded) == 1 else 'cases'} {list_some(ungraded)}."
        )
    if empty.any() and (idle := _ungraded(asked, entries["rater"])):
        notes.append(f"left out {list_some(idle)}, who gave no grade.")
    if not scale.ordered and given is None:
        notes.append(
            "the order of these grades is not known, so they are taken as categories. If they "
            "have one, give it from lowest to highest with --scale."
        )
    return replace(grades, notes=tuple(f"{entries.title(question)}: {note}" for note in notes))


def _given_scale(question: str, entries: Entries, options: Options, several: bool) -> Scale | None:
    if (named := options.scale_named(question)) is not None:
        return named
    common = options.scales.get(EVERY_QUESTION)
    if common is not None:
        fits = any(common.find(text) is not None for text in entries["grade"].texts)
        if fits or not several or common == NOMINAL:
            return common
    unused = find_missing(entries.levels, options.missing, None)
    levels = tuple(level for level in entries.levels if level not in unused)
    return Scale(levels) if 1 < len(levels) <= limits.GRADES else None


def _place(
    question: str, entries: Entries, given: Scale | None, several: bool
) -> tuple[Scale, Indices]:
    grades = entries["grade"]
    try:
        scale, places = place_grades(grades.counts(), given)
    except OddGrades as odd:
        bad = grades.among(odd.texts)
        option = f"--scale {question}=..." if several else "--scale"
        remedy = (
            f"Mend it; or, if it is meant, give every grade in order with {option}; or, if it "
            f"stands for no grade, give --missing {quote_option(grades[int(bad.argmax())])}."
        )
        columns = entries["heading"].select(bad)
        if any(columns.texts) and len(columns.texts) == 1 and len(columns) > 1:
            ignore = quote_option(f"ignore={columns[0]}")
            remedy += f" If the column holds no grades, give --column {ignore}."
        fault = odd.fault
        entries.refuse(bad, lambda entry: f"'{grades[entry]}' {fault}", remedy)
    if len(scale) > limits.GRADES:
        _refuse_many(entries, len(scale))
    return scale, grades.map(places.__getitem__, np.int64)


def _refuse_many(entries: Entries, grades: int) -> NoReturn:
    raise InputError(
        f"{entries.source} has {grades:,} different grades; the limit is {limits.GRADES}. Round "
        "measurements to fewer steps, or name the column of grades with --column grade=NAME."
    )


def _identify(entries: Entries, options: Options) -> tuple[Entries, Indices | int, list[str]]:
    """Settle who graded which case, and for which time."""
    notes: list[str] = []
    stars: Indices | int = 0
    for role in ("case", "rater"):
        check_names(entries.source, entries[role])
        names, more = take_stars(entries[role])
        entries, stars = entries.with_columns(**{role: names}), stars + more
    for role, other in (("case", "rater"), ("rater", "case")):
        beside = [
            entries[other].codes,
            entries["reading"].codes,
            np.broadcast_to(stars, len(entries)),
        ]
        names, said = merge_spellings(entries[role], partial(_count_duplicates, beside))
        entries, notes = entries.with_columns(**{role: names}), notes + said
    by_row = options.columns.get("reading") == BY_ROW and "reading" not in entries
    reading = number_readings(entries, by_row)
    return entries, np.maximum(reading, stars + 1) if np.any(stars) else reading, notes


def _count_duplicates(beside: list[Indices], names: Column) -> int:
    return int(pd.MultiIndex.from_arrays([names.codes, *beside]).duplicated().sum())


def _ungraded(listed: list[str], graded: Column) -> list[str]:
    """The names that are left with no grade, and are no repeat or spelling of another."""
    if listed == graded.texts:
        return []
    names = set(listed)
    others = names.difference(graded.texts, [""])
    seen = set(graded.joined.casefold().split("\0"))
    repeats = {name for name in others if name.endswith("*") and name.rstrip("*") in names}
    return sorted(
        (name for name in others - repeats if name.casefold() not in seen), key=natural_key
    )


def _refuse_duplicates(entries: Entries, reading: Indices | int) -> NoReturn:
    cells = pd.DataFrame({"case": entries["case"].codes, "rater": entries["rater"].codes})
    cells["reading"] = reading
    cell = cells.groupby(list(cells)).ngroup().to_numpy()
    first = np.unique(cell, return_index=True)[1][cell]
    telling = [
        f"'{name}'"
        for name, column in entries.unused.items()
        if not cells.assign(other=column.codes).duplicated().any()
    ]
    remedy = "Delete the row if it is a copy, or number the readings 1, 2 in a column 'reading'."
    if "reading" not in entries:
        remedy += f" If the rows are in the order of reading, give --column reading={BY_ROW}."
    if telling:
        remedy += (
            f" The rows differ in {list_some(telling)}: give --column reading=NAME, "
            "--column question=NAME or --column case=NAME+NAME, whichever it is."
        )
    entries.refuse(
        first != np.arange(len(entries)),
        lambda entry: (
            f"rater '{entries['rater'][entry]}' has already graded case "
            f"'{entries['case'][entry]}' ({entries.where(first[entry])})"
        ),
        remedy,
    )
