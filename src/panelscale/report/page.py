"""Chapters as one self-contained HTML page."""

import gc
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import count, repeat

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from panelscale import __version__
from panelscale.figures.files import FigureFiles, render_figure
from panelscale.figures.style import COLUMN
from panelscale.progress import track
from panelscale.report.blocks import Chapter, Plot, Table, Text
from panelscale.report.cells import split_table


def render_figures(chapters: Sequence[Chapter], stamps: Iterable[str]) -> dict[str, FigureFiles]:
    """Every figure of `chapters` by its name, bearing its chapter's stamp."""
    plots = [
        (plot, stamp)
        for chapter, stamp in zip(chapters, stamps, strict=False)
        for plot in chapter.plots
    ]
    figures = {}
    with track("Drawing figures", len(plots)) as advance:
        for plot, stamp in plots:
            figures[plot.name] = render_figure(plot.draw(), stamp)
            gc.collect(1)  # a figure refers to itself, and would keep its megabytes of pixels
            advance(1)
    return figures


def render_page(
    title: str,
    chapters: Sequence[Chapter],
    notes: Sequence[str] = (),
    *,
    subtitle: str = "",
    notices: Sequence[Text] = (),
    protocol: Sequence[str] = (),
    figures: Mapping[str, FigureFiles] | None = None,
) -> str:
    """The whole page.

    `notices` stand above everything, `notes` say how the input was read, and `protocol` opens
    the methods. Figures are drawn here unless they are given.
    """
    return _template().render(
        title=title,
        subtitle=subtitle,
        chapters=chapters,
        notes=notes,
        notices=notices,
        methods=_distinct([" ".join(protocol), *(chapter.methods for chapter in chapters)]),
        citations=sorted(_distinct(c for chapter in chapters for c in chapter.citations)),
        figures=render_figures(chapters, repeat("")) if figures is None else figures,
        next_figure=count(1).__next__,
        next_table=count(1).__next__,
    )


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def _data_address(files: FigureFiles) -> str:
    """The SVG, unless a crowded figure makes it much the larger of the two."""
    kind, content = (
        ("png", files.png) if len(files.svg) > 2 * len(files.png) else ("svg+xml", files.svg)
    )
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("panelscale.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests |= {
        "plot": lambda block: isinstance(block, Plot),
        "table": lambda block: isinstance(block, Table),
    }
    environment.filters |= {"data_address": _data_address, "split_table": split_table}
    return environment.get_template("page.html", globals={"version": __version__, "narrow": COLUMN})
