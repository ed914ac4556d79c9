"""Figures of values with their intervals, one to a row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.differences.titles import title
from panelscale.errors import InputError
from panelscale.figures.axes import one_panel
from panelscale.figures.style import BLUE, COLUMN, label, styled

if TYPE_CHECKING:
    from panelscale.differences.contrast import Contrast


class Row(NamedTuple):
    heading: str
    name: str
    value: float
    low: float
    high: float
    bold: bool = False


def forest(rows: Sequence[Row], xlabel: str, ax: Axes | None) -> tuple[Figure, Axes]:
    """Rows with the same heading stand together under it."""
    lines: list[Row | str] = []
    for row, before in zip(rows, [None, *rows], strict=False):
        if row.heading and (before is None or before.heading != row.heading):
            lines.append(row.heading)
        lines.append(row)
    height = 0.7 + 0.19 * len(lines)
    figure, axes = one_panel(ax, COLUMN + 1.2, height, xlabel=xlabel, ylim=(len(lines) - 0.4, -0.6))
    drawn = [(place, row) for place, row in enumerate(lines) if isinstance(row, Row)]
    places = [place for place, _ in drawn]
    axes.hlines(places, [row.low for row in rows], [row.high for row in rows], color=BLUE)
    for bold, marker in ((False, "o"), (True, "D")):
        if own := [(row.value, place) for place, row in drawn if row.bold == bold]:
            axes.plot(*zip(*own, strict=True), marker, color=BLUE, ms=4 + bold)
    names = [label(line.name if isinstance(line, Row) else line, 34) for line in lines]
    axes.set_yticks(range(len(lines)), names)
    for tick, line in zip(axes.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("normal" if isinstance(line, Row) else "bold")
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=6)
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
    return figure, axes


@styled
def plot_levels(contrasts: Sequence["Contrast"], ax: Axes | None = None) -> Figure:
    measured = [own for own in contrasts if own.main]
    if not measured:
        raise InputError("No agreement could be measured, so there is nothing to draw.")
    names = dict.fromkeys(title(own.main[0]) for own in measured)
    rows = [
        Row(
            own.compared[0].upper()
            + own.compared[1:]
            + f": {title(row.measure)}" * (len(names) > 1),
            row.level,
            row.value,
            row.low,
            row.high,
        )
        for own in measured
        for row in own.levels[own.levels["measure"] == own.main[0]].itertuples()
    ]
    figure, axes = forest(rows, "Agreement" if len(names) > 1 else next(iter(names)), ax)
    axes.set_xlim(min(0, axes.get_xlim()[0]), 1)
    return figure
