"""Grades and comparisons on one scale: `fit_joint` and its result."""

import warnings
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.comparisons.fit import ComparisonFit, fit_comparisons
from panelscale.comparisons.pointwise import single_choices
from panelscale.data import Comparisons, Flags, Floats, Grades, Indices
from panelscale.errors import ConvergenceWarning, InputError, MismatchWarning
from panelscale.fits.arviz import Judgements
from panelscale.fits.draws import affordable, thin
from panelscale.fits.interface import Discernment
from panelscale.fits.plotting import draw
from panelscale.fits.verdict import Verdict, require
from panelscale.grades.copies import find_witnesses
from panelscale.grades.design import Groups, lack_of_order, linked_groups
from panelscale.grades.fit import GradesFit
from panelscale.grades.graded import GradedDraws
from panelscale.grades.model.building import Form
from panelscale.grades.posterior import sample_grades
from panelscale.grades.trust import check_sampler
from panelscale.inference.sampler import sample
from panelscale.joint.alone import DRAWS, Alone, contribution_table, share_cases
from panelscale.joint.design import discount_repeats, weak_directions
from panelscale.joint.model import build_joint_model
from panelscale.joint.overlap import overlap_table
from panelscale.joint.pointwise import JointChoosings
from panelscale.joint.sameness import Sameness

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MISMATCH = "grades and comparisons differ"


def fit_joint(
    grades: Grades | GradesFit,
    pairs: Comparisons | ComparisonFit,
    prior: str = "pooled",
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
    model: str = "robust",
) -> "JointFit":
    """Place cases on one scale from both their grades and their comparisons.

    The settings are those of `fit_grades`. A case may have only one kind of judgement, and one
    grader is enough. If the two kinds measure different things, there is a MismatchWarning.
    Each kind is first fitted alone; give that fit in place of its record if you have made it.
    """
    given = grades if isinstance(grades, GradesFit) else None
    ranked = pairs if isinstance(pairs, ComparisonFit) else None
    grades, pairs = given.given if given else grades, ranked.comparisons if ranked else pairs
    if not (isinstance(grades, Grades) and isinstance(pairs, Comparisons)):
        raise InputError("fit_joint takes what read_grades and read_comparisons return, in turn.")
    form = Form.of(model, prior)
    if reason := lack_of_order(grades):
        raise InputError(reason)
    grades, pairs = share_cases(grades, pairs)
    ranked, pairs = ranked or fit_comparisons(pairs), pairs.select(pairs.count > 0)
    group = ranked.groups.reindex(pairs.cases, fill_value=0).to_numpy()
    if len(np.unique(grades.case[group[grades.case] > 0])) < 2:
        raise InputError(
            f"Fewer than two cases of '{grades.question}' were both graded and compared, so "
            "nothing joins the two scales. Check that the tables spell the cases' names alike."
        )
    if given is None or given.repeats != "shared":
        witness, pooled = find_witnesses(grades, form, seed), Form(form.model)
        # A short run: these draws serve only averages over all the cases.
        short = sample_grades(grades, pooled, 2, 300, 500, seed, witness)
        given = GradesFit(grades, *short, pooled, witness, grades, "shared", seed)
    witness, graded = given.witness, Alone.of_grades(grades, given)
    compared = Alone.of_comparisons(pairs, ranked, seed)
    linked_both_ways = group * (len(group) + 1) + linked_groups(grades).case
    sameness = Sameness.measure(graded, compared, linked_both_ways, seed)

    rough = compared.mean, compared.sd, ranked.bayes_posterior
    weak = weak_directions(grades, pairs, ranked) if form.prior == "pooled" else None
    counted = discount_repeats(pairs, ranked)
    joint, of_grades = build_joint_model(grades, counted, form, witness, *rough, weak)
    outputs, diagnostics = sample(joint, chains, warmup, draws, seed)
    if not diagnostics.converged:
        warnings.warn(" ".join(diagnostics.problems), ConvergenceWarning, stacklevel=2)
    if sameness.different:
        warnings.warn(sameness.verdict, MismatchWarning, stacklevel=2)
    return JointFit(
        grades,
        of_grades.name(outputs),
        diagnostics,
        form,
        witness,
        pairs,
        sameness,
        graded,
        compared,
        (given, ranked),
    )


