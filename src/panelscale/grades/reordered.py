"""The table of grades, put in the order that shows its pattern."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Indices, Scale
from panelscale.grades.design import Groups
from panelscale.grades.profiles import scores


@dataclass(frozen=True, eq=False)
class ReorderedTable:
    """Cases from mildest to most severe, and raters from most lenient to harshest.

    A repeat is a case of its own, such as `4*`. The arrays have an entry for each grade given.
    """

    scale: Scale
    cases: pd.Index
    raters: pd.Index
    case: Indices
    rater: Indices
    grade: Indices
    unusual: Flags
    # Whether there are groups that no case links, which then stand one after another.
    grouped: bool

    @classmethod
    def build(
        cls, grades: Grades, groups: Groups, severity: Floats, harshness: Floats, unusual: Flags
    ) -> Self:
        readings = grades.reading.max()
        by_severity = np.lexsort((severity, groups.case))
        by_harshness = np.lexsort((harshness, groups.rater))
        keys = by_severity.argsort()[grades.case] * readings + grades.reading - 1
        showings, case = np.unique(keys, return_inverse=True)
        cases = [grades.cases[by_severity[k // readings]] + "*" * (k % readings) for k in showings]
        return cls(
            grades.scale,
            pd.Index(cases, name="case"),
            pd.Index(grades.raters, name="rater")[by_harshness],
            case,
            by_harshness.argsort()[grades.rater],
            grades.grade,
            unusual,
            groups.case.max() > 1,
        )

    def to_frame(self) -> pd.DataFrame:
        """Grades by case and rater, blank where none was given."""
        return self._spread(np.array(self.scale.labels, object)[self.grade], "")

    def marked(self) -> pd.DataFrame:
        """Which cells of `to_frame()` are unusual."""
        return self._spread(self.unusual, False)

    def case_margins(self) -> pd.DataFrame:
        """The mean and variance of each case's grades."""
        return self._margins(self.case, self.cases)

    def rater_margins(self) -> pd.DataFrame:
        return self._margins(self.rater, self.raters)

    def __repr__(self) -> str:
        cells = self.to_frame()
        return repr(cells.mask(self.marked(), "[" + cells + "]"))

    def _spread(self, values: np.ndarray, blank: object) -> pd.DataFrame:
        cells = np.full((len(self.cases), len(self.raters)), blank, values.dtype)
        cells[self.case, self.rater] = values
        return pd.DataFrame(cells, self.cases, self.raters)

    def _margins(self, place: Indices, names: pd.Index) -> pd.DataFrame:
        groups = pd.Series(scores(self.scale)[self.grade]).groupby(place)
        margins = groups.agg(mean="mean", variance="var")
        return margins.reindex(range(len(names))).set_axis(names)
