"""Figures of agreement."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.figures.axes import one_panel
from panelscale.figures.style import COLUMN, INK, label, styled

if TYPE_CHECKING:
    from panelscale.agreement import Agreement

_MOST_SHOWN, _MOST_NUMBERED = 30, 12


@styled
def plot_pairs(results: "Agreement", ax: Axes | None = None) -> Figure:
    """Kappa for each pair of raters; of a crowd, only the busiest."""
    pairs, name = results.ranked_pairs, results.pair_kappa
    workload = pd.Series(np.bincount(results.grades.rater)).loc[lambda n: n > 0]
    raters = pd.Index(results.grades.raters)[workload.nlargest(_MOST_SHOWN).index.sort_values()]
    table = pairs.pivot(index="other", columns="rater", values=name)
    table = table.reindex(index=raters[1:], columns=raters[:-1]).to_numpy(float)

    side = np.clip(1.2 + 0.28 * len(raters), COLUMN - 0.7, 4.8)
    figure, axes = one_panel(ax, side + 0.7, side)
    cells = axes.pcolormesh(
        np.ma.masked_invalid(table),
        cmap="viridis_r",
        vmin=0,
        vmax=1,
        rasterized=len(raters) > _MOST_NUMBERED,
    )
    middles, names = np.arange(len(table)) + 0.5, [label(rater, 16) for rater in raters]
    size = 8 if len(raters) <= 20 else 6
    upright = max(map(len, names)) > (3 if len(raters) <= _MOST_NUMBERED else 1)
    axes.set_xticks(middles, names[:-1], rotation=90 * upright, size=size)
    axes.set_yticks(middles, names[1:], size=size)
    axes.set(ylim=(len(table), 0), frame_on=False)
    axes.tick_params(length=0)
    if len(raters) < len(workload):
        axes.set_title(f"The {len(raters)} busiest of {len(workload):,} raters")
    if len(raters) <= _MOST_NUMBERED:
        for row, column in np.argwhere(np.isfinite(table)):
            value = table[row, column]
            colour = "white" if value > 0.45 else INK
            text = f"{value:z.2f}".replace("-", "−")
            axes.text(
                column + 0.5,
                row + 0.5,
                text,
                ha="center",
                va="center",
                size=6.5,
                c=colour,
                in_layout=False,
            )
    title = "Cohen's kappa" if name == "cohen_kappa" else "Weighted kappa (quadratic)"
    bar = axes.figure.colorbar(cells, ax=axes, label=title, shrink=0.6, extend="min")
    bar.outline.set_visible(False)
    return figure
