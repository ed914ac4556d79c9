"""Fitting the model for categories, and everything that can be asked of the fit."""

import warnings
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.categories import raters as of_raters
from panelscale.categories.checks import check_categories
from panelscale.categories.posterior import Posterior
from panelscale.categories.shared_errors import SharedErrors, discount, measure_shared_errors
from panelscale.data import Floats, Grades, Indices, Scale
from panelscale.data.codes import coarser_levels, name_level
from panelscale.data.readings import count_repeats, count_votes, first_readings, patient_of
from panelscale.errors import ConvergenceWarning, InputError
from panelscale.fits.arviz import to_datatree
from panelscale.fits.flags import SURE, join_flags
from panelscale.fits.plotting import draw
from panelscale.fits.verdict import Verdict
from panelscale.grades import flags
from panelscale.grades.copies import Twins, judge_suspects, name_copies
from panelscale.inference.diagnostics import Diagnostics

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from xarray import DataTree

MOST_CATEGORIES = 80
OUTVOTED = "against the vote"


def fit_categories(
    grades: Grades,
    repeats: str = "shared",
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
) -> "CategoriesFit":
    """Each case's category, each rater's precision and bias, and which categories are confused.

    Any order of the scale is ignored. With `repeats="shared"` a rater's first reading of a case
    counts; with "separate" each showing is a case. The other options are those of `fit_grades`.
    """
    if not isinstance(grades, Grades):
        raise InputError("fit_categories takes what read_grades returns: read the table first.")
    if repeats not in ("shared", "separate"):
        raise InputError(f"repeats must be 'shared' or 'separate', not {repeats!r}.")
    read = first_readings(grades) if repeats == "shared" else grades.separate_repeats()
    used, place = np.unique(read.grade, return_inverse=True)
    read = replace(
        read, scale=Scale(tuple(grades.scale.labels[k] for k in used), False), grade=place
    )
    if reason := _obstacle(read):
        raise InputError(reason)
    witness = find_category_witnesses(read, seed)
    posterior = Posterior.sample(_count_as_one(read, witness), chains, warmup, draws, seed)
    if not posterior.diagnostics.converged:
        warnings.warn(" ".join(posterior.diagnostics.problems), ConvergenceWarning, stacklevel=2)
    return CategoriesFit(grades, read, witness, posterior)


def find_category_witnesses(grades: Grades, seed: int) -> Indices:
    """For each rater, one of those with whom they count as one."""

    def fit_twins(others: Grades) -> Twins:
        return Posterior.sample(others, 1, 150, 200, seed).twin_disagreement

    return np.arange(len(grades.raters)) if _obstacle(grades) else judge_suspects(grades, fit_twins)


def _obstacle(grades: Grades) -> str | None:
    question, size = f"'{grades.question}'", len(grades.scale)
    if grades.anonymous:
        return f"The table only counts the answers to {question}. The model needs who gave each."
    if size < 2:
        return f"The answers to {question} are all the same. Add cases that differ."
    if size > MOST_CATEGORIES:
        return (
            f"The answers to {question} fall into {size} categories, and the model takes "
            f"{MOST_CATEGORIES}. Check for free text, or join some with --merge."
        )
    if np.count_nonzero(np.bincount(grades.case) > 1) < 2:
        return (
            f"Fewer than two cases were answered by more than one rater for {question}, so a "
            "rater's errors cannot be seen. Have two or more raters judge the same cases."
        )
    return None


def _count_as_one(grades: Grades, witness: Indices) -> Grades:
    """Of raters who are not independent, one answer for each case: their witness's if any."""
    cell = grades.case * len(witness) + witness[grades.rater]
    order = np.lexsort((witness[grades.rater] != grades.rater, cell))
    kept = order[np.diff(cell[order], prepend=-1) != 0]
    return replace(
        grades,
        case=grades.case[kept],
        rater=witness[grades.rater[kept]],
        grade=grades.grade[kept],
        reading=grades.reading[kept],
        seconds=None,
    )


