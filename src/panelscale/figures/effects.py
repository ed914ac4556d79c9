"""Effects of conditions, raters and cases, and patients' changes between visits."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from panelscale.errors import InputError
from panelscale.figures.axes import legend_beside, one_panel, several_panels
from panelscale.figures.style import BLUE, GREY, INK, PAGE, VERMILION, label, styled

_AXES = {
    "severity": "More severe (SD)",
    "harshness": "Higher grades (SD)",
    "log_slope": "Precision (ratio)",
}


@styled
def plot_effects(effects: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """A number's effect is drawn for one SD of it."""
    if effects.empty:
        raise InputError("There are no effects to draw: the model has only the patients.")
    rows, kinds = pd.Index(effects["contrast"].unique()), effects["on"].unique()
    figure, panels = several_panels(ax, PAGE, min(0.9 + 0.32 * len(rows), 9.0), (1, len(kinds)))
    for axes, on in zip(panels, kinds, strict=True):
        own = effects[effects["on"] == on]
        figures = own[["estimate", "low", "high"]].to_numpy().T * own["column_sd"].to_numpy()
        (estimate, low, high), row = figures, rows.get_indexer(own["contrast"])
        if on == "log_slope":
            estimate, low, high = np.exp(figures)
            axes.set_xscale("log", base=2)
            axes.xaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
            if high.max() < 4 * low.min():
                axes.xaxis.set_major_locator(MaxNLocator(4))
        colours = [BLUE if clear else GREY for clear in own["clear"]]
        axes.axvline(float(on == "log_slope"), color=INK, linewidth=0.6)
        axes.hlines(row, low, high, colours)
        axes.scatter(estimate, row, 18, colours, zorder=3)
        names = [*map(_wrapped, rows)] if axes is panels[0] else [""] * len(rows)
        axes.set_yticks(range(len(rows)), names)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.set(xlabel=_AXES[on], ylim=(len(rows) - 0.5, -0.5))
    return figure


@styled
def plot_changes(changes: pd.DataFrame, ax: Axes | None = None) -> Figure:
    if changes.empty:
        raise InputError("There are no changes to draw: no patient has two visits.")
    figure, axes = one_panel(ax, PAGE, 2.6)
    ordered = changes.sort_values("change", ignore_index=True)
    kinds = {
        "Clearly better": (ordered["high"] < 0, BLUE),
        "No clear change": (ordered["low"] * ordered["high"] <= 0, GREY),
        "Clearly worse": (ordered["low"] > 0, VERMILION),
    }
    for name, (marked, colour) in kinds.items():
        if len(own := ordered[marked]):
            axes.vlines(own.index + 1, own["low"], own["high"], colour, linewidth=0.7)
            axes.scatter(own.index + 1, own["change"], 8, colour, label=name, zorder=3)
    axes.axhline(0, color=INK, linewidth=0.6)
    axes.set(xlabel="Changes, in order of size", ylabel="Change in severity (SD)", xticks=[])
    legend_beside(axes, "above", ncols=3)
    return figure


def _wrapped(contrast: str) -> str:
    """An interaction takes two lines."""
    return ",\nin ".join(label(part, 48) for part in contrast.split(", in ", 1))
