"""Looking inside a workbook before it is opened, for its size and for what its values do not show.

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
from dataclasses import dataclass, field
from itertools import pairwise
from typing import IO
from xml.etree.ElementTree import fromstring
from xml.parsers import expat

from olefile import OleFileIO

from panelscale.tables import limits
from panelscale.tables.cells.sheet import UNCALCULATED, place_of

_ADDRESSED_VALUE = re.compile(rb"\sr=[\"']([A-Za-z]{1,7})([0-9]{1,12})[^>]*(?<!/)>(?!</)")
_CELL = re.compile(rb"<(?:\w+:)?c[\s>/]")
_UNADDRESSED_CELL = re.compile(rb"<(?:\w+:)?c(?=[\s>/])(?![^>]*\sr=)")
_ROW_NUMBER = re.compile(rb"\sr=[\"']([0-9]{1,12})")
_SHARED_ITEM = re.compile(rb"<(?:\w+:)?si[\s>/]")
_SHARED_USE = re.compile(rb"\st=[\"']s[\"'][^>]*>\s*<(?:\w+:)?v>([0-9]{1,12})")
_HIDDEN = re.compile(rb'<(row|col)( [^>]*hidden="(?:1|true)"[^>]*)>')
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')
_STYLED_NUMBER = re.compile(rb'<c r="([A-Z]+)(\d+)" s="(\d+)"(?: t="n")?><v>(\d+)</v>')
_PADDED = re.compile(r'(?:"([^"]*)"|\\(.))?(00+)')
_SHORT_TEXT = 100
_STYLES = "xl/styles.xml"
# Records of an xls file ([MS-XLS] 2.3): a sheet's end, a row, a column, and cells with values.
_END, _ROW, _COLUMN, _ROW_OF_NUMBERS = 0x0A, 0x208, 0x7D, 0xBD
_VALUES = {0x06, _ROW_OF_NUMBERS, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E}


@dataclass
class Look:
    """A sheet's hidden rows (from 1) and columns (from 0), and cells that show another text."""

    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    shown: dict[tuple[int, int], str] = field(default_factory=dict)
    merges: bool = True  # which the library does not offer for OpenDocument


