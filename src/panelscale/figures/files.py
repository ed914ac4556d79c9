"""A figure as the bytes of its SVG and PNG files."""

import io
import struct
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import imagecodecs
import matplotlib as mpl
import numpy as np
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
# The reader may lack our font. matplotlib would look up each substitute for every label.
_FONT, _FONTS = b"'DejaVu Sans'", b"'DejaVu Sans', 'Arial', sans-serif"
_PNG_HEADER = 33
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class FigureFiles(NamedTuple):
    svg: bytes
    png: bytes
    inches_wide: float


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
        figure.set_layout_engine(None)
        with ThreadPoolExecutor(1) as other_core:
            png, svg = (
                other_core.submit(_encode_png, np.asarray(canvas.buffer_rgba())),
                io.BytesIO(),
            )
            figure.savefig(svg, format="svg", dpi=DOTS_PER_INCH, metadata=_NO_METADATA)
    return FigureFiles(svg.getvalue().replace(_FONT, _FONTS), png.result(), figure.get_figwidth())


def _add_stamp(figure: Figure, stamp: str) -> None:
    figure.text(0.995, 0.995, stamp, ha="right", va="top", size=7, weight="bold", color=VERMILION)
    engine = figure.get_layout_engine()
    if isinstance(engine, ConstrainedLayoutEngine):
        engine.set(rect=(0, 0, 1, 1 - _STAMP_INCHES / figure.get_figheight()))


def _encode_png(pixels: np.ndarray) -> bytes:
    """Unfiltered, which for flat colours is as small and takes a third of Pillow's time."""
    opaque = np.asarray(Image.fromarray(pixels).convert("RGB"))
    png = bytes(imagecodecs.png_encode(opaque, level=3, filter=imagecodecs.PNG.FILTER.NONE))
    dots_per_metre = round(DOTS_PER_INCH / 0.0254)
    chunk = struct.pack(">4sIIB", b"pHYs", dots_per_metre, dots_per_metre, 1)
    resolution = struct.pack(">I13sI", 9, chunk, zlib.crc32(chunk))
    return png[:_PNG_HEADER] + resolution + png[_PNG_HEADER:]
