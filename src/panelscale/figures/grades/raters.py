"""Figures with a mark for each rater."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.figures.axes import legend_beside
from panelscale.figures.grades.parts import (
    MOST_NAMES,
    axes_for,
    dots_with_intervals,
    in_order,
    reference_lines,
)
from panelscale.figures.style import COLUMN, PAGE, VERMILION, styled


@styled
def plot_consistency(raters: pd.DataFrame, ax: Axes | None = None) -> Figure:
    ordered = in_order(raters, "consistency")
    figure, axes = _by_rater(ax, ordered, "consistency", "Raters, least consistent first")
    axes.set(ylim=(-0.03, 1.03), ylabel="Chance of the same grade twice")
    if ordered["repeats"].any():
        size = 5 if len(raters) <= MOST_NAMES else 2
        axes.plot(ordered["consistency_observed"].to_numpy(), "x", color=VERMILION, markersize=size)
        names = ["Modelled", "Observed on repeats"]
        legend_beside(axes, "above", axes.lines[-2:], names, ncols=2, columnspacing=1)
    return figure


@styled
def plot_harshness(raters: pd.DataFrame, ax: Axes | None = None) -> Figure:
    ordered = in_order(raters, "harshness")
    figure, axes = _by_rater(ax, ordered, "harshness", "Raters, from most lenient to harshest")
    axes.set_ylabel("Grades above the average rater")
    reference_lines(axes, y=[0])
    return figure


def _by_rater(
    ax: Axes | None, raters: pd.DataFrame, column: str, order: str
) -> tuple[Figure, Axes]:
    figure, axes = axes_for(ax, raters, order, COLUMN if len(raters) <= 15 else PAGE)
    dots_with_intervals(axes, raters[column], raters[f"{column}_low"], raters[f"{column}_high"])
    return figure, axes
