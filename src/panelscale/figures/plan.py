"""What more effort buys."""

from itertools import cycle
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from panelscale.figures.axes import legend_beside, one_panel, several_panels
from panelscale.figures.style import BLUE, COLOURS, COLUMN, GREY, INK, PAGE, VERMILION, styled

if TYPE_CHECKING:
    from panelscale.design.plan.result import Plan
    from panelscale.design.sample_size.result import SampleSize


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


@styled
def plot_sample_size(plan: "SampleSize", ax: Axes | None = None) -> Figure:
    name, designs = plan.goal.name, plan.designs.reset_index()
    ylabel = "Power" if name == "power" else "Width of the 95% interval"
    figure, axes = one_panel(ax, COLUMN + 1.5, 2.9, xlabel="Cases", ylabel=ylabel, xscale="log")
    for (raters, own), colour in zip(designs.groupby("raters"), cycle(COLOURS), strict=False):
        points = own["cases"], own[name], own["se"]
        axes.errorbar(
            *points, fmt="o-", ms=3, elinewidth=0.6, color=colour, label=f"{raters} raters"
        )
    axes.plot(plan.cases, plan.forecast[name], "D", ms=8, color=INK, mfc="none", label="This plan")
    if plan.aimed:
        axes.axhline(plan.goal.wanted, color=GREY, ls="--", lw=1, zorder=0, label="Target")
    axes.set_ylim(0, 1 if name == "power" else None)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    legend_beside(axes, "right")
    return figure
