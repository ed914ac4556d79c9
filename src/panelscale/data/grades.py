"""The grades given in answer to one question."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from panelscale.data.arrays import Flags, Floats, Indices
from panelscale.data.names import Names, encode
from panelscale.data.scale import Scale
from panelscale.data.wording import count_of


@dataclass(frozen=True, eq=False, repr=False)
class Grades:
    """One entry per grade given, sorted by case, rater and reading.

    `case`, `rater` and `grade` are places in `cases`, `raters` and `scale`, counted from 0.
    `reading` counts from 1. `cases` may hold cases that nobody graded. `notes` say how a table
    was read. Grades are `anonymous` if only their number in each category is known: the raters
    are then mere places, and rater 1 of one case is not rater 1 of the next.
    """

    question: str
    scale: Scale
    cases: tuple[str, ...]
    raters: tuple[str, ...]
    case: Indices
    rater: Indices
    grade: Indices
    reading: Indices
    seconds: Floats | None = None
    notes: tuple[str, ...] = ()
    anonymous: bool = False
    # By case, where it is known: whose it is.
    patients: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def build(
        cls,
        question: str,
        scale: Scale,
        case: Names,
        rater: Names,
        grade: ArrayLike,
        reading: ArrayLike = 1,
        seconds: ArrayLike | None = None,
        ungraded: Iterable[str] = (),
    ) -> Self:
        """From the names of cases and raters and the places of grades, in any order."""
        cases, case_index = encode(case, ungraded)
        raters, rater_index = encode(rater)
        size = len(case_index)
        grade, reading = (np.broadcast_to(np.asarray(v, np.int64), size) for v in (grade, reading))
        times = [] if seconds is None else [np.broadcast_to(np.asarray(seconds, np.float64), size)]
        cell = case_index * len(raters) + rater_index
        turn = cell * (reading.max(initial=0) + 1) + reading
        order = np.lexsort([*times, turn * len(scale) + grade])
        case, rater, grade, reading = (v[order] for v in (case_index, rater_index, grade, reading))
        taken = times[0][order] if times else None
        return cls(question, scale, cases, raters, case, rater, grade, reading, taken)

    def __len__(self) -> int:
        return len(self.grade)

    def __repr__(self) -> str:
        return "\n".join([f"Grades for '{self.question}': {self.describe()}", *self.notes])

    def describe(self) -> str:
        """As in "12 raters, 15 cases, 5 repeated, scale I < II < III < IV, 240 grades"."""
        parts = [count_of(len(self.raters), "rater"), count_of(len(self.cases), "case")]
        if self.anonymous:
            parts[0] = f"up to {count_of(len(self.raters), 'unnamed rater')} a case"
        if repeated := len(np.unique(self.case[self.reading > 1])):
            parts.append(f"{repeated:,} repeated")
        scale = f"{'scale' if self.scale.ordered else 'unordered categories'} {self.scale}"
        parts.append(
            scale if len(self.scale) <= 40 else f"{scale[:200]}… ({len(self.scale)} in all)"
        )
        return ", ".join([*parts, count_of(len(self), "grade")])

    def select(self, keep: Flags) -> Self:
        """Only the grades marked in `keep`. Cases and raters keep their places."""
        return replace(
            self,
            case=self.case[keep],
            rater=self.rater[keep],
            grade=self.grade[keep],
            reading=self.reading[keep],
            seconds=None if self.seconds is None else self.seconds[keep],
        )

    def separate_repeats(self) -> Self:
        """Each showing as a case of its own: the second reading of `4` is `4*`."""
        if (self.reading == 1).all():
            return self
        showings = [
            self.cases[case] + "*" * (reading - 1)
            for case, reading in zip(self.case, self.reading, strict=True)
        ]
        raters = np.array(self.raters, object)[self.rater]
        separate = self.build(
            self.question, self.scale, showings, raters, self.grade, 1, self.seconds, self.cases
        )
        whose = (self.patients.get(self.cases[case]) for case in self.case)
        patients = {case: own for case, own in zip(showings, whose, strict=True) if own}
        return replace(separate, patients=patients)

    def to_frame(self) -> pd.DataFrame:
        """The tidy table `case, rater, grade, reading`."""
        return pd.DataFrame(
            {
                "case": np.array(self.cases, object)[self.case],
                "rater": np.array(self.raters, object)[self.rater],
                "grade": np.array(self.scale.labels, object)[self.grade],
                "reading": self.reading,
            }
        )
