"""Figures of categories."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from panelscale.figures.axes import one_panel
from panelscale.figures.style import BLUE, COLUMN, INK, label, styled

if TYPE_CHECKING:
    from panelscale.categories.fit import CategoriesFit

_MOST_NUMBERED, _MOST_RATERS = 12, 30


@styled
def plot_confusion(fit: "CategoriesFit", ax: Axes | None = None) -> Figure:
    size = len(fit.prevalence)
    chances = 100 * fit.confusion["chance"].to_numpy().reshape(size, size)
    names = [label(name, 18) for name in fit.prevalence.index]
    side = float(np.clip(1.2 + 0.3 * size, 2.6, 5.4)) + 0.05 * max(map(len, names))
    titles = {"xlabel": "A rater's answer", "ylabel": "The case's category (cases)"}
    figure, axes = one_panel(ax, side + 1.1, side, frame_on=False, **titles)
    # On a root scale, the small chances of each error can be seen beside the diagonal.
    cells = axes.pcolormesh(
        chances, cmap="Blues", norm=PowerNorm(0.6, 0, 100), rasterized=size > 12
    )
    middles, font = np.arange(size) + 0.5, min(8, 200 / size)
    counted = [
        f"{name} ({cases})" for name, cases in zip(names, fit.prevalence["cases"], strict=True)
    ]
    upright = max(map(len, names)) * size > 36
    axes.set_xticks(middles, names, rotation=90 * upright, size=font)
    axes.set_yticks(middles, counted, size=font)
    axes.set_ylim(size, 0)
    axes.tick_params(length=0)
    for row, column in np.argwhere(chances >= 0.5) if size <= _MOST_NUMBERED else ():
        chance = chances[row, column]
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": 7, "in_layout": False}
        colour = "white" if chance > 45 else INK
        axes.text(column + 0.5, row + 0.5, f"{chance:.0f}", c=colour, **look)
    bar = axes.figure.colorbar(cells, ax=axes, label="Chance of the answer (%)", shrink=0.7)
    bar.outline.set_visible(False)
    return figure


@styled
def plot_raters(fit: "CategoriesFit", ax: Axes | None = None) -> Figure:
    """Of a crowd, only the busiest."""
    raters = fit.raters.nlargest(_MOST_RATERS, "n").sort_values("accuracy")
    value, low, high = 100 * raters.filter(regex="^accuracy").to_numpy().T
    title = "Answers that name the case's category (%)"
    figure, axes = one_panel(ax, COLUMN + 0.7, 0.9 + 0.2 * len(raters), xlabel=title, xlim=(0, 100))
    axes.hlines(range(len(raters)), low, high, color=BLUE)
    axes.plot(value, range(len(raters)), "o", color=BLUE, ms=4)
    axes.set_yticks(range(len(raters)), [label(name, 20) for name in raters.index])
    axes.set_ylim(-0.6, len(raters) - 0.4)
    if len(raters) < len(fit.raters):
        axes.set_title(f"The {len(raters)} busiest of {len(fit.raters):,} raters")
    return figure
