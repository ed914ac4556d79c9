"""New cases among those of a saved scale."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.figures.style import BLUE, GREY, INK, PAGE, VERMILION, label, new_figure, styled
from panelscale.reference.result import ANOTHER_OPINION

if TYPE_CHECKING:
    from panelscale.reference.result import Placements

_MOST_NAMED, _MOST_GRADES = 30, 12


@styled
def plot_placements(placements: "Placements") -> Figure:
    table = placements.severity.sort_values("severity")
    named = len(table) <= _MOST_NAMED
    height = 0.4 + 0.17 * min(len(table), _MOST_NAMED)
    figure = new_figure(PAGE, 1.8 + height + 0.3 * (len(placements.boundaries) > 0))
    above, below = figure.subplots(2, sharex=True, height_ratios=[1.1, height])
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
            part, look = table[chosen], {"color": colour, "rasterized": len(table) > 1000}
            below.hlines(rows[chosen], part["low"], part["high"], lw=1.3 if named else 0.3, **look)
            size = 4 if named else 1.5
            below.plot(part["severity"], rows[chosen], marker, ms=size, label=name, **look)
    below.set_ylim(-0.8, len(table) - 0.2)
    below.set_yticks(rows if named else [], [label(case) for case in table.index] if named else [])
    unit = "logits" if placements.kind == "comparisons" else "standard deviations"
    below.set_xlabel(f"Severity ({unit}), with 95% interval")
    _mark_grades(above, below, placements)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _mark_grades(above: Axes, below: Axes, placements: "Placements") -> None:
    low, high = below.set_xlim(below.get_xlim())
    starts = placements.boundaries[placements.boundaries.between(low, high)]
    if starts.empty or len(starts) > _MOST_GRADES:
        return
    for grade, start in starts.items():
        decides = grade == placements.decision_at
        for axes in (above, below):
            axes.axvline(start, color=INK, lw=0.9 if decides else 0.6, ls="-" if decides else ":")
    top = above.secondary_xaxis("top")
    top.set_xticks(starts, [label(grade, 10) for grade in starts.index])
    top.set_xlabel("Where each grade begins")
