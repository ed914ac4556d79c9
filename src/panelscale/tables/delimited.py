"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from panelscale.errors import InputError
from panelscale.tables import limits
from panelscale.tables.cells import Cells
from panelscale.tables.headings import is_role

# Of two that fit equally well the first is taken: beside semicolons, commas are decimal marks.
_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200
_WIDEST_FIXED_CELL = 40
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]


def decode_text(content: bytes, name: str = "The file") -> str:
    # A table is not prose, so how much it looks like a language must count for nothing: the
    # least is sampled for that, and the first encoding that fits every byte is taken.
    match = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=np.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{name} is not text that can be read. Save it as UTF-8 text, CSV or xlsx."
        )
    return str(match).lstrip("\ufeff")


def read_delimited(name: str, content: bytes) -> list[Cells]:
    """The columns of a text file, with a cell for every row, empty rows too."""
    text = decode_text(content, name)
    if not (text.isascii() and len(text) == len(content)):
        content = text.encode()
    del text  # a large file is held once
    try:
        return _split(name, content)
    except (csv.Error, pd.errors.ParserError) as error:
        row = re.search(r"starting at row (\d+)", str(error))
        raise InputError(
            f"{name}{f', row {int(row[1]) + 1}' if row else ''} cannot be split into cells: look "
            "for a quotation mark that is never closed, or a cell of enormous length."
        ) from error


def _split(name: str, content: bytes) -> list[Cells]:
    # Room for the sample's rows, however long, without copying a large file.
    head = content[: 1000 * _SAMPLE_ROWS + 8 * content.find(b"\n")].decode(errors="ignore")
    separator = _find_separator(head)
    sample = list(islice(_rows(head, separator), _SAMPLE_ROWS))
    if not any(sample):
        return []
    if _lacks_corner(head, sample):
        content = f'""{separator}'.encode() + content
    width = max(map(len, sample))
    try:
        return _parse(name, content, separator, width, sample)
    except pd.errors.ParserError:  # a row further down is longer than any in the sample
        return _parse(
            name, content, separator, max(map(len, _rows(content.decode(), separator))), sample
        )


def _rows(text: str, separator: str) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _find_separator(head: str) -> str:
    """The separator that gives the most rows the same number of cells, and then a known heading."""

    def sample(separator: str) -> list[list[str]]:
        return list(filter(None, islice(_rows(head, separator), _SAMPLE_ROWS)))

    def fit(separator: str) -> tuple[int, bool]:
        rows = sample(separator)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        headed = any(len(row) > 1 and any(map(is_role, row[:3])) for row in rows[:1])
        return max(widths.values(), default=0), headed

    present = [separator for separator in _SEPARATORS if separator in head]
    if present:
        return max(present, key=fit)
    # Spaces cannot mark an empty cell, so they separate only where no row is short.
    return " " if len(set(map(len, sample(" ")[1:]))) == 1 else ","


def _lacks_corner(head: str, sample: list[list[str]]) -> bool:
    """R's write.table puts no heading over its quoted row names, so the header is one short."""
    header, *rows = sample
    quoted = all(line.startswith('"') for line in head.splitlines()[:2])
    return quoted and len(header) > 1 and {len(row) for row in rows if row} == {len(header) + 1}


def _parse(
    name: str, content: bytes, separator: str, width: int, sample: list[list[str]]
) -> list[Cells]:
    limits.check_shape(name, _count_lines(content), width)

    def read(types: dict[int, np.dtype]) -> dict[int, Cells]:
        frame = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            names=range(width),
            dtype=types,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
        return {place: np.asarray(frame[place], types[place]) for place in types}

    types = {place: _cell_type(sample, place) for place in range(width)}
    columns = read(types)
    if cut_short := [place for place, cells in columns.items() if _fills_its_width(cells)]:
        columns = read(types | dict.fromkeys(cut_short, np.dtype(object)))
    return list(columns.values())


def _count_lines(content: bytes) -> int:
    codes = np.frombuffer(content, np.uint8)
    pieces = np.array_split(codes, len(codes) // 2**18 + 1)  # that fit the processor's cache
    ends = [end for end in b"\r\n" if end in content]
    return max((sum(int(np.count_nonzero(p == end)) for p in pieces) for end in ends), default=1)


def _cell_type(sample: list[list[str]], place: int) -> np.dtype:
    """Bytes of a fixed width are read several times faster than strings."""
    longest = max([row[place] for row in sample if place < len(row)], key=len, default="")
    width = 8 * ((len(longest.encode()) + 2) // 8 + 1)  # with room for longer cells further down
    return np.dtype(f"S{width}" if width <= _WIDEST_FIXED_CELL else object)


def _fills_its_width(cells: Cells) -> bool:
    if cells.dtype.kind != "S":
        return False
    return bool(
        np.ascontiguousarray(cells).view(np.uint8)[cells.itemsize - 1 :: cells.itemsize].any()
    )
