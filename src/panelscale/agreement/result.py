"""All that is reported about agreement on one question."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.agreement import breakdown
from panelscale.agreement.coefficients import Repeats, between_raters, coefficient_table, suitable
from panelscale.agreement.copies import Copies
from panelscale.agreement.rater_pairs import compare_pairs
from panelscale.agreement.ratings import Ratings
from panelscale.agreement.within import within_overall, within_raters
from panelscale.data import Grades
from panelscale.data.readings import repeat_pairs
from panelscale.fits.plotting import draw

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A kappa under _MOSTLY is put down to prevalence when exact agreement and one grade's share both
# reach _MOSTLY, and AC1 is _DOMINANT_GAP above kappa.
_MOSTLY, _DOMINANT_GAP = 0.6, 0.15
_ENOUGH_SHARED = 10


@dataclass(frozen=True, eq=False, repr=False)
class Agreement:
    """The tables after `within` are empty if no case was graded by two raters."""

    # The grades compared between raters: first readings, or each showing as a case.
    grades: Grades
    # Which others were left out, and why.
    left_out: str
    repeats: Repeats
    decision_at: str | None
    coefficients: pd.DataFrame
    # The number of pairs of readings of a case by one rater, and their agreement.
    repeat_pairs: int
    within_overall: pd.DataFrame
    within: pd.DataFrame
    pairs: pd.DataFrame
    by_grade: pd.DataFrame
    confusion: pd.DataFrame
    decision: pd.DataFrame

    @property
    def raters(self) -> int:
        return len(np.unique(self.grades.rater))

    @property
    def cases(self) -> int:
        return len(np.unique(self.grades.case))

    @property
    def patients(self) -> int:
        """Fewer than the cases if some have several, and the intervals then allow for that."""
        return Ratings.of(self.grades).patients

    @property
    def complete(self) -> bool:
        return len(self.grades) == self.cases * self.raters

    @property
    def plain_kappa(self) -> str:
        """The unweighted coefficient that suits the design."""
        return suitable(self.raters, self.complete, weighted=False)

    @property
    def recommended(self) -> str:
        """The coefficient to quote beside `plain_kappa`, which gives credit for a near miss."""
        scale = self.grades.scale
        return suitable(self.raters, self.complete, weighted=scale.ordered and len(scale) > 2)

    @property
    def pair_kappa(self) -> str:
        """The coefficient by which pairs of raters are compared."""
        return "kappa_quadratic" if "kappa_quadratic" in self.pairs else "cohen_kappa"

    @property
    def counted_pairs(self) -> pd.DataFrame:
        """`pairs` also has the raters who were left out as copies, and shows why they were."""
        counted = np.array(self.grades.raters, object)[np.unique(self.grades.rater)]
        return self.pairs[self.pairs[["rater", "other"]].isin([*counted]).all(axis=1)]

    @property
    def ranked_pairs(self) -> pd.DataFrame:
        """From the least agreement up, without pairs whose few shared cases give only noise."""
        pairs = self.counted_pairs
        enough = pairs["n"] >= min(_ENOUGH_SHARED, pairs["n"].max())
        return pairs[enough].sort_values(self.pair_kappa, kind="stable")

    @property
    def dominant(self) -> tuple[str, float] | None:
        """The grade and its share, if kappa is low only because that grade is so common."""
        value = self.coefficients["value"]
        kappa = value[self.plain_kappa]
        if not (kappa < _MOSTLY <= value["percent"] and value["gwet_ac1"] - kappa > _DOMINANT_GAP):
            return None
        shares = self.by_grade["n"] / len(self.grades)
        return (shares.idxmax(), shares.max()) if shares.max() >= _MOSTLY else None

    @property
    def unchanged(self) -> float:
        """The share of repeated readings that gave the same grade, over all raters."""
        return self.within_overall.at["percent", "value"] if self.repeat_pairs else np.nan

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "recommended": self.recommended,
            "kappa": self.plain_kappa,
            "left_out": self.left_out,
            "within": self.within_overall.to_dict("index"),
            "coefficients": self.coefficients["value"].to_dict(),
            "repeats_unchanged": self.unchanged,
        }

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By the name of their file."""
        confusion = self.confusion.rename_axis(columns="other_grade").stack().rename("n")
        return {
            "agreement": self.coefficients.reset_index(),
            "agreement_pairs": self.pairs,
            "agreement_within": self.within.reset_index(),
            "agreement_within_overall": self.within_overall.reset_index(),
            "agreement_grades": self.by_grade.reset_index(),
            "agreement_decision": self.decision.reset_index(),
            "confusion": confusion.reset_index(),
        }

    def plot_pairs(self, ax: "Axes | None" = None) -> "Figure":
        return draw("agreement.plot_pairs", self, ax)

    def __repr__(self) -> str:
        return self.coefficients.drop(columns="note").round(3).to_string()

    def _repr_html_(self) -> str:
        return self.coefficients.round(3).to_html()


def assess_agreement(
    grades: Grades,
    repeats: Repeats = "shared",
    decision_at: str | None = None,
    copies: Copies | None = None,
) -> Agreement:
    """Agreement between raters, in each pair, within each rater, by grade and across a line."""
    (first, left_out), scale = between_raters(grades, repeats, copies), grades.scale
    ratings, empty = Ratings.of(first), pd.DataFrame()
    paired = ratings.per_case.max(initial=0) > 1
    line = None if decision_at is None else scale.index(decision_at)
    return Agreement(
        first,
        left_out,
        repeats,
        decision_at,
        coefficients=coefficient_table(first, left_out),
        repeat_pairs=len(repeat_pairs(grades)[0]),
        within_overall=within_overall(grades),
        within=within_raters(grades),
        pairs=compare_pairs(between_raters(grades, repeats, ())[0]) if paired else empty,
        by_grade=breakdown.by_grade(ratings, scale) if paired else empty,
        confusion=breakdown.confusion(ratings, scale) if paired else empty,
        decision=breakdown.across_line(ratings, line) if paired and line else empty,
    )
