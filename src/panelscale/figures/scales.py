"""A proposed grading scale, and the choice of how many grades it has."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.figures.axes import legend_beside, several_panels
from panelscale.figures.style import (
    BLUE,
    GREEN,
    GREY,
    PAGE,
    VERMILION,
    grade_colours,
    styled,
)

if TYPE_CHECKING:
    from panelscale.design.scales.result import ScaleDesign


@styled
def plot_grades(design: "ScaleDesign", ax: Axes | None = None) -> Figure:
    figure, (left, right) = several_panels(ax, PAGE, 2.8, (1, 2), width_ratios=[1.25, 1])
    _draw_cuts(left, design)
    for column, colour, marker, name in (
        ("information", BLUE, "o", "Variance kept"),
        ("told_apart", VERMILION, "D", "Neighbours told apart"),
        ("agreement", GREEN, "s", "Two raters agree"),
    ):
        right.plot(100 * design.choices[column], color=colour, marker=marker, ms=3, label=name)
    right.axhline(100 * design.accuracy, color=VERMILION, ls=":", lw=0.8)
    right.axvline(len(design.grades), color=GREY, lw=0.8, zorder=0)
    right.set(xlabel="Number of bands", ylabel="Per cent", ylim=(0, 102))
    right.set_xticks(design.choices.index[::2])
    legend_beside(right, "above", ncols=2, columnspacing=1)
    return figure


def _draw_cuts(axes: Axes, design: "ScaleDesign") -> None:
    continuum, grades = design.continuum, design.grades
    parts = continuum.split(design.cuts.to_numpy())
    for grade, part, colour in zip(grades.index, parts, grade_colours(len(grades)), strict=True):
        axes.stairs(part, continuum.edges, fill=True, color=colour)
        top = part.max() + 0.02 * continuum.mass.max()
        name = grades["name"][grade] if len(grades) <= 4 else grades["name"][grade].split()[-1]
        axes.text(grades["centre"][grade], top, name, ha="center", weight="bold")
    shown = np.interp([0.001, 0.999], continuum.mass.cumsum(), continuum.middles)
    axes.set(xlabel=f"Severity ({design.unit})", ylabel="Share of cases", yticks=[], xlim=shown)
    axes.set_ylim(0, 1.12 * continuum.mass.max())
