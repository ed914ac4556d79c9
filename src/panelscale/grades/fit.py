"""Fitting the graded response model, and everything that can be asked of the fit."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.data.readings import count_repeats, first_readings, is_copy, is_first_reading
from panelscale.data.tie_breakers import is_tie_break
from panelscale.errors import ConvergenceWarning, InputError
from panelscale.fits.draws import affordable, thin
from panelscale.fits.plotting import draw
from panelscale.fits.verdict import Verdict
from panelscale.grades import flags, rescoring, trust
from panelscale.grades.cases import shared_by_alike, showings_of
from panelscale.grades.checks import check_replicates
from panelscale.grades.copies import find_witnesses, name_copies
from panelscale.grades.cutpoints import crossing_cutpoints, follow_the_cases
from panelscale.grades.decision import Decision, decide, find_line
from panelscale.grades.design import inseparable, obstacle
from panelscale.grades.graded import MOST_DRAWS, GradedDraws
from panelscale.grades.model.building import Form
from panelscale.grades.oddities import Oddities, find_oddities
from panelscale.grades.posterior import sample_grades
from panelscale.grades.profiles import Profiles
from panelscale.grades.raters import rater_table
from panelscale.grades.reordered import ReorderedTable
from panelscale.grades.replicates import compare_counts, replicate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def fit_grades(
    grades: Grades,
    prior: str = "pooled",
    repeats: str = "shared",
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
    model: str = "robust",
) -> "GradesFit":
    """Place cases and raters on one severity scale with the graded response model.

    The "robust" `model` gives each case its own ambiguity and lets raters slip; "plain" does not.
    `prior` is "pooled", or "paper", which implies the plain model. With `repeats="shared"` a case
    shown twice has one severity; with "separate" each showing is a case.
    `warmup` and `draws` are per chain; left as None, the
    sampler takes as many as it needs. Poor convergence gives a ConvergenceWarning.
    """
    if not isinstance(grades, Grades):
        raise InputError("fit_grades takes what read_grades returns: fit_grades(read_grades(…)).")
    if repeats not in ("shared", "separate"):
        raise InputError(f"repeats must be 'shared' or 'separate', not {repeats!r}.")
    form = Form.of(model, prior)
    if reason := obstacle(grades):
        raise InputError(reason)
    fitted = grades if repeats == "shared" else grades.separate_repeats()
    witness = find_witnesses(grades, form, seed)
    named, diagnostics = sample_grades(fitted, form, chains, warmup, draws, seed, witness)
    if not diagnostics.converged:
        warnings.warn(" ".join(diagnostics.problems), ConvergenceWarning, stacklevel=2)
    return GradesFit(fitted, named, diagnostics, form, witness, grades, repeats, seed)


@dataclass(frozen=True, eq=False, repr=False)
class GradesFit(GradedDraws):
    """`draws` start (chain, draw): `severity` and `ambiguity` by case, `slope` by rater,
    `threshold` by rater and boundary, `slip`, and `repeat_correlation` if there are repeats."""

    # The same grades before any repeats were made cases of their own.
    given: Grades
    repeats: str
    seed: int

    @cached_property
    def raters(self) -> pd.DataFrame:
        """By rater: n, slope, consistency, harshness, thresholds and flags."""
        with_others, marks = self.oddities.correlation, self.rater_flags
        unmodelled = self._copied | (self._correlation[0] == 1)
        counted = unmodelled & (count_repeats(self.grades)[0] > 0)
        return rater_table(
            self.given, self.panel, self._rho, counted, with_others, marks, self.links.rater
        )

    @cached_property
    def rater_flags(self) -> pd.DataFrame:
        counted = self.grades.select(~is_copy(self.grades, self.copies))
        unsplit = np.intersect1d(np.flatnonzero(inseparable(counted)), counted.rater)
        marks = {
            flags.REVERSED: self.oddities.reversed,
            flags.RANDOM: self.oddities.random,
            flags.ONE_GRADE: self.oddities.one_grade,
            flags.COPIED: self._copied,
            flags.UNSPLIT: np.isin(self.witness, self.witness[unsplit]),
        }
        return flags.flag_table(pd.Index(self.grades.raters, name="rater"), marks, self.links.rater)

    @property
    def copies(self) -> list[list[str]]:
        """Each set of raters who were counted as one."""
        return name_copies(self.grades, self.witness)

    @cached_property
    def tie_breaks(self) -> Flags:
        """For each grade, whether it was given only because others had disagreed."""
        return is_tie_break(self.grades)

    @cached_property
    def verdict(self) -> Verdict:
        """Can this fit be trusted? `.trusted` is "yes", "with care" or "no"."""
        grades = self.grades
        independent = is_first_reading(grades) & ~is_copy(grades, self.copies) & ~self.tie_breaks
        fitting = check_replicates(grades, self._replicates, independent, self._copied)
        return Verdict((*trust.check_study(self), *fitting))

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done about copies, caseloads, tie-breakers and repeats."""
        return tuple(trust.remedies(self))

    @cached_property
    def grade_counts(self) -> pd.Series:
        """How often each grade was given at a first reading."""
        labels = pd.Index(self.given.scale.labels, name="grade")
        counts = np.bincount(first_readings(self.given).grade, minlength=len(labels))
        return pd.Series(counts, labels, name="count")

    @cached_property
    def unusual(self) -> pd.DataFrame:
        """The grades least like what the other raters would lead one to expect, oddest first."""
        expected = np.array(self.grades.scale.labels, object)[self.oddities.expected]
        table = self.grades.to_frame().assign(expected=expected, p=self.oddities.tail)
        return table[self.oddities.unusual].sort_values("p", kind="stable", ignore_index=True)

    @cached_property
    def table(self) -> ReorderedTable:
        """The grades in order of severity and harshness, with the unusual ones marked."""
        severity, harshness = self.severity["severity"], self.raters["harshness"]
        return ReorderedTable.build(
            self.grades,
            self.links,
            severity.to_numpy(),
            harshness.to_numpy(),
            self.oddities.unusual,
        )

    @cached_property
    def predictive_check(self) -> pd.DataFrame:
        """How often each grade was given, beside how often the model gives it."""
        return compare_counts(self.grades, self._replicates)

    @cached_property
    def profiles(self) -> Profiles:
        """Tracelines, expected scores, self-consistency and differences between raters."""
        reach = max(3.0, np.ceil(np.abs(self.thinned("severity").mean(axis=0)).max() + 0.2))
        counts = np.bincount(self.grades.rater, minlength=len(self.grades.raters))
        return Profiles(self.panel, self._rho, counts, np.linspace(-reach, reach, 81))

    @cached_property
    def oddities(self) -> Oddities:
        severity = self.thinned("severity")
        return find_oddities(self.grades, self.panel, severity, self._ambiguity, self.tie_breaks)

    def decide(self, at: object) -> Decision:
        """The results for a treatment that changes at the grade `at`."""
        line = find_line(self.grades.scale, at)
        cuts = thin(self._cutpoints[:, :, line - 1].T, MOST_DRAWS)
        is_over = self.thinned("severity") > cuts[:, self.links.case]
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
        refit = fit_grades(
            rest, self.prior, chains=self.diagnostics.chains, seed=self.seed, model=self.model
        )
        given = first_readings(self.grades.select(own)).to_frame().set_index("rater")["grade"]
        return rescoring.LeftOut(refit.panel, given.to_dict())

    def plot_counts(self, ax: "Axes | None" = None) -> "Figure":
        """A histogram of the grades given."""
        return draw("grades.plot_counts", self.grade_counts, ax)

    def plot_table(self, ax: "Axes | None" = None) -> "Figure":
        """The reordered table, with unusual grades marked."""
        return draw("grades.plot_table", self.table, ax)

    def plot_predictive_check(self, ax: "Axes | None" = None) -> "Figure":
        return draw("grades.plot_predictive_check", self.predictive_check, ax)

    def plot_severity(self, ax: "Axes | None" = None) -> "Figure":
        """Each case's severity and interval, among the cut-points."""
        return draw(
            "grades.plot_severity", self.severity, self.cutpoints, self.grades.scale.labels, ax
        )

    def plot_chances(self, ax: "Axes | None" = None) -> "Figure":
        """Each case's chance of each grade."""
        return draw("grades.plot_chances", self.severity, self.chances, ax)

    def plot_decision(self, at: object, ax: "Axes | None" = None) -> "Figure":
        """Each case's chance of being at the grade `at` or above."""
        return draw("grades.plot_decision", self.severity, self.decide(at), ax)

    def plot_latent_response(
        self, rater: object, severity: float = 0.0, ax: "Axes | None" = None
    ) -> "Figure":
        """How one rater's thresholds turn a case of this severity into a grade."""
        return draw("grades.plot_latent_response", self.profiles, rater, severity, ax)

    def plot_tracelines(self, rater: object = None, ax: "Axes | None" = None) -> "Figure":
        """The tracelines of one rater, or of the panel, with the cases on them."""
        return draw("grades.plot_tracelines", self.profiles, rater, self.severity, ax)

    def plot_all_tracelines(self, ax: "Axes | None" = None) -> "Figure":
        """Each rater's tracelines side by side; in a large panel, those of the busiest."""
        return draw("grades.plot_all_tracelines", self.profiles, self.raters, ax)

    def plot_consistency(self, rater: object = None, ax: "Axes | None" = None) -> "Figure":
        """Every rater's self-consistency; or one rater's, along the severity scale."""
        if rater is None:
            return draw("grades.plot_consistency", self.raters, ax)
        return draw("grades.plot_consistency_curve", self.profiles, rater, ax)

    def plot_expected_scores(self, ax: "Axes | None" = None) -> "Figure":
        return draw("grades.plot_expected_scores", self.profiles, self.raters, self.cutpoints, ax)

    def plot_difference(self, first: object, second: object, ax: "Axes | None" = None) -> "Figure":
        """Bands for the difference between two raters' expected grades."""
        return draw("grades.plot_difference", self.profiles, first, second, ax)

    def plot_harshness(self, ax: "Axes | None" = None) -> "Figure":
        return draw("grades.plot_harshness", self.raters, ax)

    @property
    def _headline(self) -> str:
        grades = self.grades
        size = (
            f"Graded response model ({self.model}) of '{grades.question}': {len(grades):,} grades "
            f"of {len(grades.cases):,} cases by {len(grades.raters):,} raters."
        )
        return " ".join(
            [size, *["NOT CONVERGED."] * (not self.converged), repr(self.verdict), *self.notes]
        )

    @property
    def _marks(self) -> dict[str, Flags]:
        return {flags.ANOMALOUS: self.oddities.anomalous}

    def _shared(self, by_case: pd.DataFrame) -> pd.DataFrame:
        return shared_by_alike(self.grades, by_case)

    @cached_property
    def _cutpoints(self) -> Floats:
        """The paper's prior brings the paper's rule, if that gives any."""
        cutpoints = super()._cutpoints
        if self.prior == "paper" and self.links.case.max() == 1:
            panel = self._panel(cutpoints[1])
            crossings = crossing_cutpoints(panel.thinned(affordable(panel.threshold[0].size * 50)))
            if crossings is not None:
                severity = self.pooled("severity")[:, self.links.case == 1]
                cutpoints[1] = follow_the_cases(crossings, severity)
        return cutpoints

    @cached_property
    def _replicates(self) -> Indices:
        of_cases = self.thinned("severity"), self._ambiguity
        return replicate(self.grades, self.panel, *of_cases, self._correlation, self.seed)

    @property
    def _ambiguity(self) -> Floats:
        ones = np.broadcast_to(1.0, self.thinned("severity").shape)
        return self.thinned("ambiguity") if self.form.robust else ones

    @property
    def _correlation(self) -> Floats:
        """(draw, rater): of the errors in readings that share an impression."""
        shared = "rater_correlation" in self.draws
        return self.thinned("rater_correlation") if shared else np.zeros_like(self.panel.slope)

    @property
    def _rho(self) -> Floats:
        """The same for a rater's own repeats: 0 for one who made none, or whose ρ also stands
        for the likeness of a copy."""
        return self._correlation * ((count_repeats(self.grades)[0] > 0) & ~self._copied)

    @property
    def _copied(self) -> Flags:
        return np.bincount(self.witness)[self.witness] > 1
