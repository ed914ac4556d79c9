"""New cases among those of a saved scale."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.figures.axes import legend_beside, several_panels
from panelscale.figures.style import BLUE, GREY, INK, PAGE, VERMILION, label, styled
from panelscale.reference.result import ANOTHER_OPINION

if TYPE_CHECKING:
    from panelscale.reference.result import Placements

_MOST_NAMED = 30


@styled
def plot_placements(placements: "Placements", ax: Axes | None = None) -> Figure:
    table = placements.severity.sort_values("severity")
    named = len(table) <= _MOST_NAMED
    height = 0.4 + 0.17 * min(len(table), _MOST_NAMED)
    graded = named and placements.scale is not None
    shape, cells = ((2, 2), [0, 2, 3]) if graded else ((2, 1), [0, 1])
    ratios = {"height_ratios": [1.1, height], "width_ratios": [2, 1][: shape[1]]}
    figure, (above, below, *beside) = several_panels(ax, PAGE, 1.8 + height, shape, cells, **ratios)
    above.sharex(below)
    above.tick_params(labelbottom=False)
    known = placements.population.severity
    above.hist(known, bins=int(np.clip(np.sqrt(len(known)), 8, 40)), color=GREY, rwidth=0.92)
    above.set_ylabel("Reference cases")
    above.locator_params(axis="y", nbins=3, integer=True)

    rows = np.arange(len(table))
    doubtful = table.index.isin(placements.flagged(ANOTHER_OPINION))
    for chosen, colour, marker, name in (
        (~doubtful, BLUE, "o", "Placed"),
        (doubtful, VERMILION, "D", "Another opinion needed"),
    ):
        if chosen.any():
            part = table[chosen]
            look: dict[str, Any] = {"color": colour, "rasterized": len(table) > 1000}
            below.hlines(rows[chosen], part["low"], part["high"], lw=1.3 if named else 0.3, **look)
            size = 4 if named else 1.5
            below.plot(part["severity"], rows[chosen], marker, ms=size, label=name, **look)
    below.set_ylim(-0.8, len(table) - 0.2)
    below.set_yticks(rows if named else [], [label(case) for case in table.index] if named else [])
    unit = "logits" if placements.kind == "comparisons" else "standard deviations"
    below.set_xlabel(f"Severity ({unit}), with 95% interval")
    if graded:
        _draw_chances(beside[0], placements.chances.loc[table.index], placements.decision_at)
    legend_beside(below, "above", ncols=2)
    return figure


def _draw_chances(axes: Axes, chances: pd.DataFrame, decision_at: str | None) -> None:
    """A grade follows from the whole interval, so no band of the severity axis can stand for it."""
    rows, starts = np.arange(len(chances)), chances.cumsum(axis=1) - chances
    shades = colormaps["Blues"](np.linspace(0.1, 0.6, chances.shape[1]))
    for (grade, chance), shade in zip(chances.items(), shades, strict=True):
        bars = axes.barh(rows, chance, 0.8, starts[grade], color=shade, ec="white", lw=0.5)
        shown = (chance > 0.15) | (chance == chances.max(axis=1))
        axes.bar_label(bars, np.where(shown, label(grade, 6), ""), label_type="center", size=6)
    if decision_at is not None:
        axes.vlines(starts[decision_at], rows - 0.5, rows + 0.5, INK, lw=1.2)
    axes.set(xlim=(0, 1), ylim=(-0.8, len(rows) - 0.2), yticks=[], xlabel="Chance of each grade")
    axes.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])
    axes.spines["left"].set_visible(False)
