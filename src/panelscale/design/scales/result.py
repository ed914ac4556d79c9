"""A proposed grading scale."""

from dataclasses import dataclass
from html import escape
from math import floor
from typing import TYPE_CHECKING

import pandas as pd

from panelscale.design.scales.cuts import Continuum
from panelscale.fits.plotting import draw

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

QUESTION = "Into how many bands could one rater sort the cases with hardly an error?"


@dataclass(frozen=True, eq=False, repr=False)
class ScaleDesign:
    question: str
    unit: str
    accuracy: float
    # The most grades whose neighbours are told apart with that accuracy; 1 if not even two are.
    distinct: int
    # The most that these judgements could have shown.
    most: int
    # The grades that the raters gave, if any. The proposed ones are called bands.
    real: tuple[str, ...]
    # By number of grades: information, told_apart (the hardest neighbours) and agreement.
    choices: pd.DataFrame
    # By grade, from 1: name, start, end, centre, share, cases and told_from_next.
    grades: pd.DataFrame
    # By case: severity, sd, low, high, grade, the chance that it truly lies there, example, name.
    cases: pd.DataFrame
    continuum: Continuum

    @property
    def cuts(self) -> pd.Series:
        """The severity at which each grade but the first begins."""
        return self.grades["start"].iloc[1:]

    @property
    def headline(self) -> str:
        least = "At least " if self.distinct == self.most else ""
        verdict = "Not even two" if self.distinct == 1 else f"{least}{self.distinct} bands"
        row = self.choices.loc[len(self.grades)]
        told = floor(100 * row["told_apart"])  # rounded up, it could seem to reach the accuracy
        other = (
            f" Bands are cut afresh, and are no reason to merge or move the {len(self.real)} "
            "grades: a grade can add precision even if single raters confuse it with the next."
        )
        return (
            f"{verdict}, if a rater is to order cases from neighbouring bands rightly "
            f"{self.accuracy:.0%} of the time. With the best {len(self.grades)} that happens "
            f"{told}% of the time or more, {row['information']:.0%} of the "
            "variance in severity is kept, and two raters would agree on at most about "
            f"{row['agreement']:.0%} of cases.{other * bool(self.real)}"
        )

    def examples(self, grade: int) -> pd.DataFrame:
        chosen = self.cases["example"] & (self.cases["grade"] == grade)
        return self.cases[chosen].sort_values("severity")

    def plot_grades(self, ax: "Axes | None" = None) -> "Figure":
        """The cuts on the fine scale, and what is gained and lost with more grades."""
        return draw("scales.plot_grades", self, ax)

    def __repr__(self) -> str:
        table = self.grades.round(2).to_string(na_rep="")
        return f"{self._question()} {self.headline}\n\n{table}"

    def _repr_html_(self) -> str:
        words = escape(f"{self._question()} {self.headline}")
        return f"<p>{words}</p>{self.grades.round(2).to_html(na_rep='')}"

    def _question(self) -> str:
        return f"{self.question}: {QUESTION}"
