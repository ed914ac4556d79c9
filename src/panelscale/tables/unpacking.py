"""Sizing up a workbook before it is opened.

The library that reads workbooks sets aside memory for every cell between the first and the last,
and copies shared text into each cell that uses it. A file of a few kilobytes can thus exhaust the
memory, which ends the process without an exception to catch.
"""

import io
import re
import struct
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO
from xml.parsers import expat

from olefile import OleFileIO

from panelscale.tables import limits

_CHUNK = 1 << 22
_ADDRESSED_VALUE = re.compile(rb"\sr=[\"']([A-Za-z]{1,7})([0-9]{1,12})[^>]*(?<!/)>(?!</)")
_CELL = re.compile(rb"<(?:\w+:)?c[\s>/]")
_UNADDRESSED_CELL = re.compile(rb"<(?:\w+:)?c(?=[\s>/])(?![^>]*\sr=)")
_ROW_NUMBER = re.compile(rb"\sr=[\"']([0-9]{1,12})")
_SHARED_ITEM = re.compile(rb"<(?:\w+:)?si[\s>/]")
_SHARED_USE = re.compile(rb"\st=[\"']s[\"'][^>]*>\s*<(?:\w+:)?v>([0-9]{1,12})")
_SHORT_TEXT = 100
# Records of an xls file ([MS-XLS] 2.3): the end of a sheet, and those that hold a cell's value.
_END, _ROW_OF_NUMBERS = 0x0A, 0xBD
_VALUES = {0x06, _ROW_OF_NUMBERS, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E}


def check_unpacking(name: str, archive: zipfile.ZipFile) -> None:
    """Refuse a workbook that would unpack past the limits."""
    members = archive.infolist()
    _check_size(name, sum(member.file_size for member in members))
    long_texts = _long_shared_texts(archive)
    for member in members:
        with archive.open(member) as stream:
            if member.filename == "content.xml":
                _OpenDocumentExtent(name).measure(stream)
            elif "worksheets/" in member.filename.lower():
                _check_sheet(name, stream, long_texts)
            else:  # reading to the end shows whether the stated size was true
                for _ in _chunks(stream):
                    pass


def check_binary_workbook(name: str, content: bytes) -> None:
    """Refuse an xls file whose sheets, which are all opened at once, span too many cells."""
    with OleFileIO(io.BytesIO(content)) as parts:
        streams = [parts.openstream(s).read() for s in ("Workbook", "Book") if parts.exists(s)]
    records = next(iter(streams), b"")
    place = cells = rows = columns = 0
    while place + 4 <= len(records):
        kind, length = struct.unpack_from("<HH", records, place)
        if kind in _VALUES:
            row, column = struct.unpack_from("<HH", records, place + 4)
            across = (length - 6) // 6 if kind == _ROW_OF_NUMBERS else 1
            rows, columns = max(rows, row + 1), max(columns, column + across)
        elif kind == _END:
            cells, rows, columns = cells + rows * columns, 0, 0
        place += 4 + length
    limits.check_sheets(name, cells + rows * columns)


def _check_size(name: str, size: int) -> None:
    limits.check_bytes(name, size, limits.UNPACKED_BYTES, "unpacks to")


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """Pieces of XML that end between rows, where there are rows."""
    rest = b""
    while chunk := stream.read(_CHUNK):
        end = chunk.rfind(b"row>") + 1 or len(chunk)
        yield rest + chunk[:end]
        rest = chunk[end:]
    yield rest


def _long_shared_texts(archive: zipfile.ZipFile) -> dict[int, int]:
    """The length of each long shared text, by its number."""
    for member in archive.namelist():
        if member.lower().endswith("sharedstrings.xml"):
            lengths, start = {}, 0
            content = archive.read(member) + b"<si>"
            for number, item in enumerate(_SHARED_ITEM.finditer(content), -1):
                if number >= 0 and item.start() - start > _SHORT_TEXT:
                    lengths[number] = item.start() - start
                start = item.start()
            return lengths
    return {}


def _check_sheet(name: str, stream: IO[bytes], long_texts: dict[int, int]) -> None:
    rows = columns = rows_passed = copied = 0
    for chunk in _chunks(stream):
        # Cells that are only formatted hold no value, and cost nothing.
        if addresses := _ADDRESSED_VALUE.findall(chunk):
            letters, numbers = zip(*addresses, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *map(_column_number, set(letters)))
        rows_passed += chunk.count(b"row>")
        if _UNADDRESSED_CELL.search(chunk):  # such a cell follows the one before it
            rows = max(rows, rows_passed, *map(int, _ROW_NUMBER.findall(chunk)))
            columns = max(columns, *(len(_CELL.findall(row)) for row in chunk.split(b"row>")))
        limits.check_shape(name, rows, columns, limits.WORKBOOK_CELLS)
        if long_texts:
            uses = Counter(_SHARED_USE.findall(chunk))
            copied += sum(long_texts.get(int(text), 0) * count for text, count in uses.items())
            _check_size(name, copied)


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters.upper())))


@dataclass
class _OpenDocumentExtent:
    """Follows the last filled cell through a format that can say "repeat this a million times"."""

    name: str
    row: int = 0
    column: int = 0
    columns: int = 0
    row_repeats: int = 1
    cell_repeats: int = 1
    text: int = 0

    def measure(self, stream: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._open
        parser.CharacterDataHandler = lambda text: self._add_text(len(text))
        parser.ParseFile(stream)

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.row = self.columns = 0
        elif tag == "table:table-row":
            self.row_repeats = int(attributes.get("table:number-rows-repeated", 1))
            self.row, self.column = self.row + self.row_repeats, 0
        elif tag.endswith("table-cell"):
            self.cell_repeats = int(attributes.get("table:number-columns-repeated", 1))
            self.column += self.cell_repeats
            if any(key.startswith("office:") for key in attributes):
                self.columns = max(self.columns, self.column)
                limits.check_shape(self.name, self.row, self.columns, limits.WORKBOOK_CELLS)
        elif tag == "text:s":
            self._add_text(int(attributes.get("text:c", 1)))

    def _add_text(self, length: int) -> None:
        self.text += length * self.row_repeats * self.cell_repeats
        _check_size(self.name, self.text)
