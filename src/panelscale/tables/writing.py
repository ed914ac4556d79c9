"""CSV files that are safe to open in a spreadsheet."""

import os
import re
from pathlib import Path

import pandas as pd

# Where a spreadsheet starts a formula: at the head of a cell, or after a semicolon where that is
# the separator. Apostrophes already there are covered too, so that `unguard` undoes `guard`.
_FORMULA = r"(?='*[=+\-@\t\r])"
_UNGUARDED = re.compile(rf"^(?='*\s*[=+\-@\t\r])|(?<=;){_FORMULA}")
_GUARDED = re.compile(rf"^'(?='*\s*[=+\-@\t\r])|(?<=;)'{_FORMULA}")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def guard(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run."""
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return _UNGUARDED.sub("'", cell)


def unguard(text: str) -> str:
    return _GUARDED.sub("", text)


def format_csv(frame: pd.DataFrame) -> bytes:
    """A frame without its index, with the byte-order mark by which Excel knows UTF-8."""
    safe = frame.copy()
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            cells = [guard(cell) for cell in column.tolist()]
            safe.isetitem(place, pd.Series(cells, frame.index, object))
    safe.columns = [guard(name) for name in frame.columns]
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a frame so that no text runs as a formula and our readers get every name back."""
    Path(path).write_bytes(format_csv(frame))
