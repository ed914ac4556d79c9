"""The one way in for every table, and the one way out as CSV."""

from panelscale.tables.cells.delimited import decode_text
from panelscale.tables.readers import (
    propose_layout,
    read_cells,
    read_comparisons,
    read_grades,
    read_measurements,
    read_tables,
)
from panelscale.tables.steps import NoGrades
from panelscale.tables.writing import format_csv, write_csv

__all__ = [
    "NoGrades",
    "decode_text",
    "format_csv",
    "propose_layout",
    "read_cells",
    "read_comparisons",
    "read_grades",
    "read_measurements",
    "read_tables",
    "write_csv",
]
