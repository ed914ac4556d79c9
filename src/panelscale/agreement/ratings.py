"""Grades in the form that the coefficients need: at most one from each rater for each case."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.data.readings import patient_of, tally


@dataclass(frozen=True, eq=False)
class Ratings:
    """Cases and raters are numbered without gaps. `levels` is the length of the scale, or 0 for
    measurements. `patient` is for each grade, if it is known."""

    case: Indices
    rater: Indices
    grade: Indices
    levels: int
    patient: Indices | None = None

    @classmethod
    def build(
        cls,
        case: Indices,
        rater: Indices,
        grade: Indices,
        levels: int,
        patient: Indices | None = None,
    ) -> Self:
        return cls(_close_gaps(case), _close_gaps(rater), grade, levels, patient)

    @classmethod
    def of(cls, grades: Grades) -> Self:
        patient = patient_of(grades)[grades.case] if grades.patients else None
        return cls.build(grades.case, grades.rater, grades.grade, len(grades.scale), patient)

    @cached_property
    def whose(self) -> Indices | None:
        """By case, its patient, numbered without gaps. None unless some have several cases."""
        if self.patient is None:
            return None
        whose = np.zeros(self.cases, np.int64)
        whose[self.case] = _close_gaps(self.patient)
        return whose if whose.max(initial=-1) + 1 < self.cases else None

    @cached_property
    def per_case(self) -> Indices:
        return np.bincount(self.case)

    @property
    def cases(self) -> int:
        return len(self.per_case)

    @property
    def patients(self) -> int:
        return self.cases if self.whose is None else int(self.whose.max()) + 1

    @cached_property
    def raters(self) -> int:
        return int(self.rater.max(initial=-1)) + 1

    @cached_property
    def counts(self) -> Floats:
        """By case and grade, the number of raters."""
        return tally(self.case, self.grade, (self.cases, self.levels))

    @cached_property
    def usage(self) -> Floats:
        """By rater and grade, the number of cases."""
        return tally(self.rater, self.grade, (self.raters, self.levels))

    def graded_by(self, raters: int) -> Self:
        """Only the cases that at least this many raters graded."""
        keep = self.per_case[self.case] >= raters
        if keep.all():
            return self
        patient = None if self.patient is None else self.patient[keep]
        return self.build(self.case[keep], self.rater[keep], self.grade[keep], self.levels, patient)

    def split(self, chosen: Flags) -> Self:
        """On a scale of two: the grades marked in `chosen` against all others."""
        return replace(self, grade=chosen[self.grade].astype(np.int64), levels=2)

    def sum_by_case(self, values: Floats) -> Floats:
        return np.bincount(self.case, values).astype(np.float64)


def _close_gaps(places: Indices) -> Indices:
    return (np.cumsum(np.bincount(places) > 0) - 1)[places]
