"""Rows and columns that sum up the grades, or describe the cases, and are no grades themselves."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Self

import numpy as np

from panelscale.data import Flags, Floats, Indices
from panelscale.data.column import Column
from panelscale.data.spelling import fold, grade_key, parse_grade
from panelscale.tables.headings import SUMMARY_WORDS, is_summary, names_a_rater
from panelscale.tables.scales import looks_like_grade
from panelscale.tables.table import Table

# These are also people's names and initials, so the numbers must bear them out.
_STATISTICS: dict[str, list[Callable[[Floats, int], Floats]]] = {
    "max": [np.nanmax],
    "min": [np.nanmin],
    "n": [lambda values, axis: np.isfinite(values).sum(axis)],
    "sd": [np.nanstd, lambda values, axis: np.nanstd(values, axis, ddof=1)],
    "var": [np.nanvar, lambda values, axis: np.nanvar(values, axis, ddof=1)],
}
_ROUNDING = 0.051


def drop_summary_rows(table: Table, place: int) -> None:
    """Leave out the rows that are called Mean, Total or the like in this column."""
    names = table.columns[place]
    lower = names.joined.lower()
    letters = {letter for letter in ascii_lowercase if letter in lower}  # codes use few
    if any(word in lower for word in SUMMARY_WORDS if letters.issuperset(word)):
        found = [name for name in names.texts if is_summary(name)]
        table.drop_rows(names.among(found), f"a summary ({', '.join(sorted(found))})")


@dataclass(frozen=True)
class Lines:
    """The rows, or the columns, of a wide table: cell `j` of line `i` is `texts[codes[i, j]]`."""

    names: list[str]
    codes: Indices
    texts: list[str]

    @classmethod
    def of(cls, table: Table, places: list[int]) -> Self:
        cells = Column.stack([table.columns[place] for place in places])
        names = [table.headings[place] for place in places]
        return cls(names, cells.codes.reshape(len(places), -1), cells.texts)

    def across(self, names: list[str]) -> Self:
        return type(self)(names, self.codes.T, self.texts)

    def numbers(self) -> Floats:
        grades = [parse_grade(text) for text in self.texts]
        return np.array([grade[0] if grade else np.nan for grade in grades])[self.codes]

    def statistics(self) -> Flags:
        """The lines named Max, Min, N, SD or Var that are just that of the other lines."""
        found = np.zeros(len(self.names), np.bool_)
        names = [re.sub(r"[.:]", "", fold(name)) for name in self.names]
        named = np.array([name in _STATISTICS for name in names])
        if not named.any() or (~named).sum() < 2:
            return found
        numbers = self.numbers()
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty lines
            for line in np.flatnonzero(named):
                for statistic in _STATISTICS[names[line]]:
                    error = np.abs(statistic(numbers[~named], 0) - numbers[line])
                    found[line] |= np.nanmax(error) < _ROUNDING
        return found

    def tallies(self, missing: set[str]) -> list[Counter[str]]:
        """How often each line holds each grade."""
        keys = [None if text in missing else grade_key(text) for text in self.texts]
        tallies: list[Counter[str]] = [Counter() for _ in self.names]
        for tally, line in zip(tallies, self.codes, strict=True):
            for code, count in zip(*np.unique(line, return_counts=True), strict=True):
                if (key := keys[code]) is not None:
                    tally[key] += int(count)
        return tallies


def find_wordy(tallies: list[Counter[str]]) -> Flags:
    """The lines that hold only free text, where most lines hold grades."""
    graded = np.array([any(map(looks_like_grade, tally)) for tally in tallies], np.bool_)
    wordy = np.array([bool(tally) for tally in tallies], np.bool_) & ~graded
    return wordy & (graded.sum() >= max(2, wordy.sum()))


def find_stranger(names: list[str], tallies: list[Counter[str]]) -> int | None:
    """A line that is unlike the others in a way that no harsh or lenient rater is."""
    everyone: Counter[str] = Counter()
    for tally in tallies:
        everyone.update(tally)
    cells = everyone.total()
    for line, tally in enumerate(tallies if len(tallies) > 2 else []):
        if names_a_rater(names[line]) or len(names[line]) == 1 or tally.total() < 4:
            continue
        own = {key: count for key, count in tally.items() if count == everyone[key]}
        others_repeat = cells - tally.total() >= 2 * (len(everyone) - len(own))
        foreign = len(own) > 2 or not any(map(looks_like_grade, own))
        # A yes/no fact coded 0 and 1, beside grades that start from 1.
        flag = set(tally) == {"0", "1"} and "0" in own and len(everyone) > 3
        if others_repeat and (flag or (foreign and 2 * sum(own.values()) > tally.total())):
            return line
    return None
