"""What follows from draws of severities and raters, whether or not comparisons helped."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.data.readings import count_votes, first_readings
from panelscale.fits.arviz import Judgements, to_datatree
from panelscale.fits.draws import pool_chains, thin
from panelscale.fits.flags import SURE, join_flags
from panelscale.fits.interface import Discernment
from panelscale.fits.reliability import reliability_of_draws
from panelscale.grades.cases import describe_draws, rank_within
from panelscale.grades.cutpoints import (
    chances_by_group,
    cutpoint_table,
    cutpoints_by_group,
    hardly_varies,
)
from panelscale.grades.decision import find_line, sides_of_line
from panelscale.grades.design import Groups, linked_groups
from panelscale.grades.flags import IN_DOUBT, NOT_GRADED, flag_table
from panelscale.grades.model.building import Form
from panelscale.grades.panel import Panel
from panelscale.grades.pointwise import Gradings
from panelscale.inference.diagnostics import Diagnostics
from panelscale.numerics.normal import LOGISTIC_SD

if TYPE_CHECKING:
    from xarray import DataTree

MOST_DRAWS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class GradedDraws:
    """Every summary of the draws is computed when it is first asked for."""

    grades: Grades
    draws: Mapping[str, Floats]
    diagnostics: Diagnostics
    form: Form
    # By rater, one of the raters with whom they count as one.
    witness: Indices

    unit = "standard deviations"

    @property
    def question(self) -> str:
        return self.grades.question

    @property
    def model(self) -> str:
        return self.form.model

    @property
    def prior(self) -> str:
        return self.form.prior

    @property
    def converged(self) -> bool:
        return self.diagnostics.converged

    @cached_property
    def severity(self) -> pd.DataFrame:
        """By case: severity, sd, low, high, rank, n, flags, grade, and for each grade its chance
        and its votes; then the robust model's ambiguity."""
        group, labels = self.links.case, list(self.grades.scale.labels)
        table = describe_draws(self.pooled("severity"), self.groups.index)
        table.loc[group == 0] = np.nan
        table["rank"] = rank_within(self._shared(table)["severity"], group, "min")
        table["n"] = self.counts
        table["flags"] = join_flags(self.case_flags())
        table["grade"] = self.chances.dropna().idxmax(axis=1)
        votes = pd.DataFrame(count_votes(self.grades), table.index, labels, dtype="Int64")
        votes = votes[votes.any(axis=1)]
        table = table.join([self.chances.add_prefix("p_"), votes.add_prefix("votes_")])
        if self.form.robust:
            ambiguity = pd.DataFrame(
                {"s": np.median(self.thinned("ambiguity"), axis=0)}, table.index
            )
            table["ambiguity"] = self._shared(ambiguity)["s"][votes.index]
        return table.assign(group=group) if group.max() > 1 else table

    def severity_at(self, at: object) -> pd.DataFrame:
        """`severity` with each case's chance of the grade `at` or above, in `p_over_line`.
        `in doubt` is then about the side of that line."""
        over = sides_of_line(self.chances, find_line(self.grades.scale, at))["p_over_line"]
        return self.severity.assign(flags=join_flags(self.case_flags(at)), p_over_line=over)

    def certainty(self, at: object = None) -> pd.Series:
        """For each graded case, the chance of its likeliest grade, or side of the line `at`."""
        if at is None:
            return self.chances.max(axis=1).dropna()
        over = sides_of_line(self.chances, find_line(self.grades.scale, at))["p_over_line"].dropna()
        return np.maximum(over, 1 - over)

    def case_flags(self, at: object = None) -> pd.DataFrame:
        doubt = self.certainty(at).reindex(self.groups.index).to_numpy() < SURE
        marks = self._marks | {IN_DOUBT: doubt, NOT_GRADED: self.links.case == 0}
        return flag_table(self.groups.index, marks, self.links.case)

    @cached_property
    def links(self) -> Groups:
        """Cases and raters can be compared only within one of these groups."""
        return linked_groups(self.grades)

    @property
    def groups(self) -> pd.Series:
        """By case: 1 for the largest linked group, 2 for the next, 0 if never judged."""
        return pd.Series(self.links.case, pd.Index(self.grades.cases, name="case"), name="group")

    @property
    def counts(self) -> Indices:
        """How often each case was judged."""
        return np.bincount(self.grades.case, minlength=len(self.grades.cases))

    @cached_property
    def cutpoints(self) -> pd.DataFrame:
        """For each grade but the lowest, the severity at which the panel's grade becomes it."""
        return cutpoint_table(self.grades.scale, self._cutpoints[self._largest])

    @cached_property
    def chances(self) -> pd.DataFrame:
        """Each case's chance of each panel grade."""
        chances = chances_by_group(self.pooled("severity"), self._cutpoints, self.links.case)
        return self._shared(
            pd.DataFrame(chances, self.groups.index, list(self.grades.scale.labels))
        )

    @cached_property
    def panel(self) -> Panel:
        """The calibrated raters and cut-points, on thinned draws."""
        return self._panel(self._cutpoints[self._largest])

    @cached_property
    def reliability(self) -> float:
        return reliability_of_draws(self.thinned("severity")[:, self.links.case > 0])

    @property
    def discernment(self) -> Discernment:
        """A rater's error has SD s / slope, and ordering two cases takes two such errors."""
        slope = np.median(self.panel.slope[:, self.links.rater == self._largest])
        error = np.sqrt(2) * np.exp(np.mean(self.panel.ambiguity_sd**2) / 2) / slope
        return Discernment(float(LOGISTIC_SD / error), float(self.panel.slip.mean()))

    def pooled(self, name: str) -> Floats:
        return pool_chains(self.draws[name])

    def thinned(self, name: str) -> Floats:
        """The draws that match the panel's."""
        return thin(self.pooled(name), MOST_DRAWS)

    def to_arviz(self, draws: int | None = None, seed: int = 0) -> "DataTree":
        """The whole posterior, with each judgement's log-likelihood and predictions for at most so
        many `draws`. By default those are thinned only in a large study."""
        return to_datatree(self.draws, self._judgements, draws, np.random.default_rng(seed))

    def __repr__(self) -> str:
        return f"{self._headline}\n\n{self.severity.round(2)}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._headline)}</p>{self.severity.round(2).to_html(max_rows=30)}"

    @property
    def _judgements(self) -> list[Judgements]:
        draw = {name: values[0, 0] for name, values in self.draws.items()}
        return [Gradings(self.grades, self.witness).as_fitted(draw)]

    @property
    def _headline(self) -> str:
        raise NotImplementedError

    @property
    def _marks(self) -> dict[str, Flags]:
        """The flags of cases that are particular to a kind of fit."""
        raise NotImplementedError

    def _shared(self, by_case: pd.DataFrame) -> pd.DataFrame:
        """A chance to even out the sampler's noise between cases that must be alike."""
        return by_case

    @property
    def _largest(self) -> int:
        """The largest group that has raters."""
        return self.links.rater[self.links.rater > 0].min()

    @cached_property
    def _cutpoints(self) -> Floats:
        """By group and draw. Neither repeats nor copies give a rater more say."""
        cases = np.bincount(first_readings(self.grades).rater, minlength=len(self.witness))
        counts = cases / np.bincount(self.witness)[self.witness]
        # Not 0, so that a group with no other rater still has cut-points.
        counts[hardly_varies(self.grades)] = 1e-9
        return cutpoints_by_group(
            counts, self.links, self.pooled("slope"), self.pooled("threshold")
        )

    def _panel(self, cutpoints: Floats) -> Panel:
        robust, names = self.form.robust, ("ambiguity_sd", "slip")
        ambiguity_sd, slip = (self.thinned(name) if robust else np.zeros(1) for name in names)
        raters = self.thinned("slope"), self.thinned("threshold"), thin(cutpoints, MOST_DRAWS)
        witness = tuple(self.witness.tolist())
        return Panel(self.grades.scale, self.grades.raters, *raters, ambiguity_sd, slip, witness)
