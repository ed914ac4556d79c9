"""Figures of what explains a severity, each drawn from one table."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.figures.axes import one_panel, several_panels
from panelscale.figures.style import BLUE, COLOURS, GREY, INK, PAGE, label, styled

if TYPE_CHECKING:
    from panelscale.explain.choices import Roc

_MOST_NUMBERED = 24
_MOST_CURVES = 6
_DASHES = ("-", "--", ":", "-.", (0, (6, 1.5)), (0, (3, 1, 1, 1, 1, 1)))


@styled
def draw_coefficients(standardised: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Each coefficient with its interval, the largest on top; filled if it was selected."""
    table = standardised.sort_values("estimate", key=np.abs)
    names = [label(name, 66) for name in table.index]
    width = 5.0 if max(map(len, names)) <= 28 else PAGE
    figure, axes = one_panel(ax, width, 0.8 + 0.17 * len(table))
    rows = np.arange(len(table))
    colours = np.where(table["selected"], BLUE, GREY).tolist()
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.hlines(rows, table["low"], table["high"], colours)
    faces = np.where(table["selected"], BLUE, "white")
    axes.scatter(table["estimate"], rows, 18, faces, edgecolors=colours, zorder=3)
    axes.set_yticks(rows, names)
    axes.set(xlabel="SDs of severity per SD of the feature", ylim=(-0.7, len(table) - 0.3))
    return figure


@styled
def draw_correlations(correlations: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """The lower triangle, with its numbers where they fit."""
    values = correlations.to_numpy()[1:, :-1]
    size = len(values)
    hidden = np.triu(np.ones_like(values, bool), 1) | np.isnan(values)
    side = min(PAGE, 3.0 + 0.23 * size)
    figure, axes = one_panel(ax, side, side * 0.88)
    cells = axes.pcolormesh(np.ma.array(values, mask=hidden), cmap="RdBu_r", vmin=-1, vmax=1)
    if size <= _MOST_NUMBERED:
        for row, column in np.argwhere(~hidden):
            r = values[row, column]
            text = f"{r:z.2f}".replace("0.", ".").replace("-", "−")
            ink = "white" if abs(r) > 0.6 else INK
            x, y = column + 0.5, row + 0.5
            axes.text(x, y, text, color=ink, size=6, ha="center", va="center", in_layout=False)
    names = [label(name, 20) for name in correlations.index]
    axes.set_xticks(np.arange(size) + 0.5, names[:-1], rotation=90)
    axes.set_yticks(np.arange(size) + 0.5, names[1:])
    axes.tick_params(length=0, labelsize=min(8, 330 / size))
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    axes.figure.colorbar(
        cells, ax=axes, label="Correlation", ticks=[-1, 0, 1], shrink=0.5, aspect=14
    )
    return figure


@styled
def draw_selection(path: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Adjusted r² as features are added; open marks lie past the point where selection stops."""
    figure, axes = one_panel(ax, min(PAGE, 2.5 + 0.25 * len(path)), 2.8)
    steps = np.arange(len(path))
    axes.plot(steps, path["adjusted_r2"], color=BLUE)
    faces = np.where(path["forward"], BLUE, "white")
    axes.scatter(steps, path["adjusted_r2"], 18, faces, edgecolors=BLUE, zorder=3, clip_on=False)
    names = [f"+ {label(name, 20)}" for name in path.index]
    axes.set_xticks(steps, names, rotation=90, size=min(8, 400 / len(path)))
    axes.set(ylabel="Adjusted r²", ylim=(min(0, path["adjusted_r2"].min()), 1))
    axes.grid(axis="y", linewidth=0.3)
    return figure


@styled
def draw_roc(roc: "Roc", ax: Axes | None = None) -> Figure:
    """Held-out curves beside the in-sample ones, for the models with the largest areas."""
    figure, sides = several_panels(ax, PAGE, 3.6, (1, 2))
    best = roc.areas["auc_in_sample"].nlargest(_MOST_CURVES).index
    panels = [("Held out", roc.held_out, "auc"), ("In sample", roc.in_sample, "auc_in_sample")]
    for axes, (title, curves, area) in zip(sides, panels, strict=True):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
        for name, colour, dashes in zip(best, COLOURS, _DASHES, strict=False):
            if name in curves:
                entry = f"{roc.areas.loc[name, area]:.3f}  {label(name)}"
                axes.plot(*curves[name], color=colour, linestyle=dashes, label=entry)
        axes.set(title=title, xlabel="1 − specificity", ylabel="Sensitivity")
        axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        box = {"frameon": True, "edgecolor": "none", "framealpha": 0.9, "alignment": "left"}
        axes.legend(loc="lower right", title="AUC", fontsize=7, **box)
    return figure
