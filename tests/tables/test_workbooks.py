import datetime
import re
import sys
import zipfile

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

from panelscale.tables import read_grades, read_tables

ROWS = [
    ["Hips"],
    [],
    ["Case", "Åsa", "NA", "Mean"],
    ["001", 1, 2.0, 1.5],
    [12, "3", None, 3],
    [1234567890123, 2, 2, 2],
]
CLEAN = [
    ["001", "NA", "2"],
    ["001", "Åsa", "1"],
    ["12", "Åsa", "3"],
    ["1234567890123", "NA", "2"],
    ["1234567890123", "Åsa", "2"],
]


def write(path, **sheets):
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    sheet.write(row, column, cell)
        book.save(path)
        return path
    with pd.ExcelWriter(str(path)) as book:  # given a Path, pandas writes xlsx whatever its name
        for name, rows in sheets.items():
            pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object).to_excel(
                book, sheet_name=name, header=False, index=False
            )
    return path


def cells(grades):
    return grades.to_frame().to_numpy()[:, :3].tolist()


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbook_with_notes_on_another_sheet(tmp_path, suffix):
    notes = [["Code", "Meaning"], [1, "fine"], [2, "worse"]]
    path = write(tmp_path / f"hips.{suffix}", About=notes, Data=ROWS, Sheet3=[])
    dataset = read_tables(path)
    assert cells(dataset.grades["hips"]) == CLEAN
    assert "sheet 'About': not read" in repr(dataset)


def test_sheets_that_could_each_be_the_table(tmp_path, refusal):
    other = [["Case", "A", "B"], [1, 1, 2]]
    path = write(tmp_path / "grades.xlsx", Old=other, New=ROWS)
    assert "--sheet New" in refusal(path)
    assert "no sheet 'newer'" in refusal(path, sheet="Newer")
    assert cells(read_grades(path, sheet="new")) == CLEAN
    path = write(tmp_path / "two.xlsx", KL=other, Garden=other)
    assert set(read_tables(path, sheet=["KL", "Garden"]).grades) == {"KL", "Garden"}


def test_sheets_of_different_kinds_are_read_together(tmp_path):
    pairs, cases = [["winner", "loser"], ["001", 12]], [["case", "age"], ["001", 70], [12, 64]]
    dataset = read_tables(write(tmp_path / "hips.xlsx", Grades=ROWS, Pairs=pairs, Cases=cases))
    assert (cells(dataset.grades["hips"]), len(dataset.comparisons["hips"])) == (CLEAN, 1)
    assert dataset.cases["age"].tolist() == [70, 64]


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("cell", "cause"),
    [(datetime.date(2024, 3, 2), "into a date"), ("#DIV/0!", "'#DIV/0!'"), ("2-3", "'2-3'")],
)
def test_cells_that_a_spreadsheet_spoils(tmp_path, refusal, cell, cause):
    workbook([[], ["case", "A", "B"], [1, 1, cell], [2, 2, 3]]).save(tmp_path / "a.xlsx")
    message = refusal(tmp_path / "a.xlsx")
    assert "row 3, column 'B'" in message
    assert cause in message


def test_a_case_merged_over_its_rows(tmp_path):
    book = workbook([["case", "rater", "grade"], [7, "A", 1], [None, "B", 2]])
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert cells(read_grades(tmp_path / "a.xlsx")) == [["7", "A", "1"], ["7", "B", "2"]]


def test_formatting_far_away_is_no_cell(tmp_path):
    book = workbook(ROWS)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    assert cells(read_grades(tmp_path / "a.xlsx")) == CLEAN


def test_hidden_rows_and_formatted_ids_in_opendocument(tmp_path):
    def cell(shown, repeated=1):
        value = f'"float" office:value="{int(shown)}"' if shown.isdigit() else '"string"'
        said = f'office:value-type={value} table:number-columns-repeated="{repeated}"'
        return f"<table:table-cell {said}><text:p>{shown}</text:p></table:table-cell>"

    hidden = ' table:visibility="collapse"'
    table = (
        '<table:table table:name="Data"><table:table-column table:number-columns-repeated="2"/>'
        f"<table:table-column{hidden}/>"
        f"<table:table-row>{cell('case')}{cell('A')}{cell('B')}</table:table-row>"
        f"<table:table-row>{cell('007')}{cell('1', 2)}</table:table-row>"
        f"<table:table-row{hidden}>{cell('012')}{cell('2')}{cell('3')}</table:table-row>"
        "</table:table>"
    )
    with (
        zipfile.ZipFile(write(tmp_path / "plain.ods", Data=ROWS)) as plain,
        zipfile.ZipFile(tmp_path / "a.ods", "w") as archive,
    ):
        for name in plain.namelist():
            text = re.sub("(?s)<table:table[ >].*</table:table>", table, plain.read(name).decode())
            archive.writestr(name, text)
    grades = read_grades(tmp_path / "a.ods")
    assert (grades.cases, len(grades)) == (("007", "012"), 4)
    assert "hidden, but read like the rest: row 3; column C ('B')" in repr(grades)


def test_damaged_files(tmp_path, save, refusal):
    for suffix in ("xlsx", "xls", "ods"):
        content = write(tmp_path / f"a.{suffix}", Data=ROWS).read_bytes()
        assert "cannot be opened" in refusal(save(content[: len(content) // 3], f"b.{suffix}"))
    with zipfile.ZipFile(tmp_path / "c.xlsx", "w") as archive:
        archive.writestr("letter.txt", "Dear colleague")
    assert "cannot be opened" in refusal(tmp_path / "c.xlsx")
    assert "cannot be read" in refusal(save(b"not SPSS", "a.sav"))


@pytest.mark.parametrize(
    ("suffix", "writer"), [("sav", pyreadstat.write_sav), ("dta", pyreadstat.write_dta)]
)
def test_spss_and_stata_with_labels(tmp_path, suffix, writer):
    frame = pd.DataFrame({"id": ["01", "01", "02"], "rater": [1, 2, 1], "grade": [3, 1, None]})
    labels = {"rater": {1: "Al", 2: "Bo"}, "grade": {1: "oak", 2: "ash", 3: "elm"}}
    writer(frame, str(tmp_path / f"a.{suffix}"), variable_value_labels=labels)
    grades = read_grades(tmp_path / f"a.{suffix}")
    assert (cells(grades), str(grades.scale)) == (
        [["01", "Al", "elm"], ["01", "Bo", "oak"]],
        "oak < ash < elm",
    )


def test_a_labelled_code_for_missing_is_no_top_grade(tmp_path):
    frame = pd.DataFrame({"case": range(5), "rater": 1, "grade": [1, 2, 9, 1, 2]})
    labels = {"grade": {1: "oak", 2: "ash", 9: "cannot tell"}}
    pyreadstat.write_sav(frame, str(tmp_path / "a.sav"), variable_value_labels=labels)
    assert not read_grades(tmp_path / "a.sav").scale.ordered


def test_the_extra_is_named_when_it_is_absent(save, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert "panelscale[spss-stata]" in refusal(save(b"", "a.sav"))