@dataclass(frozen=True, eq=False, repr=False)
class JointFit(GradedDraws):
    """Severities in SDs. `draws` has those of `fit_grades`, with `spread` and the raters' mean
    `lapse`; and `side` and `tie_threshold` if the comparisons have sides and ties. Several
    raters of pairs each have a `rater_lapse`, and a `rater_side`."""

    comparisons: Comparisons
    sameness: Sameness
    graded: Alone
    compared: Alone
    parts: tuple[GradesFit, ComparisonFit]

    @property
    def counts(self) -> Indices:
        """Of each case's grades and comparisons together."""
        return self.graded.count + self.compared.count

    def decide(self, at: object) -> pd.DataFrame:
        """`severity` with each case's chance of the grade `at` or above, in `p_over_line`."""
        return self.severity_at(at)

    @property
    def discernment(self) -> Discernment:
        return Discernment(float(self.draws["spread"].mean()), float(self.draws["lapse"].mean()))

    @cached_property
    def verdict(self) -> Verdict:
        same = not self.sameness.different
        title = "Grades and comparisons measure one thing"
        checks = [check_sampler(self), require("sameness", title, same, self.sameness.verdict)]
        graded, ranked = self.parts
        # How well each kind fits the model is checked alone, where the other cannot hide it.
        apart = [
            *(graded.verdict.checks if len(self.grades.raters) > 1 else ()),
            *ranked.verdict.checks,
        ]
        checks += [check for check in apart if not np.isnan(check.p) or check.name == "circles"]
        return Verdict(tuple(checks))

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
        return overlap_table(self.grades, *map(self.some, ("severity", "spread", "lapse")))

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """For grades, comparisons and both: minutes, error, and precision gained per minute."""
        return contribution_table(
            self.graded, self.compared, self.pooled("severity"), self.reliability
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        both = self.contributions.loc["both"]
        return {
            "kind": "joint",
            "cases": int(both["cases"]),
            "raters": len({*self.grades.raters, *self.comparisons.raters}),
            "judgements": int(both["judgements"]),
            "scale": list(self.grades.scale.labels),
            **self.verdict.summary,
            "fit": {
                "model": self.model,
                "prior": self.prior,
                "reliability": self.reliability,
                "cutpoints": self.cutpoints["cutpoint"].to_dict(),
                "spread": float(self.draws["spread"].mean()),
                "lapse": float(self.draws["lapse"].mean()),
                "sameness": {"different": self.sameness.different, **asdict(self.sameness)},
            },
            "diagnostics": {"converged": self.converged, **asdict(self.diagnostics)},
        }

    def some(self, name: str) -> Floats:
        """A few hundred draws of one quantity, which match those of the others."""
        return thin(self.pooled(name), min(DRAWS, affordable(len(self.grades))))

    def plot_grades(self, ax: "Axes | None" = None) -> "Figure":
        """The severities for which each grade is given, and where each grade begins."""
        return draw("joint.plot_grades", self, ax)

    def plot_sources(self, ax: "Axes | None" = None) -> "Figure":
        """Each case's severity from its grades alone, against that from its comparisons."""
        return draw("joint.plot_sources", self, ax)

    @property
    def _judgements(self) -> list[Judgements]:
        choice = self.parts[1].bayes_posterior.choice
        return [*super()._judgements, JointChoosings(single_choices(self.comparisons)[0], choice)]

    @property
    def _headline(self) -> str:
        size = (
            f"One scale for '{self.grades.question}' from {self.graded.judgements:,} grades and "
            f"{self.compared.judgements:,} comparisons."
        )
        return " ".join([size, self.sameness.verdict, *self.notes, self.diagnostics.verdict])

    @property
    def _marks(self) -> dict[str, Flags]:
        return {MISMATCH: np.full(len(self.grades.cases), self.sameness.different)}
