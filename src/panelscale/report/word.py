"""A Word document, written from top to bottom."""

import io
import re
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Emu, Mm, Pt
from docx.text.paragraph import Paragraph

from panelscale.report.blocks import Plot, Table
from panelscale.report.cells import Grid, narrowest, split_table

_A4, _MARGIN, _FONT = (Mm(210), Mm(297)), Mm(25), "Times New Roman"
_WIDTH, _TALLEST = _A4[0] - 2 * _MARGIN, Mm(200)
_LETTER, _CELL_MARGINS = Pt(4.7), Pt(11)
# XML cannot hold these, or Word would take them for layout.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# By style: its size, whether it is bold, and the space before and after it, in points.
_STYLES = {
    "Normal": (11, False, 0, 8),
    "Title": (16, True, 0, 10),
    "Heading 1": (13, True, 14, 5),
    "Heading 2": (11, True, 8, 3),
    "Caption": (10, False, 8, 6),
    "Header": (9, True, 0, 0),
    "Table Text": (9, False, 1.5, 1.5),
    "Table Note": (9, False, 2, 0),
    "Bibliography": (10, False, 0, 3),
}
_MOST_ROWS_UNBROKEN = 25
_WORD = "http://schemas.microsoft.com/office/word"
_NO_DATE = datetime(2000, 1, 1)


class Blank(str):
    """What only the authors know. It is shown highlighted, in square brackets."""


class Bold(str):
    pass


class Document:
    def __init__(self, title: str, header: str) -> None:
        """`header` stands on every page."""
        self._docx = docx.Document()
        properties = self._docx.core_properties
        properties.title, properties.author, properties.comments = _clean(title)[:255], "", ""
        self._set_styles()
        # Without this, Word opens the document as if it were of an old version.
        compatibility = self._docx.settings.element.find(qn("w:compat"))
        compatibility.clear()
        _add(compatibility, "w:compatSetting", name="compatibilityMode", uri=_WORD, val="15")
        # Looking a style up by name for each paragraph would take most of the time.
        self._style_ids = {name: self._docx.styles[name].style_id for name in _STYLES}
        page = self._docx.sections[0]
        page.page_width, page.page_height = _A4
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
        page.header.paragraphs[0].text = _clean(header)
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        _add(footer._p, "w:fldSimple", instr="PAGE")

    def heading(self, text: str, level: int = 1, new_page: bool = False) -> None:
        paragraph = self.paragraph(text, style=f"Heading {level}")
        paragraph.paragraph_format.page_break_before = new_page

    def paragraph(self, *pieces: str, style: str = "Normal") -> Paragraph:
        paragraph = self._docx.add_paragraph()
        paragraph._p.style = self._style_ids[style]
        _write(paragraph, *pieces)
        return paragraph

    def figure(self, plot: Plot) -> None:
        files, holder = plot.files, self.paragraph()
        holder.alignment, holder.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        picture = holder.add_run().add_picture(io.BytesIO(files.png))
        shrink = min(1, _WIDTH / picture.width, _TALLEST / picture.height)
        picture.width, picture.height = (
            Emu(int(shrink * s)) for s in (picture.width, picture.height)
        )
        picture._inline.docPr.set("descr", _clean(plot.caption))
        self.paragraph(Bold(f"{plot.label}."), plot.caption, style="Caption")

    def table(self, table: Table) -> None:
        caption = self.paragraph(Bold(f"{table.label}."), table.full_caption, style="Caption")
        caption.paragraph_format.keep_with_next = True
        for grid in split_table(table):
            self.grid(grid)
            self.paragraph(*table.notes, style="Table Note")

    def grid(self, grid: Grid) -> None:
        """Ruled as journals rule tables: above, below, and under the headings."""
        rows = [grid.header, *grid.rows]
        table = self._docx.add_table(len(rows), len(grid.header))
        table.autofit = False
        borders = OxmlElement("w:tblBorders")
        table._tbl.tblPr.find(qn("w:tblLayout")).addprevious(borders)
        for side in ("w:top", "w:bottom"):
            _add(borders, side, val="single", sz="8")
        widths = _widths(grid)
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        for place, (row, cells) in enumerate(zip(table.rows, rows, strict=True)):
            _add(row._tr.get_or_add_trPr(), "w:cantSplit")
            if place == 0:
                _add(row._tr.get_or_add_trPr(), "w:tblHeader")
            for box, cell, width in zip(row.cells, cells, widths, strict=True):
                box.width, paragraph = width, box.paragraphs[0]
                paragraph._p.style = self._style_ids["Table Text"]
                if len(rows) <= _MOST_ROWS_UNBROKEN:
                    paragraph.paragraph_format.keep_with_next = True
                if cell.number:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                _write(paragraph, Bold(cell.text) if place == 0 or cell.marked else cell.text)
                if place == 0:
                    _add(_add(box._tc.tcPr, "w:tcBorders"), "w:bottom", val="single", sz="4")
                    _add(box._tc.tcPr, "w:vAlign", val="bottom")

    def to_bytes(self) -> bytes:
        """Without the time of writing, so that the same results give the same bytes."""
        self._docx.core_properties.created = self._docx.core_properties.modified = _NO_DATE
        dated, undated = io.BytesIO(), io.BytesIO()
        self._docx.save(dated)
        with ZipFile(dated) as source, ZipFile(undated, "w") as target:
            for name in source.namelist():
                packing = ZIP_STORED if name.endswith(".png") else ZIP_DEFLATED
                target.writestr(ZipInfo(name), source.read(name), packing)
        return undated.getvalue()

    def _set_styles(self) -> None:
        styles = self._docx.styles
        for name, (size, bold, before, after) in _STYLES.items():
            if name not in styles:
                styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, True).base_style = styles["Normal"]
            style = styles[name]
            # The template's own fonts, colours and rules would win over ours.
            for inherited in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
                inherited.getparent().remove(inherited)
            style.font.name, style.font.size, style.font.bold = _FONT, Pt(size), bold
            spacing = style.paragraph_format
            spacing.space_before, spacing.space_after = Pt(before), Pt(after)
            spacing.line_spacing = 1.25 if name == "Normal" else 1
        _add(styles["Normal"].element.rPr, "w:lang", val="en-GB")


def _clean(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def _write(paragraph: Paragraph, *pieces: str) -> None:
    for place, piece in enumerate(filter(None, pieces)):
        if place:
            paragraph.add_run(" ")
        run = paragraph.add_run(_clean(f"[{piece}]" if isinstance(piece, Blank) else piece))
        if isinstance(piece, Blank):
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW
        elif isinstance(piece, Bold):
            run.bold = True


def _add(parent: BaseOxmlElement, tag: str, **attributes: str) -> BaseOxmlElement:
    child = OxmlElement(tag, {qn(f"w:{name}"): value for name, value in attributes.items()})
    parent.append(child)
    return child


def _widths(grid: Grid) -> list[Emu]:
    """No word or figure is broken if that can be helped, and long texts share what is left."""
    columns = list(zip(grid.header, *grid.rows, strict=True))
    least = _CELL_MARGINS + _LETTER * np.array([narrowest(head, cells) for head, *cells in columns])
    wanted = _CELL_MARGINS + _LETTER * np.array([max(len(c.text) for c in cs) for cs in columns])
    spare = np.sqrt(wanted - least + 1)
    widths = (
        wanted if wanted.sum() <= _WIDTH else least + spare / spare.sum() * (_WIDTH - least.sum())
    )
    widths = widths if least.sum() <= _WIDTH else least
    return [Emu(int(width)) for width in widths * _WIDTH / widths.sum()]
