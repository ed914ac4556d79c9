"""How much input is too much. Each limit is far above any real study."""

from panelscale.errors import InputError

FILE_BYTES = 250_000_000
CELLS = 50_000_000
COLUMNS = 20_000
# A cell costs far more in a workbook than in a text file. Empty cells among the filled ones count.
WORKBOOK_CELLS = 10_000_000
UNPACKED_BYTES = 300_000_000
GRADES = 200
READINGS = 100
QUESTIONS = 1_000
COUNT = 1_000_000_000
# Longer text is taken as it is, and not searched for a meaning.
PHRASE = 200


def check_bytes(name: str, size: int, limit: int, verb: str = "holds") -> None:
    if size > limit:
        raise InputError(
            f"{name} {verb} more than the limit of {limit // 10**6:,} MB. "
            "Save just the table of judgements, as CSV."
        )


def check_shape(name: str, rows: int, columns: int, limit: int = CELLS) -> None:
    if rows * columns > limit or columns > COLUMNS:
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns; the limit is {limit:,} cells and "
            f"{COLUMNS:,} columns. Delete any stray cells far from the table, or save it as CSV "
            "with one row for each judgement."
        )


def check_sheets(name: str, cells: int) -> None:
    if cells > WORKBOOK_CELLS:
        raise InputError(
            f"The sheets of {name} span more than the limit of {WORKBOOK_CELLS:,} cells. Delete "
            "any stray cells far from the tables, or save the table of judgements as CSV."
        )
