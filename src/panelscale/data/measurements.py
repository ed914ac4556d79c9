"""The angles, lengths or scores given in answer to one question."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from panelscale.data.arrays import Floats, Indices
from panelscale.data.names import Names, encode
from panelscale.data.wording import count_of


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """One entry per value, sorted by case, rater and reading. The fields are those of `Grades`."""

    question: str
    cases: tuple[str, ...]
    raters: tuple[str, ...]
    case: Indices
    rater: Indices
    value: Floats
    reading: Indices
    notes: tuple[str, ...] = ()
    patients: Mapping[str, str] = field(default_factory=dict)
    # As it is written after a number, if it is known.
    unit: str = ""

    @classmethod
    def build(
        cls, question: str, case: Names, rater: Names, value: ArrayLike, reading: ArrayLike = 1
    ) -> Self:
        """From the names of cases and raters, in any order."""
        cases, case_index = encode(case)
        raters, rater_index = encode(rater)
        readings = np.broadcast_to(np.asarray(reading, np.int64), len(case_index))
        order = np.lexsort((readings, case_index * len(raters) + rater_index))
        judged = case_index[order], rater_index[order], np.asarray(value, np.float64)[order]
        return cls(question, cases, raters, *judged, readings[order])

    def __len__(self) -> int:
        return len(self.value)

    def __repr__(self) -> str:
        return "\n".join([f"Measurements for '{self.question}': {self.describe()}", *self.notes])

    def describe(self) -> str:
        """As in "3 raters, 40 cases, 120 measurements from 12 to 71"."""
        parts = [count_of(len(self.raters), "rater"), count_of(len(self.cases), "case")]
        if repeated := len(np.unique(self.case[self.reading > 1])):
            parts.append(f"{repeated:,} repeated")
        span = f"from {self.value.min():g} to {self.value.max():g}"
        return ", ".join([*parts, f"{count_of(len(self), 'measurement')} {span}"])

    def to_frame(self) -> pd.DataFrame:
        """The tidy table `case, rater, value, reading`."""
        names = {
            "case": np.array(self.cases, object)[self.case],
            "rater": np.array(self.raters, object)[self.rater],
        }
        return pd.DataFrame({**names, "value": self.value, "reading": self.reading})
