"""Chapters as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from panelscale import __version__
from panelscale.figures.files import FigureFiles
from panelscale.figures.style import COLUMN
from panelscale.report.blocks import Chapter, Plot, Table, Text
from panelscale.report.cells import split_table
from panelscale.report.outline import exhibits, methods, references


def render_page(
    title: str,
    chapters: Sequence[Chapter],
    notes: Sequence[str] = (),
    *,
    subtitle: str = "",
    notices: Sequence[Text] = (),
    protocol: Sequence[str] = (),
) -> str:
    """The whole page, from chapters that have been arranged.

    `notices` stand above everything, `notes` say how the input was read, and `protocol` opens
    the methods.
    """
    return _template().render(
        title=title,
        subtitle=subtitle,
        chapters=chapters,
        exhibits=exhibits(chapters),
        notes=notes,
        notices=notices,
        methods=list(filter(None, [" ".join(protocol), *methods(chapters)])),
        citations=references(chapters),
    )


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
