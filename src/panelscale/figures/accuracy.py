"""Figures of accuracy, and of a candidate against the panel."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from panelscale.data import Floats
from panelscale.differences.titles import title
from panelscale.figures.axes import one_panel
from panelscale.figures.differences import Row, forest
from panelscale.figures.style import COLOURS, COLUMN, GREY, VERMILION, label, styled

if TYPE_CHECKING:
    from panelscale.accuracy.candidate import Candidacy
    from panelscale.accuracy.result import Accuracy

_MOST_CURVES = 30


@styled
def plot_roc(results: "Accuracy", ax: Axes | None = None) -> Figure:
    ends = (-0.01, 1.01)
    figure, axes = one_panel(
        ax, COLUMN, COLUMN, xlabel="1 − specificity", ylabel="Sensitivity", xlim=ends, ylim=ends
    )
    axes.set_aspect("equal")
    axes.plot([0, 1], [0, 1], color=GREY, lw=0.6, ls=":")
    looks = zip(cycle(COLOURS), cycle(["-", "--", "-."]))
    for (level, marking), (colour, dashes) in zip(results.markings.items(), looks, strict=False):
        curves = [
            np.column_stack([1 - own["specificity"], own["sensitivity"]])
            for _, own in marking.curves.groupby("rater")
        ]
        if curves:
            axes.add_collection(
                LineCollection(curves[:_MOST_CURVES], color=colour, lw=0.5, alpha=0.35)
            )
            name = f"{label(level or 'Mean', 22)} (AUC {marking.averages['auc'][0].value:.3f})"
            axes.plot(*_mean_curve(curves), color=colour, ls=dashes, lw=1.8, label=name)
    axes.legend(loc="lower right", frameon=False)
    return figure


def _mean_curve(curves: list[Floats]) -> tuple[Floats, Floats]:
    """The mean sensitivity at each specificity, whose area is the mean of the areas."""
    grid = np.linspace(0, 1, 201)
    return np.r_[0, grid], np.r_[0, np.mean([np.interp(grid, *own.T) for own in curves], axis=0)]


@styled
def plot_raters(results: "Accuracy", ax: Axes | None = None) -> Figure:
    table = results.accuracy
    rows = [
        Row(row.condition, row.rater or "Mean", row.value, row.low, row.high, not row.rater)
        for row in table[table["measure"] == results.main[0]].itertuples()
    ]
    return forest(rows, title(results.main[0]), ax)[0]


@styled
def plot_candidate(results: "Candidacy", ax: Axes | None = None) -> Figure:
    table = results.table
    shown = table[
        table.index.isin(results.main.index)
        | table["measure"].isin(["percent", "sensitivity", "specificity"])
    ]
    # An error is in the measurement's units, and would not share an axis with the rest.
    shown = shown[shown["measure"] != "absolute_error"].sort_values(
        ["rater", "question"], kind="stable"
    )
    several = table["question"].nunique() > 1
    rows = [
        Row(
            row.rater + f": {row.question}" * several,
            title(row.measure),
            row.difference,
            row.low,
            row.high,
        )
        for row in shown.itertuples()
    ]
    figure, axes = forest(rows, "Candidate less members", ax)
    axes.axvline(0, color=GREY, lw=0.8)
    if results.margin and results.margin < 1:
        axes.axvline(-results.margin, color=VERMILION, lw=0.8, ls="--", label="Margin")
        axes.legend(loc="best", frameon=False)
    return figure
