"""Everything that an analysis reports for one graded question."""

import warnings
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.data import Grades
from panelscale.errors import ConvergenceWarning, InputError
from panelscale.grades.calibrated import pool_chains, thin
from panelscale.grades.cases import case_flags
from panelscale.grades.decision import Decision, find_line
from panelscale.grades.design import obstacle
from panelscale.grades.fit import GradesFit, fit_grades
from panelscale.grades.flags import SURE, name_some

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Below this, severities are more noise than signal.
LEAST_RELIABILITY = 0.5
_FEW_CASES = 10
# With this share of one grade, a low reliability is no sign of disagreement.
_DOMINANT = 0.8
# Leaving a case out takes a second fit, which an analysis makes only for a table this small.
_MOST_GRADES_TO_REFIT, _MOST_RATERS_TO_REFIT = 2000, 30
_PANEL_SIZES = (1, 2, 3)
_PANELS_OF_A_SIZE = 220


def analyze_grades(
    grades: Grades,
    prior: str = "pooled",
    repeats: str = "shared",
    decision_at: object = None,
    seed: int = 0,
) -> "GradeResults":
    """Fit one question. A sampler that did not converge shows in the results, with no warning."""
    if decision_at is not None and not obstacle(grades):
        find_line(grades.scale, decision_at)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit = fit_grades(grades, prior, repeats, seed=seed)
    return GradeResults(fit, None if decision_at is None else fit.decide(decision_at))


