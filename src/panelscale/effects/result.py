"""What follows from the draws of the model of effects."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats
from panelscale.effects.changes import changes_between_visits
from panelscale.effects.columns import Fact
from panelscale.effects.design import Design
from panelscale.effects.gain import split_gain
from panelscale.fits.arviz import to_datatree
from panelscale.fits.draws import pool_chains, thin
from panelscale.fits.plotting import draw
from panelscale.grades.cases import describe_draws
from panelscale.grades.model.building import Form
from panelscale.grades.panel import Panel
from panelscale.grades.pointwise import Gradings
from panelscale.inference.diagnostics import Diagnostics

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from xarray import DataTree

_EFFECTS = ["term", "on", "estimate", "low", "high", "clear", "contrast", "fact", "column_sd"]
_GAINS = ["term", "cause", "estimate", "low", "high", "clear", "contrast", "fact"]
_GAIN_DRAWS, _MOST_RATERS = 200, 30


@dataclass(frozen=True, eq=False, repr=False)
class EffectsFit:
    """`draws` start (chain, draw): `severity` by case, `slope` and `threshold` by rater and
    condition, and `on_severity`, `on_harshness` and `on_log_slope` by column of the regression."""

    design: Design
    draws: Mapping[str, Floats]
    diagnostics: Diagnostics
    form: Form

    @property
    def converged(self) -> bool:
        return self.diagnostics.converged

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each term's effect and 95% interval: a level's against the first, and a number's
        for one unit. It is `clear` if it stays apart from 0 after allowing for the other levels."""
        return _describe(self._by_fact())

    @cached_property
    def unadjusted(self) -> pd.DataFrame:
        """The same without allowing for the other columns about the cases or raters. Where
        consultants have more years, their difference from residents may be clear only here."""
        by_fact = [own for own in self._by_fact() if own[0].is_description]
        alone = []
        for fact, on, _ in by_fact:
            together = [(other, draws) for other, its_on, draws in by_fact if its_on == on]
            if len(together) > 1:
                projection = np.linalg.pinv(fact.columns - fact.columns.mean(axis=0)) / fact.sd
                parts = (draws * own.sd @ (projection @ own.columns).T for own, draws in together)
                alone.append((fact, on, sum(parts, np.zeros(len(fact.terms)))))
        return _describe(alone)

    @cached_property
    def gains(self) -> pd.DataFrame:
        """For each condition and group against the first, the gain in kappa among these raters
        that comes from their `precision` and from the `likeness` of their thresholds. A cause is
        `clear` if both it and the whole gain lie on one side of 0."""
        severity, rows = thin(self.pooled("showing"), _GAIN_DRAWS), []
        for fact in self.design.reader_facts:
            panels = [self._panel(fact.level == place) for place in range(len(fact.levels))]
            for term, words, panel in zip(fact.terms, fact.contrasts, panels[1:], strict=False):
                if panels[0] and panel:
                    gain = split_gain(panels[0], panel, severity)
                    whole = np.quantile(gain.precision + gain.likeness, [0.025, 0.975])
                    for cause, draws in gain._asdict().items():
                        limits = np.quantile(draws, [0.025, 0.975])
                        clear = bool((np.outer(limits, whole) > 0).all())
                        rows.append((term, cause, draws.mean(), *limits, clear, words, fact.name))
        return pd.DataFrame(rows, columns=_GAINS)

    @cached_property
    def severity(self) -> pd.DataFrame:
        """By case, from the grades of all conditions, its patient's other cases and its facts."""
        return describe_draws(self.pooled("severity"), self.design.cases.index)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """From each visit to the next: the change in severity, and the chance that it is a rise."""
        return changes_between_visits(self.design.cases, self.pooled("severity"))

    @property
    def patient_share(self) -> tuple[float, float, float] | None:
        """The share of the variance in severity that all of a patient's cases have in common, and
        its interval. None if no patient has two cases."""
        share = self.pooled("patient_share")
        low, high = np.quantile(share, [0.025, 0.975])
        return (float(share.mean()), float(low), float(high)) if high > 1e-9 else None

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What could not be estimated, and why."""
        apart = [
            f"Few or no cases were graded under different values of '{fact.name}', so harsher "
            "grading cannot be told from worse cases, and its effect on harshness is not given. "
            "Its effect on precision assumes that each set of cases varies equally."
            for fact in self.design.reader_facts
            if not self.design.shares_cases(fact)
        ]
        return *self.design.notes, *apart

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "effects": self.effects,
            "unadjusted-effects": self.unadjusted,
            "gains": self.gains,
            "changes": self.changes,
            "pooled-severity": self.severity.reset_index(),
        }

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "terms": self.effects.to_dict("records"),
            "patient_share": self.patient_share and self.patient_share[0],
            "notes": self.notes,
            "diagnostics": {"converged": self.converged, **asdict(self.diagnostics)},
        }

    def pooled(self, name: str) -> Floats:
        return pool_chains(self.draws[name])

    def to_arviz(self, draws: int | None = None, seed: int = 0) -> "DataTree":
        """As for `fit_grades`. Its cases and raters are those under each condition."""
        grades, named = self.design.grades, {**self.draws, "severity": self.draws["showing"]}
        if self.form.robust:
            named["ambiguity"] = named["ambiguity"][..., self.design.case]
        named = {name: x for name, x in named.items() if name != "showing" and name[:3] != "on_"}
        for fact, on, own in self._by_fact():
            for term, values in zip(fact.terms, own.T, strict=True):
                named[f"{on}[{term}]".replace("/", " or ")] = values.reshape(
                    self.diagnostics.chains, -1
                )
        judgements = [Gradings(grades, np.arange(len(grades.raters)))]
        return to_datatree(named, judgements, draws, np.random.default_rng(seed))

    def plot_effects(self, ax: "Axes | None" = None) -> "Figure":
        """Every effect with its interval."""
        return draw("effects.plot_effects", self.effects, ax)

    def plot_changes(self, ax: "Axes | None" = None) -> "Figure":
        """Each patient's change between visits, with its interval."""
        return draw("effects.plot_changes", self.changes, ax)

    def __repr__(self) -> str:
        title = f"Effects on '{self.design.grades.question}'. {self.diagnostics.verdict}"
        return "\n".join([title, *self.notes, "", str(self.effects[_EFFECTS[:5]].round(3))])

    def _by_fact(self) -> Iterator[tuple[Fact, str, Floats]]:
        design = self.design
        for on in "severity", "harshness", "log_slope":
            facts, first = design.case_facts if on == "severity" else design.reader_facts, 0
            for fact in facts:
                own = self.pooled(f"on_{on}")[:, first : (first := first + len(fact.terms))]
                if on != "harshness" or design.shares_cases(fact):
                    yield fact, on, own / fact.sd

    def _panel(self, readers: Flags) -> Panel | None:
        """Their raters, each as the mean of their readers. None unless there are two."""
        raters = thin(np.unique(self.design.rater[readers]), _MOST_RATERS)
        if len(raters) < 2:
            return None
        own = (self.design.rater == raters[:, None]) & readers
        mean = own / own.sum(axis=1, keepdims=True)
        some = {name: thin(self.pooled(name), _GAIN_DRAWS) for name in self.draws}
        slope, threshold = np.exp(np.log(some["slope"]) @ mean.T), mean @ some["threshold"]
        ambiguity_sd, slip = (some.get(name, np.zeros(1)) for name in ("ambiguity_sd", "slip"))
        named = tuple(self.design.raters[j] for j in raters)
        scale, middle = self.design.grades.scale, threshold.mean(axis=1)
        return Panel(scale, named, slope, threshold, middle, ambiguity_sd, slip)


def _describe(by_fact: Iterable[tuple[Fact, str, Floats]]) -> pd.DataFrame:
    rows = []
    for fact, on, draws in by_fact:
        estimate, sd = draws.mean(axis=0), draws.std(axis=0)
        low, high = np.quantile(draws, [0.025, 0.975], axis=0)
        widest = np.quantile(np.abs((draws - estimate) / sd).max(axis=1), 0.95)
        clear = (low * high > 0) & ((len(sd) == 1) | (np.abs(estimate) > widest * sd))
        figures = zip(fact.terms, estimate, low, high, clear, fact.contrasts, strict=True)
        rows += [(term, on, *rest, fact.name, fact.sd) for term, *rest in figures]
    return pd.DataFrame(rows, columns=_EFFECTS)
