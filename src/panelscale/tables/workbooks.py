"""Excel and OpenDocument workbooks."""

import io
import struct
import zipfile
import zlib
from collections.abc import Sequence
from xml.parsers.expat import ExpatError

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetVisibleEnum,
)

from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables import limits
from panelscale.tables.cells import Cells
from panelscale.tables.unpacking import check_binary_workbook, check_unpacking

_DAMAGE = (
    CalamineError,
    ExpatError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    struct.error,
)
_UNSUPPORTED = (RuntimeError, ValueError)  # zipfile's words for encryption and odd headers


def read_workbook(name: str, content: bytes, wanted: Sequence[str]) -> dict[str, list[Cells]]:
    """The columns of each sheet in `wanted`, or else of each visible sheet."""
    try:
        merges = True
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                check_unpacking(name, archive)
                merges = "content.xml" not in archive.namelist()  # not offered for OpenDocument
        else:
            check_binary_workbook(name, content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            sheets: dict[str, list[Cells]] = {}
            for title in _choose_sheets(name, workbook, wanted):
                sheet = workbook.get_sheet_by_name(title, load_merged_cells=merges)
                sheets[title] = _columns(name, sheet, merges)
                limits.check_sheets(name, sum(len(c) for grid in sheets.values() for c in grid))
            return sheets
    except InputError:
        raise
    except (*_DAMAGE, *_UNSUPPORTED) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). If it has a password, remove it; "
            "otherwise save it again, as xlsx or CSV."
        ) from error


def _choose_sheets(name: str, workbook: CalamineWorkbook, wanted: Sequence[str]) -> list[str]:
    sheets = workbook.sheets_metadata
    if not wanted:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    known = {fold(sheet.name): sheet.name for sheet in sheets}
    if unknown := [sheet for sheet in wanted if fold(sheet) not in known]:
        raise InputError(
            f"{name} has no sheet '{unknown[0]}'. Give --sheet one of {list_some(known.values())}."
        )
    return [known[fold(sheet)] for sheet in wanted]


def _columns(name: str, sheet: CalamineSheet, merges: bool) -> list[Cells]:
    if sheet.end is None:
        return []
    limits.check_shape(name, sheet.end[0] + 1, sheet.end[1] + 1, limits.WORKBOOK_CELLS)
    # Errors are kept, so that a broken formula is not taken for an empty cell.
    cells = np.array(sheet.to_python(skip_empty_area=False, preserve_errors=True), object)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        if left == right < cells.shape[1] and top < len(cells):  # one name beside several rows
            cells[top : bottom + 1, left] = cells[top, left]
    return list(cells.T)
