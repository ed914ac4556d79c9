"""Excel and OpenDocument workbooks."""

import io
import struct
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from xml.parsers.expat import ExpatError

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from panelscale.data.spelling import fold
from panelscale.data.wording import name_rows
from panelscale.errors import InputError, list_some
from panelscale.tables import limits
from panelscale.tables.cells.sheet import Sheet, letter, spelled, typed
from panelscale.tables.cells.texts import Texts, distinct
from panelscale.tables.cells.unpacking import Look, inspect_archive, inspect_binary

_DAMAGE = (CalamineError, ExpatError, zipfile.BadZipFile, zlib.error, EOFError, struct.error)
# The words of zipfile and ElementTree for encryption, odd headers and missing or broken parts.
_UNSUPPORTED = (OSError, RuntimeError, ValueError, KeyError, SyntaxError)


def open_workbook(path: Path, name: str, content: bytes, titles: Sequence[str]) -> list[Sheet]:
    grids: dict[str, tuple[list[Texts], Look]] = {}
    try:
        looks = (inspect_archive if content.startswith(b"PK") else inspect_binary)(name, content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            for about, look in zip(workbook.sheets_metadata, looks, strict=False):
                if about.visible == SheetVisibleEnum.Visible or fold(about.name) in titles:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=look.merges)
                    grids[about.name] = _columns(name, sheet, look), look
                    limits.check_sheets(name, sum(len(c) for g, _ in grids.values() for c in g))
    except InputError:
        raise
    except (*_DAMAGE, *_UNSUPPORTED) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). If it has a password, remove it; "
            "otherwise save it again, as xlsx or CSV."
        ) from error
    filled = {title: grid for title, grid in grids.items() if grid[0]}
    if not filled:
        raise InputError(f"{name} is empty.")
    names = {title: f"{name}, sheet '{title}'" if len(filled) > 1 else name for title in filled}
    return [
        Sheet(name, names[title], columns, path, title, notes=_hidden(columns, look))
        for title, (columns, look) in filled.items()
    ]


def _columns(name: str, sheet: CalamineSheet, look: Look) -> list[Texts]:
    if sheet.end is None:
        return []
    limits.check_shape(name, sheet.end[0] + 1, sheet.end[1] + 1, limits.WORKBOOK_CELLS)
    # Errors are kept, so that a broken formula is not taken for an empty cell.
    cells = np.array(sheet.to_python(skip_empty_area=False, preserve_errors=True), object)
    if look.shown:  # formulas without a value may lie beyond the last value
        size = np.maximum(np.max(list(look.shown), 0) + 1, cells.shape)
        limits.check_shape(name, size[0], size[1], limits.WORKBOOK_CELLS)
        cells = np.pad(cells, [(0, more) for more in size - cells.shape], constant_values="")
    for cell, text in look.shown.items():
        cells[cell] = text
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if look.merges else ():
        if left == right < cells.shape[1] and top < len(cells):  # one name beside several rows
            cells[top : bottom + 1, left] = cells[top, left]
    return [typed(*spelled(column)) for column in cells.T]


def _hidden(columns: list[Texts], look: Look) -> tuple[str, ...]:
    rows = [row for row in sorted(look.rows) if row <= len(columns[0])]
    places = [p for p in sorted(look.columns) if p < len(columns) and any(distinct(columns[p]))]
    names = list_some(f"{letter(p)} ('{next(filter(None, columns[p]))}')" for p in places)
    hidden = [name_rows(rows)] * bool(rows) + [f"column {names}"] * bool(places)
    return (f"hidden, but read like the rest: {'; '.join(hidden)}.",) if hidden else ()
