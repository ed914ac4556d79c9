"""A study's design, with what it is forecast to give."""

import math
from dataclasses import asdict, dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from panelscale.data.wording import count_of
from panelscale.design.plan.search import Target
from panelscale.design.plan.trials import PairStudy, Study
from panelscale.fits.plotting import draw

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    study: Study
    cases: int
    per_case: int
    # Every design that was simulated, by per_case: judgements, raters, hours, hours_each,
    # reliability, interval, right_side, and the range of reliability in 8 of 10 studies.
    designs: pd.DataFrame
    target: Target | None
    above: float
    budget: float | None
    simulations: int
    from_pilot: bool
    notes: tuple[str, ...] = ()

    @property
    def forecast(self) -> pd.Series:
        """The chosen row of `designs`."""
        return self.designs.loc[self.per_case]

    @property
    def answers(self) -> dict[str, str]:
        """The plan in words, by the question that each part answers."""
        study, row = self.study, self.forecast
        aim = f"For {self.target}: " if self.target else ""
        answers = {
            "How many judgements?": (
                f"{aim}{self.per_case} {study.effort}. For {self.cases:,} cases that is "
                f"{count_of(row['judgements'], study.judgement)}."
            ),
            "How much work?": (
                f"At {study.seconds:.3g} seconds a {study.judgement}, "
                f"{_duration(row['hours'])} in all, or {_duration(row['hours_each'])} each for "
                f"{count_of(row['raters'], 'rater')}.{self._protocol()}"
            ),
            "What will it give?": (
                f"A reliability of {row['reliability']:.2f} ({row['reliability_low']:.2f} to "
                f"{row['reliability_high']:.2f} in 8 of 10 such studies) and 95% intervals "
                f"{row['interval']:.2f} {study.unit} wide. {row['right_side']:.0%} of cases fall "
                f"on the right side of a line with {self.above:.0%} of them above it."
            ),
        }
        if self.budget is not None:
            affordable = count_of(math.floor(self.cases * self.budget / row["hours"]), "case")
            answers["How many cases?"] = f"In {_duration(self.budget)}, {affordable}."
        source = "From the pilot" if self.from_pilot else "Assumed, and best checked by a pilot"
        return answers | {"What does it rest on?": f"{source}: {study.describe()}."}

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "cases": self.cases,
            "per_case": self.per_case,
            "target": self.target and asdict(self.target),
            "forecast": self.forecast.to_dict(),
            "assumed": self.study.describe(),
            "simulations": self.simulations,
        }

    def plot_designs(self, ax: "Axes | None" = None) -> "Figure":
        """Reliability and interval width against effort and hours."""
        return draw("plan.plot_designs", self, ax)

    def __repr__(self) -> str:
        lines = [f"{question} {answer}" for question, answer in self.answers.items()]
        table = self.designs.drop(columns=["reliability_low", "reliability_high"]).round(3)
        return "\n".join([*lines, *self.notes, "", table.to_string()])

    def _repr_html_(self) -> str:
        lines = [f"<p><b>{escape(q)}</b> {escape(a)}</p>" for q, a in self.answers.items()]
        lines += [f"<p>{escape(note)}</p>" for note in self.notes]
        return "".join(lines) + self.designs.round(3).to_html()

    def _protocol(self) -> str:
        """A study's `per_case` is for each rater, and the plan's is for all of them."""
        if not isinstance(self.study, PairStudy):
            return ""
        raters = int(self.forecast["raters"])
        each = math.ceil(self.per_case / raters)
        setting = f"per_case = {each}" + ' with pairing = "adaptive"' * self.study.adaptive
        return f" In study.toml, {setting} then gives {each * raters} {self.study.effort}."


def _duration(hours: float) -> str:
    if hours < 1.5:
        return count_of(max(1, round(60 * hours)), "minute")
    return count_of(round(hours, 1 if hours < 100 else 0), "hour")
