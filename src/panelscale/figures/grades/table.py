"""Figures of the grades as they were given."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from panelscale.data import Flags, Floats, Indices
from panelscale.figures.grades.parts import (
    MOST_NAMES,
    dots_with_intervals,
    grade_legend,
    name_places,
    new_axes,
    reference_lines,
)
from panelscale.figures.style import BLUE, COLUMN, INK, PAGE, grade_colours, label, styled

if TYPE_CHECKING:
    from panelscale.grades.reordered import ReorderedTable

_MOST_COLUMNS, _BUSIEST = 400, 20
_CELL = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


@styled
def plot_counts(counts: pd.Series, ax: Axes | None = None) -> Figure:
    figure, axes = new_axes(ax, COLUMN, 2.2, xlabel="Grade", ylabel="Times given")
    axes.bar(range(len(counts)), counts, color=grade_colours(len(counts)))
    name_places(axes.xaxis, counts.index)
    axes.locator_params(axis="y", integer=True)
    return figure


@styled
def plot_predictive_check(check: pd.DataFrame, ax: Axes | None = None) -> Figure:
    figure, axes = new_axes(ax, COLUMN, 2.2, xlabel="Grade", ylabel="Simulated − observed")
    excess = check.sub(check["observed"], axis=0)
    axes.vlines(range(len(check)), excess["low_50"], excess["high_50"], BLUE, lw=6, alpha=0.45)
    dots_with_intervals(axes, excess["predicted"], excess["low"], excess["high"])
    reference_lines(axes, y=[0])
    return figure


@styled
def plot_table(table: "ReorderedTable", ax: Axes | None = None) -> Figure:
    step, rows = -(-len(table.cases) // _MOST_COLUMNS), _raters_shown(table)
    cases, raters = table.cases[::step], [table.raters[row] for row in rows]
    shown = (table.case % step == 0) & np.isin(table.rater, rows)
    centres = np.column_stack([table.case // step, np.searchsorted(rows, table.rater)])[shown]
    whom = "Raters" if len(raters) == len(table.raters) else f"The {len(raters)} busiest raters"
    grade, unusual = table.grade[shown], table.unusual[shown]
    figure, axes = new_axes(
        ax,
        PAGE,
        np.clip(1.0 + 0.17 * len(raters), 1.8, 7.0 if len(raters) <= MOST_NAMES else 5),
        xlabel="Cases, from mildest to most severe"
        + (f" (one in {step})" if step > 1 else "")
        + "\nCases and raters are in order only within each unlinked group" * int(table.grouped),
        ylabel=f"{whom}, harshest on top" if len(raters) > 4 else whom,
    )
    small = max(len(cases), len(raters)) <= MOST_NAMES
    cells = PolyCollection(
        centres[:, None] + _CELL,
        facecolors=grade_colours(len(table.scale))[grade],
        edgecolors="white" if small else "none",
        linewidths=0.5,
        antialiaseds=small,
        rasterized=not small,
    )
    axes.add_collection(cells, autolim=False)
    axes.set(xlim=(-0.5, len(cases) - 0.5), ylim=(-0.5, len(raters) - 0.5))
    axes.spines[:].set_visible(False)
    name_places(axes.xaxis, cases)
    name_places(axes.yaxis, raters)

    written = small and max(map(len, table.scale.labels)) <= 2 and len(cases) <= 30
    size = 9.5 if written else np.clip(350 / max(len(cases), len(raters)), 1.8, 4.5)
    axes.plot(*centres[unusual].T, "o", color="white", mec=INK, mew=size / 10, markersize=size)
    if written:
        _write_grades(axes, centres, grade, table.scale.labels, unusual)
    else:
        grade_legend(axes, table.scale.labels)
    return figure


def _raters_shown(table: "ReorderedTable") -> Indices:
    """All, unless a crowd would leave the picture nearly empty."""
    workload = np.bincount(table.rater, minlength=len(table.raters))
    if len(workload) <= MOST_NAMES or 4 * workload.mean() > len(table.cases):
        return np.arange(len(workload))
    return np.sort(np.argsort(-workload, kind="stable")[:_BUSIEST])


def _write_grades(
    axes: Axes, centres: Floats, grade: Indices, labels: tuple[str, ...], on_white: Flags
) -> None:
    """As one collection of outlines, which draws far faster than a Text for each cell."""
    outlines = [TextPath((0, 0), label(name), size=7) for name in labels]
    centred = [
        path.transformed(Affine2D().translate(*-path.get_extents().get_points().mean(axis=0)))
        for path in outlines
    ]
    on_dark = (grade < 0.62 * (len(labels) - 1)) & ~on_white
    letters = PathCollection(
        [centred[place] for place in grade],
        sizes=[1],
        offsets=centres,
        offset_transform=axes.transData,
        transform=Affine2D(),
        facecolors=np.where(on_dark, "white", INK),
        edgecolors="none",
        zorder=3,
    )
    axes.add_collection(letters, autolim=False)
