"""Grades and comparisons on one scale: `fit_joint` and its result."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.comparisons.fit import fit_comparisons
from panelscale.data import Comparisons, Floats, Grades
from panelscale.errors import ConvergenceWarning, InputError, MismatchWarning
from panelscale.grades.calibrated import affordable, pool_chains, thin
from panelscale.grades.cases import case_flags, case_table
from panelscale.grades.cutpoints import chances_by_group, cutpoint_table, cutpoints_by_group
from panelscale.grades.decision import find_line, sides_of_line
from panelscale.grades.design import Groups, lack_of_order, linked_groups
from panelscale.grades.labelling import label_draws
from panelscale.grades.panel import name_draws
from panelscale.inference.diagnostics import Diagnostics
from panelscale.inference.sampler import sample
from panelscale.joint.model import build_joint_model
from panelscale.joint.overlap import overlap_table
from panelscale.joint.sameness import Sameness
from panelscale.joint.sources import DRAWS, Source, contribution_table, share_cases

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree

MISMATCH = "grades and comparisons differ"


def fit_joint(
    grades: Grades,
    pairs: Comparisons,
    prior: str = "pooled",
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
) -> "JointFit":
    """Place cases on one scale from both their grades and their comparisons.

    The settings are those of `fit_grades`. A case may have only one kind of judgement, and one
    grader is enough. If the two kinds measure different things, there is a MismatchWarning.
    """
    if not (isinstance(grades, Grades) and isinstance(pairs, Comparisons)):
        raise InputError("fit_joint takes what read_grades and read_comparisons return, in turn.")
    if reason := lack_of_order(grades):
        raise InputError(reason)
    grades, pairs = share_cases(grades, pairs)
    ranked = fit_comparisons(pairs)
    pairs = ranked.comparisons
    group = ranked.groups.to_numpy()
    if len(np.unique(grades.case[group[grades.case] > 0])) < 2:
        raise InputError(
            f"Fewer than two cases of '{grades.question}' were both graded and compared, so "
            "nothing joins the two scales. Check that the tables spell the cases' names alike."
        )
    graded, compared = Source.of_grades(grades, seed), Source.of_comparisons(ranked, seed)
    linked_both_ways = group * (len(group) + 1) + linked_groups(grades).case
    sameness = Sameness.measure(graded, compared, linked_both_ways, seed)

    model = build_joint_model(grades, pairs, prior, compared.mean, compared.sd, ranked.spread)
    kept, diagnostics = sample(model, chains, warmup, draws, seed)
    named = name_draws(kept, grades) | {"spread": kept[..., -2], "lapse": kept[..., -1]}
    if not diagnostics.converged:
        warnings.warn(" ".join(diagnostics.problems), ConvergenceWarning, stacklevel=2)
    if sameness.different:
        warnings.warn(sameness.verdict, MismatchWarning, stacklevel=2)
    return JointFit(grades, pairs, named, diagnostics, sameness, graded, compared, prior)


@dataclass(frozen=True, eq=False, repr=False)
class JointFit:
    """Severities in SDs. `draws` has those of `fit_grades`, with `spread` and `lapse`."""

    grades: Grades
    comparisons: Comparisons
    draws: Mapping[str, Floats]
    diagnostics: Diagnostics
    sameness: Sameness
    graded: Source
    compared: Source
    prior: str

    @property
    def converged(self) -> bool:
        return self.diagnostics.converged

    @cached_property
    def severity(self) -> pd.DataFrame:
        """By case, as for grades. `n` counts both its grades and its comparisons."""
        count = self.graded.count + self.compared.count
        severity, anomalous = self._pooled("severity"), np.zeros(len(count), bool)
        return self._mark(case_table(count, self.links.case, severity, self._chances, anomalous))

    def decide(self, at: object) -> pd.DataFrame:
        """`severity` with each case's chance of the grade `at` or above, in `p_over_line`.
        `in doubt` is then about the side of that line."""
        sides = sides_of_line(self._chances, find_line(self.grades.scale, at))
        over = sides["p_over_line"]
        in_doubt = (sides["another_opinion"] & over.notna()).to_numpy()
        flags = case_flags(self.links.case, np.zeros_like(in_doubt), in_doubt)
        return self._mark(self.severity.assign(flags=flags, p_over_line=over))

    @cached_property
    def cutpoints(self) -> pd.DataFrame:
        """For each grade but the lowest, the severity at which it begins."""
        largest = self.links.rater[self.links.rater > 0].min()
        return cutpoint_table(self.grades.scale, self._cutpoints[largest])

    @cached_property
    def links(self) -> Groups:
        """Cases can be compared only within one of these groups."""
        return linked_groups(self.grades, self.comparisons)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know before using the severities."""
        if (groups := self.links.case.max()) == 1:
            return ()
        return (
            f"The cases form {groups:,} groups that no grader or comparison links. Severities "
            "and ranks hold only within a group, and a group that nobody graded has no grades.",
        )

    @cached_property
    def overlap(self) -> pd.DataFrame:
        """By grade: the severities that it is given for, and its overlap with the next."""
        return overlap_table(self.grades, *map(self.thinned, ("severity", "spread", "lapse")))

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """For grades, comparisons and both: minutes, error, and precision gained per minute."""
        return contribution_table(self.graded, self.compared, self._pooled("severity"))

    @cached_property
    def summary(self) -> dict[str, Any]:
        both = self.contributions.loc["both"]
        return {
            "kind": "joint",
            "cases": int(both["cases"]),
            "raters": len({*self.grades.raters, *self.comparisons.raters}),
            "judgements": int(both["judgements"]),
            "scale": list(self.grades.scale.labels),
            "fit": {
                "prior": self.prior,
                "reliability": float(both["reliability"]),
                "cutpoints": self.cutpoints["cutpoint"].to_dict(),
                "spread": float(self.draws["spread"].mean()),
                "lapse": float(self.draws["lapse"].mean()),
                "sameness": {"different": self.sameness.different, **asdict(self.sameness)},
            },
            "diagnostics": {"converged": self.converged, **asdict(self.diagnostics)},
        }

    def thinned(self, name: str) -> Floats:
        """A few hundred draws of one quantity, which match those of the others."""
        return thin(self._pooled(name), min(DRAWS, affordable(len(self.grades))))

    def to_arviz(self) -> "DataTree":
        """The draws, labelled, as the DataTree that ArviZ 1 takes. Needs the `arviz` extra."""
        return label_draws(self.draws, self.grades)

    def plot_grades(self) -> "Figure":
        """The severities for which each grade is given, and where each grade begins."""
        from panelscale.figures.joint import plot_grades

        return plot_grades(self)

    def plot_sources(self) -> "Figure":
        """Each case's severity from its grades alone, against that from its comparisons."""
        from panelscale.figures.joint import plot_sources

        return plot_sources(self)

    def __repr__(self) -> str:
        return f"{self._headline()}\n\n{self.severity.round(2)}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._headline())}</p>{self.severity.round(2).to_html(max_rows=30)}"

    def _headline(self) -> str:
        size = (
            f"One scale for '{self.grades.question}' from {self.graded.judgements:,} grades and "
            f"{self.compared.judgements:,} comparisons."
        )
        return " ".join([size, self.sameness.verdict, *self.notes, self.diagnostics.verdict])

    def _mark(self, table: pd.DataFrame) -> pd.DataFrame:
        if not self.sameness.different:
            return table
        return table.assign(flags=(f"{MISMATCH}; " + table["flags"]).str.removesuffix("; "))

    @cached_property
    def _chances(self) -> pd.DataFrame:
        return pd.DataFrame(
            chances_by_group(self._pooled("severity"), self._cutpoints, self.links.case),
            pd.Index(self.grades.cases, name="case"),
            list(self.grades.scale.labels),
        )

    def _pooled(self, name: str) -> Floats:
        return pool_chains(self.draws[name])

    @cached_property
    def _cutpoints(self) -> Floats:
        slope, threshold = self._pooled("slope"), self._pooled("threshold")
        return cutpoints_by_group(self.grades, self.links, slope, threshold)
