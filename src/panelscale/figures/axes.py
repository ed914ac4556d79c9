"""Where a figure is drawn: in the caller's `ax`, or else in a figure of its own.

A figure keeps to its Axes, legends included, since the caller's figure may hold other things.
"""

from collections.abc import Sequence
from typing import Any, Literal, cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelscale.errors import InputError
from panelscale.figures.style import new_figure

_BESIDE: dict[str, Any] = {
    "above": ("lower center", (0.5, 1)),
    "right": ("center left", (1, 0.5)),
}


def one_panel(ax: Axes | None, width: float, height: float, **settings: Any) -> tuple[Figure, Axes]:
    """The size, in inches, is that of a new figure. `settings` are those of `Axes.set`."""
    if ax is None:
        ax = new_figure(width, height).add_subplot()
    elif not isinstance(ax, Axes):
        raise InputError("ax takes one matplotlib Axes. A figure of several panels divides it.")
    ax.set(**settings)
    return cast(Figure, ax.get_figure(root=True)), ax


def several_panels(
    ax: Axes | None,
    width: float,
    height: float,
    shape: tuple[int, int],
    cells: Sequence[int | slice] = (),
    **ratios: Any,
) -> tuple[Figure, list[Axes]]:
    """Divide the place of `ax`, which becomes the first panel, into a grid of this `shape`.

    The panels fill the grid, or only its `cells`, which are counted along the rows.
    """
    figure, first = one_panel(ax, width, height)
    if shape == (1, 1):
        return figure, [first]
    if (place := first.get_subplotspec()) is None:
        raise InputError("This figure has several panels, so ax must come from subplots().")
    grid = place.subgridspec(*shape, **ratios)
    places = [grid[cell] for cell in cells or range(shape[0] * shape[1])]
    first.set_subplotspec(places[0])
    return figure, [first, *map(first.figure.add_subplot, places[1:])]


def legend_beside(axes: Axes, side: Literal["above", "right"], *entries: Any, **look: Any) -> None:
    """`entries` and `look` are those of `Axes.legend`."""
    corner, anchor = _BESIDE[side]
    axes.legend(*entries, loc=corner, bbox_to_anchor=anchor, frameon=False, **look)
