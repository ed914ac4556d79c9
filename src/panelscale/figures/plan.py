"""What more effort buys."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.figures.axes import several_panels
from panelscale.figures.style import BLUE, GREY, PAGE, VERMILION, styled

if TYPE_CHECKING:
    from panelscale.design.plan.result import Plan


@styled
def plot_designs(plan: "Plan", ax: Axes | None = None) -> Figure:
    figure, (left, right) = several_panels(ax, PAGE, 2.9, (1, 2))
    designs = plan.designs
    band = designs["reliability_low"], designs["reliability_high"]
    left.fill_between(designs.index, *band, color=BLUE, alpha=0.15, lw=0, label="8 of 10 studies")
    rate = plan.forecast["hours"] / plan.per_case
    for axes, column, name in (
        (left, "reliability", "Reliability"),
        (right, "interval", f"Width of 95% intervals ({plan.study.unit})"),
    ):
        axes.plot(designs.index, designs[column], "o-", ms=3, color=BLUE, label="Forecast")
        axes.plot(plan.per_case, plan.forecast[column], "D", color=VERMILION, label="This plan")
        if wanted := getattr(plan.target, column, None):
            axes.axhline(wanted, color=GREY, ls="--", lw=1, zorder=0, label="Target")
        axes.set(xlabel=plan.study.effort.capitalize(), ylabel=name, xlim=(0, None))
        axes.locator_params(axis="x", nbins=6, integer=True)
        hours = axes.secondary_xaxis("top", functions=(lambda x: x * rate, lambda x: x / rate))
        hours.set_xlabel(f"Raters' hours for {plan.cases:,} cases")
    left.set_ylim(top=1)
    right.set_ylim(bottom=0)
    left.legend(loc="lower right")
    return figure
