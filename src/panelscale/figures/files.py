"""A figure as the bytes of its SVG and PNG files."""

import io
import warnings
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

from panelscale.figures.style import STYLE, VERMILION

DOTS_PER_INCH = 300
_STAMP_INCHES = 0.16

# Text stays text, which a journal can edit, and the same figure gives the same bytes.
_SAVING: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "panelscale",
    "savefig.bbox": None,
    # Any layout engine, even an idle one, makes savefig draw everything twice.
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class FigureFiles(NamedTuple):
    svg: bytes
    png: bytes


def render_figure(figure: Figure, stamp: str = "") -> FigureFiles:
    """Lay `figure` out once and draw it in both formats, with `stamp` in its top corner."""
    canvas = FigureCanvasAgg(figure)
    figure.set_dpi(DOTS_PER_INCH)
    with mpl.rc_context(STYLE | _SAVING), warnings.catch_warnings():
        # The SVG, which the report shows, takes such letters from the reader's own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        if stamp:
            _add_stamp(figure, stamp)
        canvas.draw()
        png = _encode_png(canvas)
        figure.set_layout_engine(None)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", dpi=DOTS_PER_INCH, metadata=_NO_METADATA)
    return FigureFiles(svg.getvalue(), png)


def _add_stamp(figure: Figure, stamp: str) -> None:
    figure.text(0.995, 0.995, stamp, ha="right", va="top", size=7, weight="bold", color=VERMILION)
    engine = figure.get_layout_engine()
    if isinstance(engine, ConstrainedLayoutEngine):
        engine.set(rect=(0, 0, 1, 1 - _STAMP_INCHES / figure.get_figheight()))


def _encode_png(canvas: FigureCanvasAgg) -> bytes:
    picture = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    png = io.BytesIO()
    picture.convert("RGB").save(png, "png", compress_level=3, dpi=(DOTS_PER_INCH, DOTS_PER_INCH))
    return png.getvalue()
