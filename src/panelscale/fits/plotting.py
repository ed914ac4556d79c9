"""The one bridge from results up to the figures that draw them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw(figure: str, *arguments: object) -> "Figure":
    """Call a function of `panelscale.figures`, named as "grades.plot_table".

    Its last argument is `ax`: the caller's Axes, or None for a new figure.
    matplotlib takes long to load, so it waits until a figure is asked for.
    """
    module, _, function = figure.rpartition(".")
    return getattr(import_module(f"panelscale.figures.{module}"), function)(*arguments)
