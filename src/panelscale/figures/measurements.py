"""Figures of measurements."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.data.wording import figures
from panelscale.figures.axes import one_panel
from panelscale.figures.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    VERMILION,
    label,
    styled,
)

if TYPE_CHECKING:
    from panelscale.measurements.fit import MeasurementsFit

_WIDTH, _CROWDED = 5.0, 1500


@styled
def plot_limits(fit: "MeasurementsFit", pair: pd.Series, ax: Axes | None = None) -> Figure:
    """A point for each reading that both raters made; the bias and limits, with their intervals."""
    figure, axes = one_panel(ax, _WIDTH, 3.2)
    table = fit.compared.to_frame()
    table["turn"] = table.groupby(["case", "rater"]).cumcount()
    first, second = (
        table[table["rater"] == pair[side]].set_index(["case", "turn"])["value"]
        for side in ("first", "second")
    )
    size, difference = ((first + second) / 2).dropna(), (first - second).dropna()
    _scatter(axes, size, difference, len(size), color=BLUE)
    axes.axhline(0, color=GREY, lw=0.6)
    for name, title in {"upper": "Upper limit", "bias": "Bias", "lower": "Lower limit"}.items():
        colour, style = (INK, "-") if name == "bias" else (VERMILION, "--")
        axes.axhspan(pair[f"{name}_low"], pair[f"{name}_high"], color=colour, alpha=0.1, lw=0)
        axes.axhline(pair[name], color=colour, ls=style, lw=1)
        text = f"{title}\n{figures(pair[name])}"
        axes.text(1.02, pair[name], text, transform=axes.get_yaxis_transform(), va="center")
    if pair["drifts"]:
        ends = np.array([size.min(), size.max()])
        axes.plot(ends, pair["bias"] + pair["slope"] * (ends - size.mean()), ":", color=INK)
    one, other = label(pair["first"], 18), label(pair["second"], 18)
    _name_axes(axes, f"Mean of {one} and {other}", f"{one} − {other}", fit.record.unit)
    return figure


@styled
def plot_raters(fit: "MeasurementsFit", ax: Axes | None = None) -> Figure:
    """Raters have colours and marks of their own, if there are enough to go round."""
    figure, axes = one_panel(ax, _WIDTH, 3.2)
    record = fit.compared
    by_case = pd.Series(record.value).groupby(record.case)
    size, several = by_case.transform("mean"), by_case.transform("size") > 1
    gap, raters = record.value - size, record.raters
    if len(raters) > len(COLOURS):
        _scatter(axes, size[several], gap[several], len(record), color=BLUE)
    else:
        for rater, colour, mark in zip(range(len(raters)), COLOURS, "os^vDP*", strict=False):
            own = several & (record.rater == rater)
            _scatter(axes, size[own], gap[own], len(record), color=colour, marker=mark)
        names = [label(name, 18) for name in raters]
        axes.legend(axes.collections[-len(names) :], names, loc="upper left", bbox_to_anchor=(1, 1))
    axes.axhline(0, color=GREY, lw=0.6)
    _name_axes(axes, "Mean of the case", "Distance from the mean of the case", record.unit)
    return figure


def _name_axes(axes: Axes, across: str, up: str, unit: str) -> None:
    bracket = f" ({label(unit)})" if unit else ""
    axes.set(xlabel=across + bracket, ylabel=up + bracket)


def _scatter(axes: Axes, x: pd.Series, y: pd.Series, points: int, **look: Any) -> None:
    crowded = points > _CROWDED
    axes.scatter(x, y, 4 if crowded else 11, alpha=0.6, linewidths=0, rasterized=crowded, **look)
