import csv
import io

import pandas as pd
import pytest

from panelscale.tables import format_csv, read_grades, write_csv

NAMES = [
    "=1+1",
    "+x",
    "-x",
    "@home",
    "'=1",
    "''@",
    "'plain",
    "a;=1",
    '="1"',
    "-1",
    "NA",
    "001",
    'a,"b"',
    "Møller",
]


def cells(frame):
    return list(csv.reader(io.StringIO(format_csv(frame).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_no_text_starts_a_formula(dtype):
    frame = pd.DataFrame({"=A1": ["=1+1", "+x", "-x", "@x", " =1", "\t=1", "a;=1"]}, dtype=dtype)
    assert [cell for (cell,) in cells(frame)] == [
        "'=A1",
        "'=1+1",
        "'+x",
        "'-x",
        "'@x",
        "' =1",
        "'\t=1",
        "a;'=1",
    ]


def test_numbers_are_left_alone():
    frame = pd.DataFrame({"a": [-1.5, None], "b": [-2, 3], "c": ["-1", -1e-9]})
    assert cells(frame)[1:] == [["-1.5", "-2", "-1"], ["", "3", "-1e-09"]]


def test_excel_is_told_the_encoding():
    assert format_csv(pd.DataFrame({"ø": []})) == b"\xef\xbb\xbf\xc3\xb8\r\n"


def test_names_come_back_unchanged(tmp_path):
    write_csv(pd.DataFrame({"case": NAMES, "rater": NAMES, "grade": 1}), tmp_path / "a.csv")
    grades = read_grades(tmp_path / "a.csv")
    assert set(grades.cases) == set(grades.raters) == set(NAMES)
