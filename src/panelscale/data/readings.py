"""One rater's several readings of one case."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Indices, Measurements


def patient_of(record: Grades | Measurements) -> Indices:
    return number_patients(record.cases, record.patients)


def number_patients(cases: Iterable[str], patients: Mapping[str, str]) -> Indices:
    """By case, a number from 0 that one patient's cases share. A case of no known patient has its
    own."""
    known = pd.factorize(pd.Series([patients.get(case) for case in cases]))[0]
    return np.where(known < 0, known.max(initial=-1) + np.cumsum(known < 0), known)


def cell_of(grades: Grades) -> Indices:
    """A number for each grade, from 0, that one rater's readings of one case have in common."""
    return np.unique(grades.case * len(grades.raters) + grades.rater, return_inverse=True)[1]


def is_first_reading(grades: Grades | Measurements) -> Flags:
    """Marks each rater's earliest grade of each case."""
    return np.diff(grades.case * len(grades.raters) + grades.rater, prepend=-1) != 0


def first_readings(grades: Grades) -> Grades:
    return grades.select(is_first_reading(grades))


def is_copy(grades: Grades, copies: Sequence[Sequence[str]]) -> Flags:
    """Of each set of raters who count as one, marks the grades of all but the busiest."""
    cases = np.bincount(first_readings(grades).rater, minlength=len(grades.raters))
    aside = np.zeros(len(grades.raters), bool)
    for group in copies:
        places = np.array([grades.raters.index(name) for name in group])
        aside[np.delete(places, cases[places].argmax())] = True
    return aside[grades.rater]


def repeat_pairs(grades: Grades | Measurements) -> tuple[Indices, Indices]:
    """The places of the earlier and the later of every two readings of a case by one rater."""
    cell, pairs = is_first_reading(grades).cumsum(), [np.zeros((2, 0), np.int64)]
    while len(earlier := np.flatnonzero(cell[: -len(pairs)] == cell[len(pairs) :])):
        pairs.append(np.array([earlier, earlier + len(pairs)]))
    earlier, later = np.hstack(pairs)
    return earlier, later


def count_repeats(grades: Grades) -> tuple[Indices, Indices]:
    """For each rater: their pairs of readings of one case, and how many of those are unchanged."""
    earlier, later = repeat_pairs(grades)
    rater, raters = grades.rater[earlier], len(grades.raters)
    same = grades.grade[earlier] == grades.grade[later]
    return np.bincount(rater, minlength=raters), np.bincount(rater[same], minlength=raters)


def tally(row: Indices, column: Indices, shape: tuple[int, int]) -> Floats:
    """How often each (row, column) occurs."""
    cells = np.bincount(row * shape[1] + column, minlength=shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64)


def count_votes(grades: Grades) -> Floats:
    """By case and grade, how often it was given."""
    return tally(grades.case, grades.grade, (len(grades.cases), len(grades.scale)))
