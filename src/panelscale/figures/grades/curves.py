"""Figures of raters' behaviour along the severity scale."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from panelscale.data.wording import name_one
from panelscale.figures.axes import legend_beside
from panelscale.figures.grades.parts import (
    bands_to_name,
    grade_legend,
    in_order,
    new_axes,
    reference_lines,
)
from panelscale.figures.style import (
    BLUE,
    COLUMN,
    GREY,
    INK,
    PAGE,
    VERMILION,
    grade_colours,
    label,
    styled,
)
from panelscale.grades.profiles import BANDS, Profiles, scores

MOST_PANELS = 24
_MOST_NAMED_CASES = 30


@styled
def plot_latent_response(
    profiles: Profiles, rater: object, severity: float, ax: Axes | None = None
) -> Figure:
    noise, thresholds, chances = profiles.latent_response(rater, severity)
    labels = profiles.panel.scale.labels
    figure, axes = new_axes(
        ax, COLUMN, 2.2, xlabel=f"Severity as seen by {name_one('rater', label(str(rater), 16))}"
    )
    low, high = severity - 3.5 * noise, severity + 3.5 * noise
    edges = np.clip([low, *thresholds, high], low, high)
    for left, right, colour in zip(edges[:-1], edges[1:], grade_colours(len(labels)), strict=True):
        seen = np.linspace(left, right, 40)
        axes.fill_between(seen, np.exp(-(((seen - severity) / noise) ** 2) / 2), color=colour, lw=0)
    for place, middle in bands_to_name(edges, 10).items():
        letters = 4 + int(40 * (edges[place + 1] - edges[place]) / (high - low))
        text = f"{label(labels[place], letters)}\n{chances[place]:.0%}"
        axes.text(middle, 1.03, text, ha="center", va="bottom", size=7)
    reference_lines(axes, x=edges[(low < edges) & (edges < high)])
    axes.plot(severity, 0, "^", color="white", markeredgecolor=INK, clip_on=False, zorder=3)
    axes.set(xlim=(low, high), ylim=(0, 1.25), yticks=[])
    axes.spines["left"].set_visible(False)
    return figure


@styled
def plot_tracelines(
    profiles: Profiles, rater: object, severity: pd.DataFrame, ax: Axes | None = None
) -> Figure:
    lines = profiles.tracelines(rater)
    whose = "the panel" if rater is None else name_one("rater", label(str(rater), 16))
    figure, axes = new_axes(
        ax, PAGE, 3.0, xlabel="Severity", ylabel=f"Chance of each grade from {whose}"
    )
    axes.set_prop_cycle(color=grade_colours(lines.shape[1]))
    axes.plot(lines.index, lines.to_numpy(), linewidth=1.8)
    reference_lines(axes, y=[0])
    _put_cases_below(axes, severity["severity"].dropna().sort_values(), np.ptp(profiles.grid))
    axes.set(xlim=profiles.grid[[0, -1]], yticks=[0, 0.5, 1])
    axes.set_ylim(top=1.03)
    grade_legend(axes, lines.columns)
    return figure


@styled
def plot_all_tracelines(profiles: Profiles, raters: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Small panels drawn in one Axes, which costs a fraction of an Axes for each."""
    busiest = raters.dropna(subset="harshness").nlargest(MOST_PANELS, "n")
    shown = in_order(busiest, "harshness").index
    columns = min(len(shown), 4)
    rows = -(-len(shown) // columns)
    figure, axes = new_axes(
        ax, PAGE, 0.8 + 0.9 * max(rows, 1.5), xlabel="Severity", ylabel="Chance of grade"
    )
    reach = profiles.grid[-1]
    across, down = 2.3 * reach, -1.4
    curves, frames = [], []
    for place, rater in enumerate(shown):
        x, y = place % columns * across, place // columns * down
        lines = profiles.tracelines(rater).to_numpy().T
        curves += [np.column_stack([profiles.grid + x, line + y]) for line in lines]
        frames.append([(x - reach, y + 1), (x - reach, y), (x + reach, y)])
        axes.text(x, y + 1.04, label(rater, 20), ha="center", va="bottom")
    colours = grade_colours(len(profiles.panel.scale))
    axes.add_collection(LineCollection(curves, colors=colours, linewidths=1.1))
    axes.add_collection(LineCollection(frames, colors=INK, linewidths=0.6))
    ticks = [(column * across + at, f"{at}") for column in range(columns) for at in (-2, 0, 2)]
    axes.set_xticks([at for at, _ in ticks], [text.replace("-", "−") for _, text in ticks])
    axes.set_yticks([row * down + at for row in range(rows) for at in (0, 1)], ["0", "1"] * rows)
    axes.set_xlim(-reach - 0.02, (columns - 1) * across + reach)
    axes.set_ylim((rows - 1) * down - 0.01, 1.3)
    axes.spines[:].set_visible(False)
    grade_legend(axes, profiles.panel.scale.labels)
    return figure


@styled
def plot_consistency_curve(profiles: Profiles, rater: object, ax: Axes | None = None) -> Figure:
    curve = profiles.consistency(rater)
    figure, axes = new_axes(ax, COLUMN, xlabel="Severity", ylabel="Chance of the same grade twice")
    axes.fill_between(curve.index, curve["low"], curve["high"], color=BLUE, alpha=0.2, linewidth=0)
    axes.plot(curve["consistency"], color=BLUE)
    axes.text(0.03, 0.04, name_one("Rater", label(str(rater))), transform=axes.transAxes)
    axes.set(xlim=profiles.grid[[0, -1]], ylim=(0, 1.03))
    return figure


@styled
def plot_expected_scores(
    profiles: Profiles, raters: pd.DataFrame, cutpoints: pd.DataFrame, ax: Axes | None = None
) -> Figure:
    """Of the largest group in which raters can be compared."""
    raters = in_order(raters, "harshness").query("group == group.min()")
    expected, scale = profiles.expected_scores()[raters.index], profiles.panel.scale
    figure, axes = new_axes(ax, COLUMN, xlabel="Severity", ylabel="Expected grade")
    curves = [np.column_stack([profiles.grid, line]) for line in expected.to_numpy().T]
    faint = 0.9 if len(curves) <= 30 else 0.3
    axes.add_collection(LineCollection(curves, colors=GREY, linewidths=0.6, alpha=faint))
    mildest, harshest = raters.index[[0, -1]]
    lines = [
        *axes.plot(expected[harshest], color=VERMILION),
        *axes.plot(expected[mildest], color=BLUE, linestyle="--"),
    ]
    names = [f"Harshest: {label(harshest, 10)}", f"Most lenient: {label(mildest, 10)}"]
    legend_beside(axes, "above", lines, names, ncols=2, fontsize=7, columnspacing=1)
    reference_lines(axes, x=cutpoints["cutpoint"])
    step = -(-len(scale) // 11)
    axes.set_yticks(scores(scale)[::step], [label(name, 12) for name in scale.labels[::step]])
    axes.set_xlim(*profiles.grid[[0, -1]])
    return figure


@styled
def plot_difference(
    profiles: Profiles, first: object, second: object, ax: Axes | None = None
) -> Figure:
    bands = profiles.difference(first, second)
    names = f"{label(str(first), 14)} minus {label(str(second), 14)}"
    figure, axes = new_axes(ax, COLUMN, xlabel="Severity", ylabel=f"Expected grade:\n{names}")
    for band, colour in zip(BANDS[::-1], ("#D3E6F1", "#9CC8E1", "#5CA5CE"), strict=True):
        low, high = bands[f"low_{band}"], bands[f"high_{band}"]
        axes.fill_between(bands.index, low, high, color=colour, linewidth=0, label=f"{band}%")
    axes.plot(bands["difference"], color=INK, linewidth=1)
    reference_lines(axes, y=[0])
    axes.set_xlim(*profiles.grid[[0, -1]])
    legend_beside(axes, "above", ncols=3, reverse=True, fontsize=7)
    return figure


def _put_cases_below(axes: Axes, severity: pd.Series, span: float) -> None:
    """A tick for each case under the curves; a few are named, each in the first row with room."""
    crowd = len(severity) > 1000
    faint = np.clip(100 / len(severity), 0.1, 1.0)
    axes.vlines(severity, -0.06, -0.01, INK, linewidth=0.7, alpha=faint, rasterized=crowd)
    ends: list[float] = []
    for name, at in severity.items() if len(severity) <= _MOST_NAMED_CASES else ():
        text = label(str(name), 8)
        half = span * (len(text) + 0.7) / 190
        row = next((row for row, end in enumerate(ends) if end < at - half), len(ends))
        ends[row : row + 1] = [at + half]
        axes.text(at, -0.08 - 0.07 * row, text, ha="center", va="top", size=6.5)
    axes.set_ylim(bottom=-0.09 - 0.07 * len(ends))