@dataclass(frozen=True, eq=False)
class GradeResults:
    fit: GradesFit
    decision: Decision | None

    @property
    def converged(self) -> bool:
        return self.fit.diagnostics.converged

    @cached_property
    def severity(self) -> pd.DataFrame:
        """The fit's table. With a decision line, `in doubt` is about the side, not the grade."""
        if self.decision is None:
            return self.fit.severity
        return self.fit.severity.assign(
            flags=case_flags(
                self.fit.links.case, self.fit.checks.anomalous, self.in_doubt.to_numpy()
            ),
            p_over_line=self.decision.cases["p_over_line"],
        )

    @cached_property
    def raters(self) -> pd.DataFrame:
        if self.decision is None:
            return self.fit.raters
        table = self.fit.raters.join(self.decision.raters)
        return table[[*table.columns.drop("flags"), "flags"]]

    @cached_property
    def certainty(self) -> pd.Series:
        """For each graded case, the chance of its likeliest grade, or side of the line."""
        if self.decision is None:
            return self.fit.chances.max(axis=1).dropna()
        over = self.decision.cases["p_over_line"].dropna()
        return np.maximum(over, 1 - over)

    @cached_property
    def in_doubt(self) -> pd.Series:
        return (self.certainty < SURE).reindex(self.fit.severity.index, fill_value=False)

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

    @property
    def opposed(self) -> str:
        """Such as "rater B run against the rest"."""
        backwards = self.fit.checks.reversed
        against = "each other" if backwards.all() else "the rest"
        return f"{name_some('rater', self.raters.index[backwards])} run against {against}"

    @cached_property
    def reliability(self) -> float:
        """The share of the variance between cases that their estimated severities account for."""
        graded = self.fit.severity["n"].to_numpy() > 0
        draws = thin(pool_chains(self.fit.draws["severity"]), 200)[:, graded]
        # Standardising each draw removes the uncertain origin and unit, which all cases share.
        standard = (draws - draws.mean(axis=1, keepdims=True)) / draws.std(axis=1, keepdims=True)
        return float(standard.mean(axis=0).var())

    @cached_property
    def smaller_panels(self) -> tuple[str, pd.DataFrame] | None:
        """The least certain case, and by size of panel how its rescoring turns out.

        None for a large table, or where the raters cannot be fitted well without that case.
        """
        case = self.certainty.idxmin()
        small = (
            len(self.fit.grades) <= _MOST_GRADES_TO_REFIT
            and len(self.raters) <= _MOST_RATERS_TO_REFIT
        )
        if not (small and self.converged):
            return None
        try:
            with warnings.catch_warnings(action="error", category=ConvergenceWarning):
                left_out = self.fit.leave_out(case)
        except (InputError, ConvergenceWarning):
            return None
        everyone = len(left_out.given)
        sizes = [size for size in _PANEL_SIZES if size < everyone] + [everyone]
        rows = {
            size: self._describe(left_out.panels(size, most=_PANELS_OF_A_SIZE)) for size in sizes
        }
        return case, pd.DataFrame.from_dict(rows, orient="index").rename_axis("raters")

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Reasons not to take the results at face value."""
        fit, raters = self.fit, self.fit.raters.index
        found = list(fit.diagnostics.problems)
        if self.reliability < LEAST_RELIABILITY:
            shares = fit.grade_counts / fit.grade_counts.sum()
            cause = "The raters agree so little"
            if shares.max() >= _DOMINANT:
                cause = f"So many of the grades are '{shares.idxmax()}' ({shares.max():.0%})"
            found.append(
                f"{cause} that the severities are mostly noise (reliability "
                f"{self.reliability:.2f})."
            )
        if (graded := len(self.certainty)) < _FEW_CASES:
            found.append(f"With only {graded} cases the results lean heavily on the prior.")
        if fit.checks.reversed.any():
            found.append(
                f"The grades of {self.opposed}: check whether the scale was used in reverse, and "
                "if so mend it and rerun."
            )
        if (idle := fit.checks.random | fit.checks.one_grade).any():
            found.append(
                f"The grades of {name_some('rater', raters[idle])} show no sign of following the "
                "cases: check that they were given and entered as meant."
            )
        if (groups := fit.groups.max()) > 1:
            found.append(
                f"The raters form {groups} groups with no case in common, so harsher raters cannot "
                "be told from worse cases. Severities, ranks, grades and harshness hold only "
                "within a group, and the cut-points shown are the largest group's. To join the "
                "groups, have them grade some of the same cases."
            )
        if misfits := list(fit.predictive_check.query("p < 0.05 / p.size").index):
            found.append(
                f"The model does not reproduce the count of {name_some('grade', misfits)}."
            )
        return tuple(found)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"cutpoints": self.fit.cutpoints.reset_index(), "unusual-grades": self.fit.unusual}

    @cached_property
    def summary(self) -> dict[str, Any]:
        fit, grades = self.fit, self.fit.grades
        correlation = fit.draws.get("repeat_correlation")
        return {
            "kind": "grades",
            "cases": len(grades.cases),
            "raters": len(grades.raters),
            "judgements": len(grades),
            "scale": list(grades.scale.labels),
            "fit": {
                "prior": fit.prior,
                "repeats": fit.repeats,
                "reliability": self.reliability,
                "cutpoints": fit.cutpoints["cutpoint"].to_dict(),
                "repeat_correlation": None if correlation is None else float(correlation.mean()),
                "repeated_readings": int(fit.raters["repeats"].sum()),
                "repeats_unchanged": int(fit.raters["repeats_unchanged"].sum()),
                "cases_in_doubt": int(self.in_doubt.sum()),
                "cases_anomalous": int(fit.checks.anomalous.sum()),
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

    def plot_decision(self) -> "Figure":
        """Each case's chance of being over the decision line."""
        from panelscale.figures.grades import plot_decision

        if self.decision is None:
            raise InputError("There is no decision line. Give one as decision_at.")
        return plot_decision(self.severity, self.decision)

    def _describe(self, chances: pd.DataFrame) -> dict[str, float]:
        """Of several panels: their number and mean chances, and the range of p_over_line."""
        row = {"panels": len(chances), **chances.mean().add_prefix("p_")}
        if self.decision is not None:
            over = chances.iloc[:, find_line(self.fit.grades.scale, self.decision.at) :].sum(axis=1)
            row |= {"least_over_line": over.min(), "most_over_line": over.max()}
        return row
