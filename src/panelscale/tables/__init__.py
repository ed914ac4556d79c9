"""The one way in for every table, and the one way out as CSV."""

from panelscale.tables.delimited import decode_text
from panelscale.tables.reading import (
    read_case_frame,
    read_cells,
    read_comparisons,
    read_grades,
    read_tables,
)
from panelscale.tables.writing import format_csv, write_csv

__all__ = [
    "decode_text",
    "format_csv",
    "read_case_frame",
    "read_cells",
    "read_comparisons",
    "read_grades",
    "read_tables",
    "write_csv",
]
