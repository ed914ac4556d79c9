"""All tables as one Excel workbook."""

import io
from collections.abc import Mapping
from datetime import datetime
from math import isfinite

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

_SHEET_ROWS = 1_048_575


def format_workbook(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """A sheet for each table, continued on another if it is too long for Excel."""
    content = io.BytesIO()
    with Workbook(content, {"constant_memory": True}) as book:
        # A fixed date, so that the same results give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        bold, decimals = book.add_format({"bold": True}), book.add_format({"num_format": "0.000"})
        for name, table in tables.items():
            for page, start in enumerate(range(0, len(table), _SHEET_ROWS), 1):
                sheet = book.add_worksheet(name if page == 1 else f"{name} {page}")
                _fill(sheet, table.iloc[start : start + _SHEET_ROWS], bold, decimals)
    return content.getvalue()


def _fill(sheet: Worksheet, table: pd.DataFrame, bold: Format, decimals: Format) -> None:
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, bold)
    for column, (name, values) in enumerate(table.items()):
        texts = [str(name), *(text for text in values.head(200) if isinstance(text, str))]
        width = min(max(8, *map(len, texts)) + 2, 100)
        sheet.set_column(column, column, width, decimals if values.dtype.kind == "f" else None)
        _write_text(sheet, 0, column, str(name))
    for row, cells in enumerate(zip(*(v.tolist() for _, v in table.items()), strict=True), 1):
        for column, cell in enumerate(cells):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif isinstance(cell, int | float) and isfinite(cell):
                sheet.write_number(row, column, cell)
            elif not pd.isna(cell) and cell != "":
                _write_text(sheet, row, column, str(cell))


def _write_text(sheet: Worksheet, row: int, column: int, text: str) -> None:
    """Never as a formula or a link. XlsxWriter takes a whole "<r>…</r>" for its own markup."""
    if text.startswith("<r>"):
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)
