"""Everything that an analysis reports for one graded question."""

import warnings
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from panelscale.data import Grades
from panelscale.errors import ConvergenceWarning, InputError
from panelscale.fits.plotting import draw
from panelscale.grades.decision import Decision, find_line
from panelscale.grades.design import obstacle
from panelscale.grades.fit import GradesFit, fit_grades
from panelscale.grades.flags import ANOMALOUS, IN_DOUBT
from panelscale.grades.merging import cost_of_merging
from panelscale.grades.smaller_panels import SmallerPanels, try_smaller_panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def analyze_grades(
    grades: Grades,
    prior: str = "pooled",
    repeats: str = "shared",
    decision_at: object = None,
    seed: int = 0,
    model: str = "robust",
    brief: bool = False,
) -> "GradeResults":
    """Fit one question. A sampler that did not converge shows in the results, with no warning.

    Unless `brief`, the least certain case is also rescored by smaller panels.
    """
    if decision_at is not None and not obstacle(grades):
        find_line(grades.scale, decision_at)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit = fit_grades(grades, prior, repeats, seed=seed, model=model)
    decision = None if decision_at is None else fit.decide(decision_at)
    return GradeResults(fit, decision, None if brief else try_smaller_panels(fit, decision_at))


@dataclass(frozen=True, eq=False)
class GradeResults:
    fit: GradesFit
    decision: Decision | None
    smaller_panels: SmallerPanels | None = None

    @property
    def converged(self) -> bool:
        return self.fit.converged

    @property
    def line(self) -> str | None:
        return self.decision.at if self.decision else None

    @cached_property
    def severity(self) -> pd.DataFrame:
        """The fit's table. With a decision line, `in doubt` is about the side, not the grade."""
        return self.fit.severity if self.line is None else self.fit.severity_at(self.line)

    @cached_property
    def raters(self) -> pd.DataFrame:
        if self.decision is None:
            return self.fit.raters
        table = self.fit.raters.join(self.decision.raters)
        return table[[*table.columns.drop("flags"), "flags"]]

    @cached_property
    def certainty(self) -> pd.Series:
        """For each graded case, the chance of its likeliest grade, or side of the line."""
        return self.fit.certainty(self.line)

    @cached_property
    def case_flags(self) -> pd.DataFrame:
        return self.fit.case_flags(self.line)

    @property
    def typical_rater(self) -> str:
        """Of the busier half of the raters, the one of middling consistency."""
        busy = self.fit.raters.query("n >= n.median()").sort_values("consistency", kind="stable")
        return busy.index[len(busy) // 2]

    @property
    def furthest_apart(self) -> tuple[str, str]:
        """The harshest and the most lenient rater, of the group in which they differ most."""
        by_group = self.raters["harshness"].groupby(self.fit.links.rater)
        widest = by_group.get_group((by_group.max() - by_group.min()).idxmax())
        return widest.idxmax(), widest.drop(widest.idxmax()).idxmin()

    @cached_property
    def merging(self) -> tuple[str, pd.DataFrame] | None:
        """The cost of two grades, divided at the decision line or else nearest to the middle."""
        fit = self.fit
        if len(fit.grades.scale) == 2:
            return None
        if self.decision:
            return self.decision.at, self.decision.merging
        at = fit.cutpoints["cutpoint"].abs().idxmin()
        return at, cost_of_merging(fit.panel, fit.grades.scale.index(at), fit.seed)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Reasons not to take the results at face value."""
        return self.fit.verdict.reasons

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "severity": self.severity.reset_index(),
            "raters": self.raters.reset_index(),
            "cutpoints": self.fit.cutpoints.reset_index(),
            "unusual-grades": self.fit.unusual,
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        fit, grades = self.fit, self.fit.grades
        means = {
            name: float(fit.draws[name].mean()) if name in fit.draws else None
            for name in ("ambiguity_sd", "slip", "repeat_correlation")
        }
        return {
            "kind": "grades",
            "cases": len(grades.cases),
            "raters": len(grades.raters),
            "judgements": len(grades),
            "scale": list(grades.scale.labels),
            **fit.verdict.summary,
            "fit": {
                "model": fit.model,
                "prior": fit.prior,
                "repeats": fit.repeats,
                "reliability": fit.reliability,
                "cutpoints": fit.cutpoints["cutpoint"].to_dict(),
                **means,
                "counted_as_one": fit.copies,
                "remedies": list(fit.notes),
                "repeated_readings": int(fit.raters["repeats"].sum()),
                "repeats_unchanged": int(fit.raters["repeats_unchanged"].sum()),
                "cases_in_doubt": int(self.case_flags[IN_DOUBT].sum()),
                "cases_anomalous": int(self.case_flags[ANOMALOUS].sum()),
            },
            "diagnostics": {"converged": self.converged, **asdict(fit.diagnostics)},
            "decision": self.decision
            and {
                "at": self.decision.at,
                "changed_by_one_rater": self.decision.changed.to_dict(),
                "merging": self.decision.merging.reset_index().to_dict("records"),
            },
            "warnings": list(self.warnings),
        }

    def plot_decision(self, ax: "Axes | None" = None) -> "Figure":
        """Each case's chance of being over the decision line."""
        if self.decision is None:
            raise InputError("There is no decision line. Give one as decision_at.")
        return draw("grades.plot_decision", self.severity, self.decision, ax)
