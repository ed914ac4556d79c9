"""Figures of a fit to comparisons."""

import io
from collections.abc import Mapping
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

from panelscale.errors import InputError
from panelscale.figures.axes import one_panel, several_panels
from panelscale.figures.style import (
    BLUE,
    COLUMN,
    GREEN,
    GREY,
    INK,
    PAGE,
    SKY,
    VERMILION,
    label,
    styled,
)

if TYPE_CHECKING:
    from panelscale.comparisons.fit import ComparisonFit

# Up to this many cases or raters, each gets its name. Past the second number, cases are thinned.
MOST_NAMED, MOST_DRAWN = 60, 1500
_PICTURE_SIDE = 420


def _scale_label(fit: "ComparisonFit") -> str:
    return f"{label(fit.comparisons.question, 36)} (logits)"


@styled
def plot_histogram(
    fit: "ComparisonFit", pictures: Mapping[str, Path], ax: Axes | None = None, width: float = PAGE
) -> Figure:
    """The largest group's severities, with example cases marked and their pictures beneath."""
    examples = fit.example_cases(pictures)
    pictured = any(case in pictures for case in examples.index)
    height, across = 1.1 + width / 4.5 + pictured * (0.25 + width / 5), len(examples)
    cells = [slice(across), *range(across, 2 * across)]
    figure, (axes, *frames) = several_panels(
        ax, width, height, (2, across) if pictured else (1, 1), cells, height_ratios=[1.3, 1]
    )

    severity = fit.estimate[fit.groups == 1]
    counts, edges = np.histogram(severity, int(np.clip(1.2 * len(severity) ** 0.5, 5, 40)))
    axes.stairs(counts, edges, fill=True, color=SKY)
    top = 1.06 * counts.max()
    axes.vlines(examples, 0, top, color=INK, linewidth=0.7, linestyle=":")
    axes.set(xlabel=_scale_label(fit), ylim=(0, 1.1 * top))
    axes.set_ylabel("Cases" if fit.groups.max() == 1 else "Cases in the largest group")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    for column, (case, value) in enumerate(examples.items()):
        letter = ascii_uppercase[column]
        axes.text(value, top, letter, ha="center", va="bottom", weight="bold")
        if pictured:
            show_picture(frames[column], pictures[case])
            frames[column].set_title(f"{letter}: {label(case, 16)}", size=8)
    return figure


def show_picture(axes: Axes, path: Path) -> None:
    from panelscale.images.decoding import read_screen

    axes.set_axis_off()
    try:
        picture = Image.open(io.BytesIO(read_screen(path, _PICTURE_SIDE)))
    except (InputError, OSError):
        axes.text(
            0.5, 0.5, "This picture\ncannot be read", ha="center", va="center", color=VERMILION
        )
    else:
        axes.imshow(picture.convert("RGB"), interpolation="none")


@styled
def plot_ranking(fit: "ComparisonFit", ax: Axes | None = None) -> Figure:
    """Cases from most to least severe, with 95% intervals; one group after another."""
    table = fit.ranking.dropna(subset="severity")
    named = len(table) <= MOST_NAMED
    figure, axes = one_panel(
        ax, PAGE, 0.8 + 0.14 * max(len(table), 5) if named else 3.6, xlabel=_scale_label(fit)
    )
    rows = np.unique(np.linspace(0, len(table) - 1, MOST_DRAWN).round().astype(int))
    shown = table.iloc[rows]
    colours = np.where(shown["group"] % 2, BLUE, GREEN).tolist()
    width = 1.3 if named else max(220 / len(shown) * 0.8, 0.25)
    axes.hlines(
        rows + 1, shown["low"], shown["high"], colours, lw=width, alpha=0.6, rasterized=not named
    )
    extreme = ((shown["wins"] == 0) | (shown["wins"] == shown["n"])).to_numpy()
    for chosen, colour, name in (
        (~extreme, INK, None),
        (extreme, VERMILION, "Never won, or never lost"),
    ):
        if chosen.any():
            size = 3.5 if named or name else 1.5
            axes.plot(
                shown["severity"][chosen],
                rows[chosen] + 1,
                "o",
                ms=size,
                mew=0,
                color=colour,
                label=name,
                rasterized=not named,
            )
    if extreme.any():
        axes.legend(loc="lower right")
    axes.set_ylim(len(table) * 1.01 + 0.6, 0.4 - len(table) * 0.01)
    if named:
        axes.set_yticks(rows + 1, [label(case) for case in shown.index], size=7)
    elif table["group"].max() == 1:
        axes.set_ylabel("Rank")
    else:
        axes.set_yticks([])
    _part_groups(axes, table["group"])
    return figure


def _part_groups(axes: Axes, group: pd.Series) -> None:
    if group.max() > 1:
        axes.set_ylabel("Groups, which have no common scale")
        borders = np.flatnonzero(np.diff(group))[:MOST_NAMED] + 1.5
        axes.hlines(borders, 0, 1, INK, lw=0.6, transform=axes.get_yaxis_transform())


@styled
def plot_calibration(fit: "ComparisonFit", ax: Axes | None = None) -> Figure:
    """How often the favourite won, against its chance with that judgement held out."""
    table = fit.calibration
    figure, axes = one_panel(
        ax,
        COLUMN,
        3.2,
        xlabel="Predicted chance of the favourite",
        ylabel="The favourite was chosen",
    )
    axes.plot([0.5, 1], [0.5, 1], color=GREY, linewidth=0.8, linestyle="--")
    axes.vlines(table["predicted"], table["low"], table["high"], color=BLUE)
    axes.plot(table["predicted"], table["observed"], "o", color=BLUE, markersize=4)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


@styled
def plot_raters(fit: "ComparisonFit", ax: Axes | None = None) -> Figure:
    """Each rater's agreement with the other judgements, and share of choices on the left."""
    table = fit.raters.dropna(subset="agreement").sort_values("agreement")
    if table.empty:
        raise InputError(
            "The comparisons do not say who made them, so there are no raters to show."
        )
    named = len(table) <= MOST_NAMED
    height = 0.9 + 0.14 * max(len(table), 4) if named else 3.6
    titles = {"agreement": "Chose the favourite of the other judgements"}
    if fit.raters["left_share"].notna().any():
        titles["left_share"] = "Chose the left case"
    figure, panels = several_panels(ax, PAGE, height, (1, len(titles)))
    rows = np.arange(len(table))
    flagged = fit.rater_flags.any(axis=1)[table.index].to_numpy()
    size = (5 + 35 * table["n"] / table["n"].max()).to_numpy() + 12 * flagged
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        axes.axvline(0.5, color=GREY, linewidth=0.8, linestyle="--")
        for chosen, colour, marker in ((~flagged, BLUE, "o"), (flagged, VERMILION, "D")):
            axes.scatter(
                table[column][chosen],
                rows[chosen],
                size[chosen],
                colour,
                marker=marker,
                lw=0,
                clip_on=False,
            )
        axes.set(xlabel=title, xlim=(0, 1), ylim=(-0.7, len(table) - 0.3), yticks=[])
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    if named:
        panels[0].set_yticks(rows, [label(rater) for rater in table.index], size=7)
    else:
        panels[0].set_ylabel(f"{len(table):,} raters, by agreement")
    return figure
