"""Input past a limit is refused by a process that has too little memory to hold it."""

import subprocess
import sys
import zipfile

import pandas as pd
import pytest
import xlwt

from panelscale.tables import limits

READ_UNDER_A_CAP = """
import sys
from panelscale.errors import InputError
from panelscale.tables import read_tables

if sys.platform == "linux":
    import resource
    in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + 200_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        print(read_tables(path).name, flush=True)
    except InputError as error:
        print(error, flush=True)
"""
TABLE = pd.DataFrame({"case": ["a", "b"], "A": [1, 2], "B": [2, 2]})
SHEET = "xl/worksheets/sheet1.xml"


def altered(path, edits):
    """A small workbook in which, for each member named, `pieces` are put in before `mark`."""
    TABLE.to_excel(path, index=False, engine="odf" if path.suffix == ".ods" else "xlsxwriter")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            mark, pieces = edits.get(name, (b"<", []))
            before, mark, after = content.partition(mark)
            with archive.open(name, "w") as member:
                member.writelines([before, *pieces, mark, after])


def rows(*pieces):
    return {SHEET: (b"</sheetData>", pieces)}


def open_document_row(repeats, cell_repeats, text):
    row = (
        f'<table:table-row table:number-rows-repeated="{repeats}"><table:table-cell '
        f'table:number-columns-repeated="{cell_repeats}" office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell></table:table-row>"
    )
    return {"content.xml": (b"</table:table>", [row.encode()])}


WORKBOOKS = {
    "far.xlsx": rows(b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'),
    "far, unaddressed.xlsx": rows(b'<row r="90000">', b"<c/>" * 1000, b"<c><v>1</v></c></row>"),
    "huge.xlsx": rows(*[b" " * 10**6] * (limits.UNPACKED_BYTES // 10**6)),
    "shared.xlsx": {
        "xl/sharedStrings.xml": (b"</sst>", [b"<si><t>", b"x" * 30_000, b"</t></si>"]),
        **rows(
            *(b'<row r="%d"><c r="A%d" t="s"><v>5</v></c></row>' % (n, n) for n in range(4, 50_000))
        ),
    },
    "repeated.ods": open_document_row(1_000_000, 1000, "1"),
    "wordy.ods": open_document_row(100_000, 10, "x" * 30_000),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    altered(folder / "small.xlsx", {})
    for name, edits in WORKBOOKS.items():
        altered(folder / name, edits)
    book = xlwt.Workbook()
    for number in range(5):  # each is within the limit, and they are opened together
        sheet = book.add_sheet(f"sheet {number}")
        sheet.write(0, 0, "case")
        sheet.write(30_000, 255, 1)
    book.save(folder / "far.xls")
    with (folder / "large.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    (folder / "cells.csv").write_text("case" + ",A" * 10_000 + "\n" + "1\n" * 100_000)
    (folder / "columns.csv").write_text("case" + ",A" * 1_000_000 + "\n1\n")
    paths = sorted(folder.iterdir())
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *paths]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return {path.name: line for path, line in zip(paths, lines, strict=True)}


@pytest.mark.parametrize("name", [*WORKBOOKS, "far.xls", "large.csv", "cells.csv", "columns.csv"])
def test_refused_with_the_limit(answers, name):
    assert name in answers[name]
    assert "limit" in answers[name]


def test_the_cap_leaves_room_for_an_ordinary_workbook(answers):
    assert answers["small.xlsx"] == "small"
