"""Fitting the graded response model, and everything that can be asked of the fit."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.data import Floats, Grades
from panelscale.errors import ConvergenceWarning, InputError
from panelscale.grades import rescoring
from panelscale.grades.calibrated import MOST_DRAWS, Panel, affordable, pool_chains, thin
from panelscale.grades.cases import (
    case_table,
    checked_grades,
    rank_within,
    shared_by_alike,
    showings_of,
)
from panelscale.grades.checks import Checks, check_grades
from panelscale.grades.cutpoints import (
    chances_by_group,
    crossing_cutpoints,
    cutpoint_table,
    cutpoints_by_group,
    follow_the_cases,
)
from panelscale.grades.decision import Decision, decide, find_line
from panelscale.grades.design import Groups, first_readings, linked_groups, obstacle
from panelscale.grades.labelling import label_draws
from panelscale.grades.posterior import sample_posterior
from panelscale.grades.predictive import predictive_check
from panelscale.grades.profiles import Profiles
from panelscale.grades.raters import rater_table
from panelscale.grades.reordered import ReorderedTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree

    from panelscale.inference.diagnostics import Diagnostics


def fit_grades(
    grades: Grades,
    prior: str = "pooled",
    repeats: str = "shared",
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
) -> "GradesFit":
    """Place cases and raters on one severity scale with the graded response model.

    `prior` is "pooled" or "paper". With `repeats="shared"` a case shown twice has one severity;
    with "separate" each showing is a case. `warmup` and `draws` are per chain; left as None, the
    sampler takes as many as it needs. Poor convergence gives a ConvergenceWarning.
    """
    if not isinstance(grades, Grades):
        raise InputError("fit_grades takes what read_grades returns: fit_grades(read_grades(…)).")
    if repeats not in ("shared", "separate"):
        raise InputError(f"repeats must be 'shared' or 'separate', not {repeats!r}.")
    if reason := obstacle(grades):
        raise InputError(reason)
    fitted = grades if repeats == "shared" else grades.separate_repeats()
    posterior = sample_posterior(fitted, prior, chains, warmup, draws, seed)
    if not posterior.diagnostics.converged:
        warnings.warn(" ".join(posterior.diagnostics.problems), ConvergenceWarning, stacklevel=2)
    return GradesFit(fitted, grades, posterior.draws, posterior.diagnostics, prior, repeats, seed)


@dataclass(frozen=True, eq=False, repr=False)
class GradesFit:
    """Draws from the posterior. Every summary of them is computed when it is first asked for."""

    grades: Grades
    # The same grades before any repeats were made cases of their own.
    given: Grades
    draws: Mapping[str, Floats]
    diagnostics: "Diagnostics"
    prior: str
    repeats: str
    seed: int

    @cached_property
    def severity(self) -> pd.DataFrame:
        """By case: severity, sd, low, high, rank, n, flags, grade, and p_<grade> for each."""
        severity = pool_chains(self.draws["severity"])
        count = np.bincount(self.grades.case, minlength=len(self.grades.cases))
        table = case_table(count, self.links.case, severity, self.chances, self.checks.anomalous)
        alike = shared_by_alike(self.grades, table[["severity"]])["severity"]
        return table.assign(rank=rank_within(alike, self.links.case, "min"))

    @cached_property
    def links(self) -> Groups:
        """Cases and raters can be compared only within one of these groups."""
        return linked_groups(self.grades)

    @property
    def groups(self) -> pd.Series:
        """By case: 1 for the largest linked group, 2 for the next, 0 if never graded."""
        return pd.Series(self.links.case, pd.Index(self.grades.cases, name="case"), name="group")

    @cached_property
    def raters(self) -> pd.DataFrame:
        """By rater: n, slope, consistency, harshness, thresholds and flags."""
        return rater_table(self.grades, self.given, self.panel, self._rho, self.checks)

    @cached_property
    def cutpoints(self) -> pd.DataFrame:
        """For each grade but the lowest, the severity at which the panel's grade becomes it."""
        return cutpoint_table(self.grades.scale, self._cutpoints[1])

    @cached_property
    def chances(self) -> pd.DataFrame:
        """Each case's chance of each panel grade."""
        severity = pool_chains(self.draws["severity"])
        chances = chances_by_group(severity, self._cutpoints, self.links.case)
        table = pd.DataFrame(chances, self.groups.index, list(self.grades.scale.labels))
        return shared_by_alike(self.grades, table)

    @cached_property
    def grade_counts(self) -> pd.Series:
        """How often each grade was given at a first reading."""
        labels = pd.Index(self.given.scale.labels, name="grade")
        counts = np.bincount(first_readings(self.given).grade, minlength=len(labels))
        return pd.Series(counts, labels, name="count")

    @cached_property
    def unusual(self) -> pd.DataFrame:
        """The grades least like what the other raters would lead one to expect, oddest first."""
        table = checked_grades(self.grades, self.checks)[self.checks.unusual]
        return table.sort_values("p", kind="stable", ignore_index=True)

    @cached_property
    def table(self) -> ReorderedTable:
        """The grades in order of severity and harshness, with the unusual ones marked."""
        severity, harshness = self.severity["severity"], self.raters["harshness"]
        return ReorderedTable.build(
            self.grades, self.links, severity.to_numpy(), harshness.to_numpy(), self.checks.unusual
        )

    @cached_property
    def predictive_check(self) -> pd.DataFrame:
        """How often each grade was given, beside how often the model gives it."""
        return predictive_check(self.grades, self.panel, self._severity, self._rho, self.seed)

    @cached_property
    def profiles(self) -> Profiles:
        """Tracelines, expected scores, self-consistency and differences between raters."""
        reach = max(3.0, np.ceil(np.abs(self._severity.mean(axis=0)).max() + 0.2))
        counts = np.bincount(self.grades.rater, minlength=len(self.grades.raters))
        return Profiles(self.panel, self._rho, counts, np.linspace(-reach, reach, 81))

    @cached_property
    def panel(self) -> Panel:
        """The calibrated raters and cut-points, on thinned draws."""
        slope, threshold = pool_chains(self.draws["slope"]), pool_chains(self.draws["threshold"])
        panel = Panel(self.grades.scale, self.grades.raters, slope, threshold, self._cutpoints[1])
        return panel.thinned(MOST_DRAWS)

    @cached_property
    def checks(self) -> Checks:
        return check_grades(self.grades, self.panel, self._severity)

    def decide(self, at: object) -> Decision:
        """The results for a treatment that changes at the grade `at`."""
        line = find_line(self.grades.scale, at)
        cuts = thin(self._cutpoints[:, :, line - 1].T, MOST_DRAWS)
        is_over = self._severity > cuts[:, self.links.case]
        return decide(self.grades, self.panel, is_over, self.chances, line, self.seed)

    def rescore(self, given: Mapping[Any, object]) -> pd.Series:
        """A new case's chance of each grade, from any of the raters: {"A": 3, "E": 3}."""
        return rescoring.place(self.panel, given).chances

    def leave_out(self, case: object) -> rescoring.LeftOut:
        """Fit the raters again without one case, so that it can be rescored as if it were new."""
        own, showings = showings_of(self.grades, case, self.repeats == "separate")
        rest = self.grades.select(~showings)
        if reason := obstacle(rest):
            raise InputError(
                f"Case '{case}' cannot be left out, as this is all that remains. {reason}"
            )
        refit = fit_grades(rest, self.prior, chains=self.diagnostics.chains, seed=self.seed)
        given = first_readings(self.grades.select(own)).to_frame().set_index("rater")["grade"]
        return rescoring.LeftOut(refit.panel, given.to_dict())

    def to_arviz(self) -> "DataTree":
        """The draws, labelled, as the DataTree that ArviZ 1 takes. Needs the `arviz` extra."""
        return label_draws(self.draws, self.grades)

    def plot_counts(self) -> "Figure":
        """A histogram of the grades given."""
        return _figures().plot_counts(self.grade_counts)

    def plot_table(self) -> "Figure":
        """The reordered table, with unusual grades marked."""
        return _figures().plot_table(self.table)

    def plot_predictive_check(self) -> "Figure":
        return _figures().plot_predictive_check(self.predictive_check)

    def plot_severity(self) -> "Figure":
        """Each case's severity and interval, among the cut-points."""
        return _figures().plot_severity(self.severity, self.cutpoints, self.grades.scale.labels)

    def plot_chances(self) -> "Figure":
        """Each case's chance of each grade."""
        return _figures().plot_chances(self.severity, self.chances)

    def plot_decision(self, at: object) -> "Figure":
        """Each case's chance of being at the grade `at` or above."""
        return _figures().plot_decision(self.severity, self.decide(at))

    def plot_latent_response(self, rater: object, severity: float = 0.0) -> "Figure":
        """How one rater's thresholds turn a case of this severity into a grade."""
        return _figures().plot_latent_response(self.profiles, rater, severity)

    def plot_tracelines(self, rater: object = None) -> "Figure":
        """The tracelines of one rater, or of the panel, with the cases on them."""
        return _figures().plot_tracelines(self.profiles, rater, self.severity)

    def plot_all_tracelines(self) -> "Figure":
        """Each rater's tracelines side by side; in a large panel, those of the busiest."""
        return _figures().plot_all_tracelines(self.profiles, self.raters)

    def plot_consistency(self, rater: object = None) -> "Figure":
        """Every rater's self-consistency; or one rater's, along the severity scale."""
        if rater is None:
            return _figures().plot_consistency(self.raters)
        return _figures().plot_consistency_curve(self.profiles, rater)

    def plot_expected_scores(self) -> "Figure":
        return _figures().plot_expected_scores(self.profiles, self.raters, self.cutpoints)

    def plot_difference(self, first: object, second: object) -> "Figure":
        """Bands for the difference between two raters' expected grades."""
        return _figures().plot_difference(self.profiles, first, second)

    def plot_harshness(self) -> "Figure":
        return _figures().plot_harshness(self.raters)

    def __repr__(self) -> str:
        return f"{self._headline()}\n\n{self.severity.round(2)}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._headline())}</p>{self.severity.round(2).to_html(max_rows=30)}"

    def _headline(self) -> str:
        grades = self.grades
        return (
            f"Graded response model of '{grades.question}': {len(grades):,} grades of "
            f"{len(grades.cases):,} cases by {len(grades.raters):,} raters. "
            + self.diagnostics.verdict
        )

    @cached_property
    def _cutpoints(self) -> Floats:
        """By group and draw. The paper's prior brings the paper's rule, if that gives any."""
        slope, threshold = pool_chains(self.draws["slope"]), pool_chains(self.draws["threshold"])
        cutpoints = cutpoints_by_group(self.grades, self.links, slope, threshold)
        if self.prior == "paper" and self.links.case.max() == 1:
            most = affordable(threshold[0].size * 50)
            crossings = crossing_cutpoints(thin(slope, most), thin(threshold, most))
            if crossings is not None:
                severity = pool_chains(self.draws["severity"])[:, self.links.case == 1]
                cutpoints[1] = follow_the_cases(crossings, severity)
        return cutpoints

    @cached_property
    def _severity(self) -> Floats:
        """The draws that match the panel's."""
        return thin(pool_chains(self.draws["severity"]), MOST_DRAWS)

    @cached_property
    def _rho(self) -> Floats:
        """Likewise of the repeat correlation, which is 0 where there are no shared repeats."""
        absent = np.zeros(self.draws["slope"].shape[:2])
        return thin(pool_chains(self.draws.get("repeat_correlation", absent)), MOST_DRAWS)


def _figures() -> Any:
    """matplotlib takes long to load, so it waits until a figure is asked for."""
    from panelscale.figures import grades

    return grades
