"""A reader study's size, with what it is forecast to give."""

from dataclasses import asdict, dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from panelscale.design.sample_size.goal import Goal, Power
from panelscale.design.sample_size.readers import Readers
from panelscale.differences.sampling import LEAST_RATERS
from panelscale.differences.titles import title
from panelscale.fits.plotting import draw

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize:
    readers: Readers
    goal: Goal
    cases: int
    # In each group, if groups are compared.
    raters: int
    # Every design that was simulated, by raters and cases: its readings, its `interval` or `power`
    # with the simulation's error, and whether it is the `least` that meets the goal.
    designs: pd.DataFrame
    # False if the design was given, and only forecast.
    aimed: bool

    @property
    def forecast(self) -> pd.Series:
        """The chosen row of `designs`."""
        return self.designs.loc[self.raters, self.cases]

    @property
    def answers(self) -> dict[str, str]:
        """The plan in words, by the question that each part answers."""
        readings = self.forecast["readings"]
        size = f"{self._size(self.cases, self.raters)}, which is {readings:,} readings."
        enough = self.designs.index[self.designs["least"]]
        if others := [self._size(c, r) for r, c in enough if (r, c) != (self.raters, self.cases)]:
            size += f" So would {'; or '.join(others)}."
        return {
            "How many cases and raters?": f"For {self.goal}: {size}" if self.aimed else size,
            "What will it give?": self._promise(),
            "What does it rest on?": f"Assumed: {self.assumed}.",
        }

    @property
    def assumed(self) -> str:
        own, sides = self.readers, len(self.readers.values)
        values = " and ".join(f"{value:g}" for value in own.values)
        said = [f"{self.measure} is {values}" + f" in two {own.between}" * (sides > 1)]
        if own.measure == "auc" or (own.measure == "kappa" and own.grades == 2):
            said.append(f"{own.prevalence:.0%} of cases are positive")
        if own.measure != "icc" and own.grades > 2:
            said.append(f"{own.grades} grades are used about equally")
        said.append("every rater reads every case, each of another patient")
        said.append(f"raters differ in precision by a disparity of {own.disparity:g}")
        if sides > 1 and own.between == "conditions":
            said.append(f"their gains vary by {own.variation:g}")
            said.append(f"how a case looks in the two has a correlation of {own.correlation:g}")
        return "; ".join(said)

    @property
    def measure(self) -> str:
        name = title(self.readers.coefficient(self.raters), capital=False)
        return f"the mean {name}" if self.readers.measure == "auc" else name

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "cases": self.cases,
            "raters": self.raters,
            "target": {self.goal.name: self.goal.wanted} if self.aimed else None,
            "forecast": {name: float(self.forecast[name]) for name in (self.goal.name, "se")},
            "assumed": asdict(self.readers),
            "simulations": int(self.forecast["simulations"]),
        }

    def plot_designs(self, ax: "Axes | None" = None) -> "Figure":
        """The power, or the interval's width, against the cases."""
        return draw("plan.plot_sample_size", self, ax)

    def __repr__(self) -> str:
        lines = [f"{question} {answer}" for question, answer in self.answers.items()]
        return "\n".join([*lines, "", self.designs.round(3).to_string()])

    def _repr_html_(self) -> str:
        lines = [f"<p><b>{escape(q)}</b> {escape(a)}</p>" for q, a in self.answers.items()]
        return "".join(lines) + self.designs.round(3).to_html()

    def _size(self, cases: int, raters: int) -> str:
        each = " in each group" * (self.readers.between == "groups")
        return f"{cases:,} cases and {raters} raters{each}"

    def _promise(self) -> str:
        if not isinstance(self.goal, Power):
            width = self.forecast["interval"]
            return f"A 95% interval that is on average {width:.2f} wide, or about ±{width / 2:.2f}."
        level = "two-sided test at 5%" if self.goal.margin is None else "one-sided test at 2.5%"
        fixed = self.raters < LEAST_RATERS and self.readers.measure != "auc"
        holds = "these raters only" if fixed else "other raters and cases too"
        power = self.forecast["power"]
        return f"{power:.0%} power {self.goal.aim}, by a {level} that holds for {holds}."