@dataclass(frozen=True, eq=False, repr=False)
class CategoriesFit:
    given: Grades
    # One answer in each cell, on a scale of the categories that were used.
    grades: Grades
    # For each rater, one of those with whom they count as one.
    witness: Indices
    posterior: Posterior

    @property
    def draws(self) -> dict[str, Floats]:
        """They start (chain, draw): the share of `hard` cases, `prevalence` by category,
        `precision` by rater, and `strength` and `bias` by rater and category."""
        named = self.posterior.draws
        own = {name: named[name][:, :, self.witness] for name in ("precision", "strength", "bias")}
        return {"hard": named["hard"], "prevalence": named["prevalence"], **own}

    @property
    def diagnostics(self) -> Diagnostics:
        return self.posterior.diagnostics

    @property
    def converged(self) -> bool:
        return self.diagnostics.converged

    @property
    def copies(self) -> list[list[str]]:
        """Each set of raters who were counted as one."""
        return name_copies(self.grades, self.witness)

    @cached_property
    def shared_errors(self) -> SharedErrors:
        case, residuals = self.posterior.grades.case, self.posterior.summaries.residuals
        return measure_shared_errors(case, residuals, patient_of(self.grades))

    @cached_property
    def chances(self) -> pd.DataFrame:
        """By case and category."""
        answers = np.bincount(self.posterior.grades.case, minlength=len(self.grades.cases))
        chances = discount(self.posterior.summaries.membership, answers, self.shared_errors.rho)
        table = pd.DataFrame(chances, pd.Index(self.grades.cases, name="case"), self._labels)
        return table.reindex(columns=[*self.given.scale.labels], fill_value=0.0)

    @cached_property
    def votes(self) -> pd.DataFrame:
        return pd.DataFrame(count_votes(self.grades), self.chances.index, self._labels, int)

    @cached_property
    def certainty(self) -> pd.Series:
        """For each case that anybody judged, the chance of its likeliest category."""
        return self.chances.max(axis=1)[self.votes.any(axis=1)]

    @cached_property
    def case_flags(self) -> pd.DataFrame:
        votes, likeliest = self.votes.to_numpy(), self.chances[self._labels].to_numpy().argmax(1)
        judged = votes.any(axis=1)
        marks = {
            flags.IN_DOUBT: judged & (self.chances.max(axis=1) < SURE),
            OUTVOTED: votes[np.arange(len(votes)), likeliest] < votes.max(axis=1),
            flags.NOT_GRADED: ~judged,
        }
        return pd.DataFrame(marks, self.chances.index)

    @cached_property
    def categories(self) -> pd.DataFrame:
        """By case: the likeliest category, the chance of each, n and flags."""
        given = self.votes.sum(axis=1).rename("n")
        likeliest = self.chances.idxmax(axis=1).where(given > 0).rename("category")
        columns = [likeliest, self.chances.add_prefix("p_"), given, join_flags(self.case_flags)]
        return pd.concat(columns, axis=1)

    @cached_property
    def levels(self) -> pd.DataFrame:
        """If the categories are codes: by coarser level and case, the likeliest and its chance."""
        judged, tables = self.chances.loc[self.certainty.index], {}
        for codes in coarser_levels(self.given.scale):
            summed = judged.T.groupby(np.array(codes)).sum().T
            found = {"category": summed.idxmax(axis=1), "chance": summed.max(axis=1)}
            tables[name_level(codes)] = pd.DataFrame(found)
        return pd.concat(tables, names=["level"]) if tables else pd.DataFrame()

    @cached_property
    def prevalence(self) -> pd.DataFrame:
        """By category: its share of the cases, and the number of cases likeliest to be of it."""
        shares = of_raters.widen_shares(self.posterior.summaries.prevalence, self._case_widening)
        table = pd.DataFrame(of_raters.with_interval("share", shares), self._labels)
        cases = self.categories["category"].value_counts().reindex(self._labels, fill_value=0)
        return table.assign(cases=cases).rename_axis("category")

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """By a case's `category` and what it is `called`: the chance, and the share of errors."""
        return of_raters.confusion_table(self.posterior, self._widening)

    @cached_property
    def confused(self) -> pd.Series:
        """Each pair of categories' share of the errors, in both directions, the largest first."""
        size = len(self._labels)
        shares = self.confusion["share_of_errors"].to_numpy().reshape(size, size)
        both = pd.Series((shares + shares.T).ravel(), self.confusion.index)
        return both[np.triu(np.ones((size, size), bool), 1).ravel()].nlargest(size * size)

    @cached_property
    def rater_flags(self) -> pd.DataFrame:
        constant, random = (own[self.witness] for own in of_raters.find_idle(self.posterior))
        copied = np.bincount(self.witness)[self.witness] > 1
        marks = {flags.RANDOM: random, flags.ONE_GRADE: constant, flags.COPIED: copied}
        return pd.DataFrame(marks, pd.Index(self.grades.raters, name="rater"))

    @cached_property
    def raters(self) -> pd.DataFrame:
        """By rater: n, precision, accuracy, the bias towards each category, repeats and flags."""
        modelled = of_raters.rater_table(self.posterior, self._widening).iloc[self.witness]
        table = modelled.set_axis(self.rater_flags.index)
        table.insert(0, "n", np.bincount(self.given.rater, minlength=len(table)))
        table["repeats"], table["repeats_unchanged"] = count_repeats(self.given)
        return table.assign(flags=join_flags(self.rater_flags))

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(tuple(check_categories(self)))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By the name of their file."""
        tables = {
            "categories": self.categories,
            "raters": self.raters,
            "category_shares": self.prevalence,
            "category_confusion": self.confusion,
            "category_levels": self.levels,
        }
        return {name: table.reset_index() for name, table in tables.items()}

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "scale": list(self.given.scale.labels),
            **self.verdict.summary,
            "fit": {
                "certainty": self.certainty.mean(),
                "cases_in_doubt": int(self.case_flags[flags.IN_DOUBT].sum()),
                "shared_errors": {**self.shared_errors._asdict(), "rho": self.shared_errors.rho},
                "counted_as_one": self.copies,
            },
            "diagnostics": {"converged": self.converged, **asdict(self.diagnostics)},
        }

    def to_arviz(self, draws: int | None = None, seed: int = 0) -> "DataTree":
        """As for grades, with the answers that were fitted: one a case from each rater, or set of
        raters who count as one."""
        named = self.posterior.draws | self.draws
        return to_datatree(named, [self.posterior.answers], draws, np.random.default_rng(seed))

    def plot_confusion(self, ax: "Axes | None" = None) -> "Figure":
        """What the cases of each category are called."""
        return draw("categories.plot_confusion", self, ax)

    def plot_raters(self, ax: "Axes | None" = None) -> "Figure":
        """How often each rater names a case's category."""
        return draw("categories.plot_raters", self, ax)

    def __repr__(self) -> str:
        return f"{self.categories.round(2)!r}\n{self.verdict}"

    @property
    def _labels(self) -> list[str]:
        return [*self.grades.scale.labels]

    @cached_property
    def _widening(self) -> float:
        grades = self.posterior.grades
        right = self.posterior.summaries.membership[grades.case, grades.grade]
        return of_raters.widening(right, grades.rater, patient_of(grades)[grades.case])

    @cached_property
    def _case_widening(self) -> float:
        own = self.posterior.summaries.membership
        case, category = np.indices(own.shape).reshape(2, -1)
        return of_raters.widening(own.ravel(), category, patient_of(self.grades)[case])
