"""Figures with a mark for each case."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.figures.axes import legend_beside
from panelscale.figures.grades.parts import (
    MOST_NAMES,
    axes_for,
    bands_to_name,
    dots_with_intervals,
    grade_legend,
    in_order,
    name_places,
    reference_lines,
)
from panelscale.figures.style import BLUE, GREY, VERMILION, grade_colours, label, styled
from panelscale.fits.flags import SURE

if TYPE_CHECKING:
    from panelscale.grades.decision import Decision


@styled
def plot_severity(
    severity: pd.DataFrame, cutpoints: pd.DataFrame, labels: tuple[str, ...], ax: Axes | None = None
) -> Figure:
    cases = in_order(severity, "severity")
    figure, axes = _by_case(ax, cases, "Severity")
    dots_with_intervals(axes, cases["severity"], cases["low"], cases["high"])
    low, high = axes.get_ylim()
    edges = np.clip([low, *cutpoints["cutpoint"], high], low, high)
    # The cut-points are those of the first group, so they and their names stay beside it.
    reach = (cases["group"] == 1).mean()
    reference_lines(axes, y=edges[(low < edges) & (edges < high)], reach=reach)
    beside = 1.01 if reach == 1 else 0.005
    for place, middle in bands_to_name(edges, 16).items():
        name = labels[place]
        text = f"Grade {name}" if name.isdigit() else label(name, 16)
        axes.text(beside, middle, text, va="center", transform=axes.get_yaxis_transform())
    return figure


@styled
def plot_chances(severity: pd.DataFrame, chances: pd.DataFrame, ax: Axes | None = None) -> Figure:
    cases = in_order(severity, "severity")
    ordered = chances.loc[cases.index]
    figure, axes = _by_case(ax, cases, "Chance of each grade")
    edges = np.arange(len(ordered) + 1) - 0.5
    axes.stackplot(
        edges,
        pd.concat([ordered, ordered.tail(1)]).to_numpy().T,
        colors=grade_colours(chances.shape[1]),
        step="post",
        linewidth=0,
        rasterized=len(ordered) > 300,
    )
    if len(ordered) <= MOST_NAMES:
        axes.vlines(edges, 0, 1, "white", linewidth=1.5)
    axes.set(xlim=edges[[0, -1]], ylim=(0, 1))
    name_places(axes.xaxis, ordered.index)
    grade_legend(axes, chances.columns)
    return figure


@styled
def plot_decision(severity: pd.DataFrame, decision: "Decision", ax: Axes | None = None) -> Figure:
    ordered = in_order(severity, "severity")
    cases = decision.cases.loc[ordered.index]
    figure, axes = _by_case(ax, ordered, f"Chance of grade {label(decision.at, 12)} or above")
    axes.axhspan(1 - SURE, SURE, color=GREY, alpha=0.15, linewidth=0)
    places, over = np.arange(len(cases)), cases["p_over_line"].to_numpy()
    doubtful = cases["another_opinion"].to_numpy()
    size: dict[str, Any] = {
        "markersize": 5 if len(cases) <= MOST_NAMES else 2,
        "rasterized": len(cases) > 1000,
    }
    axes.plot(
        places[~doubtful], over[~doubtful], "o", color=BLUE, label="Needs no other opinion", **size
    )
    axes.plot(
        places[doubtful],
        over[doubtful],
        "D",
        color=VERMILION,
        label="Needs another opinion",
        **size,
    )
    axes.set_ylim(-0.04, 1.04)
    name_places(axes.xaxis, cases.index)
    legend_beside(axes, "above", ncols=2)
    return figure


def _by_case(ax: Axes | None, cases: pd.DataFrame, ylabel: str) -> tuple[Figure, Axes]:
    figure, axes = axes_for(ax, cases, "Cases, from mildest to most severe")
    axes.set_ylabel(ylabel)
    return figure, axes
