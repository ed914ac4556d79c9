"""Pieces that the figures of grades share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from panelscale.data import Floats
from panelscale.figures.axes import legend_beside, one_panel
from panelscale.figures.style import BLUE, GREY, INK, PAGE, grade_colours, label

# More names than this along an axis cannot be read.
MOST_NAMES = 50
_LETTER_INCHES = 0.075


def new_axes(
    ax: Axes | None, width: float = PAGE, height: float = 2.6, **labels: str
) -> tuple[Figure, Axes]:
    """A figure of one Axes, with few ticks: they are most of the cost of drawing."""
    figure, axes = one_panel(ax, width, height, **labels)
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    return figure, axes


def in_order(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows that have a value in `column`, by group and then by that value."""
    rows = table.assign(group=table.get("group", 1)).dropna(subset=column)
    return rows.sort_values(["group", column], kind="stable")


def axes_for(
    ax: Axes | None, rows: pd.DataFrame, order: str, width: float = PAGE
) -> tuple[Figure, Axes]:
    """For rows `in_order`, with a line between groups."""
    borders = np.flatnonzero(np.diff(rows["group"])) + 0.5
    figure, axes = new_axes(ax, width, xlabel=order + "\nwithin each unlinked group" * any(borders))
    for border in borders[:MOST_NAMES]:
        axes.axvline(border, color=INK, linewidth=0.8, zorder=3)
    return figure, axes


def name_places(axis: Axis, names: Sequence[str]) -> None:
    """Put a name at 0, 1, 2…, upright if they would collide; or none, if there are too many."""
    if len(names) > MOST_NAMES:
        axis.set_ticks([])
        return
    shown = [label(name, 16) for name in names]
    room = axis.axes.bbox.width / axis.figure.dpi / len(shown)
    crowded = isinstance(axis, XAxis) and max(map(len, shown)) * _LETTER_INCHES > room
    axis.set_tick_params(length=0, rotation=90 * crowded, labelsize=7 if len(shown) > 25 else 8)
    axis.set_ticks(range(len(shown)), shown)


def dots_with_intervals(axes: Axes, value: pd.Series, low: pd.Series, high: pd.Series) -> None:
    """A dot and a bar for each name in the index, along the x axis."""
    places, few = np.arange(len(value)), len(value) <= MOST_NAMES
    crowd = len(value) > 1000
    width, alpha = (1.2, 1.0) if few else (min(0.8, 300 / len(value)), 0.45)
    axes.vlines(places, low, high, BLUE, linewidth=width, alpha=alpha, rasterized=crowd)
    axes.plot(places, value, "o", color=BLUE, markersize=4 if few else 1.2, rasterized=crowd)
    axes.set_xlim(-0.5 - len(value) / 100, len(value) * 1.01 - 0.5)
    name_places(axes.xaxis, value.index)


def grade_legend(axes: Axes, labels: Sequence[str]) -> None:
    """The colour of each grade, beside the axes, with the highest on top."""
    patches = [Patch(color=colour) for colour in grade_colours(len(labels))]
    rows = max(int(6 * axes.bbox.height / axes.figure.dpi) - 1, 4)
    legend_beside(
        axes,
        "right",
        patches[::-1],
        [label(name, 16) for name in labels[::-1]],
        title="Grade",
        ncols=-(-len(labels) // rows),
        handlelength=1,
        columnspacing=1,
    )


def bands_to_name(edges: Floats, most: int) -> dict[int, float]:
    """The middles of the bands between `edges`, by place, far enough apart for `most` names."""
    named: dict[int, float] = {}
    last = -np.inf
    for place in np.flatnonzero(np.diff(edges) > 0).tolist():
        middle = edges[place : place + 2].mean()
        if middle - last > np.ptp(edges) / most:
            named[place] = last = middle
    return named


def reference_lines(
    axes: Axes, x: Sequence[float] = (), y: Sequence[float] = (), reach: float = 1.0
) -> None:
    """Thin dashed lines, which leave the limits alone. Level ones `reach` a share of the way."""
    style: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": "--", "zorder": 1}
    for value in x:
        axes.axvline(value, **style)
    for value in y:
        axes.axhline(value, xmax=reach, **style)