def inspect_archive(name: str, content: bytes) -> list[Look]:
    """The look of each sheet of an xlsx or ods file, unless it would unpack past the limits."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_size(name, sum(member.file_size for member in archive.infolist()))
        if damaged := archive.testzip():  # reading to the end shows if the stated sizes are true
            raise zipfile.BadZipFile(f"{damaged} is damaged")
        if "content.xml" not in archive.namelist():
            return list(_looks(name, archive))
        with archive.open("content.xml") as stream:
            return _OpenDocument(name).inspect(stream)


def inspect_binary(name: str, content: bytes) -> list[Look]:
    """The same for an xls file, whose sheets are all opened at once."""
    with OleFileIO(io.BytesIO(content)) as parts:
        streams = [parts.openstream(s).read() for s in ("Workbook", "Book") if parts.exists(s)]
    records, looks = next(iter(streams), b""), [Look()]
    place = cells = rows = columns = 0
    while place + 4 <= len(records):
        kind, length = struct.unpack_from("<HH", records, place)
        first, second = struct.unpack("<HH", records[place + 4 : place + 8].ljust(4))
        if kind in _VALUES:
            across = (length - 6) // 6 if kind == _ROW_OF_NUMBERS else 1
            rows, columns = max(rows, first + 1), max(columns, second + across)
        elif kind == _ROW and struct.unpack_from("B", records, place + 16)[0] & 0x20:
            looks[-1].rows.add(first + 1)
        elif kind == _COLUMN and struct.unpack_from("B", records, place + 12)[0] & 1:
            looks[-1].columns.update(range(first, min(second, 255) + 1))
        elif kind == _END:
            cells, rows, columns = cells + rows * columns, 0, 0
            looks.append(Look())
        place += 4 + length
    limits.check_sheets(name, cells + rows * columns)
    return looks[1:]  # the first part is about the whole workbook


def _check_size(name: str, size: int) -> None:
    limits.check_bytes(name, size, limits.UNPACKED_BYTES, "unpacks to")


def _long_shared_texts(archive: zipfile.ZipFile) -> dict[int, int]:
    """The length of each long shared text, by its number."""
    members = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
    items = _SHARED_ITEM.finditer(archive.read(members[0]) + b"<si>" if members else b"")
    lengths = (second.start() - first.start() for first, second in pairwise(items))
    return {number: length for number, length in enumerate(lengths) if length > _SHORT_TEXT}


def _chunks(name: str, stream: IO[bytes], long_texts: dict[int, int]) -> Iterator[bytes]:
    """A sheet in pieces that end between rows, for as long as it stays within the limits."""
    rows = columns = rows_passed = copied = 0
    rest = b""
    while chunk := rest + (more := stream.read(1 << 22)):
        end = (more and chunk.rfind(b"row>", len(rest)) + 1) or len(chunk)
        chunk, rest = chunk[:end], chunk[end:]
        # Cells that are only formatted hold no value, and cost nothing.
        if addresses := _ADDRESSED_VALUE.findall(chunk):
            letters, numbers = zip(*addresses, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *(place_of(text.decode()) + 1 for text in set(letters)))
        rows_passed += chunk.count(b"row>")
        if _UNADDRESSED_CELL.search(chunk):  # such a cell follows the one before it
            rows = max(rows, rows_passed, *map(int, _ROW_NUMBER.findall(chunk)))
            columns = max(columns, *(len(_CELL.findall(row)) for row in chunk.split(b"row>")))
        limits.check_shape(name, rows, columns, limits.WORKBOOK_CELLS)
        if long_texts:
            uses = Counter(_SHARED_USE.findall(chunk))
            copied += sum(long_texts.get(int(text), 0) * count for text, count in uses.items())
            _check_size(name, copied)
        yield chunk


def _looks(name: str, archive: zipfile.ZipFile) -> Iterator[Look]:
    def elements(part: str, path: str) -> list[dict[str, str]]:
        found = fromstring(archive.read(part)).findall(path) if part in archive.namelist() else []
        return [{key.rpartition("}")[2]: value for key, value in e.items()} for e in found]

    targets = {e["Id"]: e["Target"] for e in elements("xl/_rels/workbook.xml.rels", "*")}
    codes = {e["numFmtId"]: e["formatCode"] for e in elements(_STYLES, "{*}numFmts/*")}
    styles = (codes.get(e.get("numFmtId", ""), "") for e in elements(_STYLES, "{*}cellXfs/*"))
    padded = {b"%d" % n: form for n, code in enumerate(styles) if (form := _PADDED.fullmatch(code))}
    # A program that cannot calculate leaves each formula's value out, or writes 0 and says so.
    stale = any("fullCalcOnLoad" in e for e in elements("xl/workbook.xml", "{*}calcPr"))
    long_texts = _long_shared_texts(archive)
    for sheet in elements("xl/workbook.xml", "{*}sheets/*"):
        look, formulas = Look(), []
        with archive.open("xl/" + targets[sheet["id"]].removeprefix("/xl/")) as stream:
            for chunk in _chunks(name, stream, long_texts):
                formulas += _FORMULA.findall(chunk) if b"<f" in chunk else []
                for tag, said in _HIDDEN.findall(chunk) if b"hidden=" in chunk else ():
                    ends = [*map(int, re.findall(rb' (?:r|min|max)="(\d{1,7})"', said))] or [0]
                    look.rows.update(ends if tag == b"row" else ())
                    look.columns.update(range(min(ends) - 1, max(ends)) if tag == b"col" else ())
                for column, row, style, value in _STYLED_NUMBER.findall(chunk) if padded else ():
                    if form := padded.get(style):
                        text = (form[1] or form[2] or "") + value.decode().zfill(len(form[3]))
                        look.shown[int(row) - 1, place_of(column.decode())] = text
        zeros = stale and all(value in (b"", b"0") for *_, value in formulas)
        for column, row, said, value in formulas:
            if zeros or not (value or b't="str"' in said):
                look.shown[int(row) - 1, place_of(column.decode())] = UNCALCULATED
        yield look


@dataclass
class _OpenDocument:
    """Follows the last filled cell through a format that can say "repeat this a million times"."""

    name: str
    looks: list[Look] = field(default_factory=list)
    row: int = 0
    column: int = 0
    columns: int = 0
    row_repeats: int = 1
    cell_repeats: int = 1
    text: int = 0
    number: bool = False

    def inspect(self, stream: IO[bytes]) -> list[Look]:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self._open, self._read
        parser.ParseFile(stream)
        return self.looks

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        hidden = attributes.get("table:visibility", "visible") != "visible"
        if tag == "table:table":
            self.row = self.column = self.columns = 0
            self.looks.append(Look(merges=False))
        elif tag == "table:table-row":
            self.row_repeats = int(attributes.get("table:number-rows-repeated", 1))
            self.row, self.column = self.row + self.row_repeats, 0
            self.looks[-1].rows.update([self.row] if hidden else ())
        elif tag.endswith(("table-cell", "table-column")):
            self.cell_repeats = int(attributes.get("table:number-columns-repeated", 1))
            self.column += self.cell_repeats
            self.number = attributes.get("office:value-type") == "float"
            if hidden:
                self.looks[-1].columns.update(range(self.column)[-self.cell_repeats :][:256])
            if any(key.startswith("office:") for key in attributes):
                self.columns = max(self.columns, self.column)
                limits.check_shape(self.name, self.row, self.columns, limits.WORKBOOK_CELLS)
        elif tag == "text:s":
            self._count(int(attributes.get("text:c", 1)))

    def _read(self, text: str) -> None:
        self._count(len(text))
        if self.number and re.fullmatch("0[0-9]+", text):
            for column in range(self.column - self.cell_repeats, self.column):
                self.looks[-1].shown[self.row - 1, column] = text

    def _count(self, length: int) -> None:
        self.text += length * self.row_repeats * self.cell_repeats
        _check_size(self.name, self.text)
