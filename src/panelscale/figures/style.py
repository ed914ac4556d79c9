"""The look that all figures share."""

import io
import re
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from panelscale.data import Floats

Arguments = ParamSpec("Arguments")

# A journal's column and page widths, in inches.
COLUMN, PAGE = 3.5, 7.0

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, GREY, INK = "#CC79A7", "#56B4E9", "#999999", "#222222"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK)

# Names in scripts that matplotlib's own font lacks use whichever of these is installed.
_OTHER_SCRIPTS = {
    "Arial Unicode MS",
    "Malgun Gothic",
    "Microsoft YaHei",
    "Nirmala UI",
    "Noto Sans CJK JP",
    "Yu Gothic",
}

STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", *sorted(_OTHER_SCRIPTS & {*get_font_names()})],
    "font.size": 8,
    "text.usetex": False,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "figure.constrained_layout.use": True,
}


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw in our style, unless in the user's own Axes. Their settings stay as they were."""

    @wraps(draw)
    def draw_in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        theirs = any(isinstance(given, Axes) for given in (*args, *kwargs.values()))
        with mpl.rc_context({} if theirs else STYLE):
            return draw(*args, **kwargs)

    return draw_in_style


class _NotebookFigure(Figure):
    """Shows itself in a notebook, which a plain figure does only after pyplot has been used."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=120)
        return picture.getvalue()


def new_figure(width: float = PAGE, height: float = 3.0) -> Figure:
    return _NotebookFigure(figsize=(width, height))


def label(name: str, longest: int = 28) -> str:
    """A user's name for an axis or a legend: never read as maths, and cut if very long."""
    # The cut is in the middle, as names such as "Orthopaedic surgeon 12" differ at the end.
    end = longest // 3
    cut = name if len(name) <= longest else f"{name[: longest - end - 1]}…{name[len(name) - end :]}"
    # A control character would make the SVG unreadable.
    shown = re.sub(r"[\x00-\x1f]", " ", cut)
    return shown.replace("$", r"\$")


def grade_colours(count: int) -> Floats:
    """Colours that run from dark to light with the grades, so that they survive grey print."""
    return mpl.colormaps["viridis"](np.linspace(0.0, 0.88, count))
