"""The awkward files of the reference data, as far as reading goes."""

import pytest

from panelscale.tables import read_comparisons, read_grades


@pytest.fixture
def inputs(reference_data):
    return reference_data / "inputs"


@pytest.mark.parametrize(
    "name",
    [
        "excel_danish.csv",
        "raters_in_rows.txt",
        "words.csv",
        "with_mean_column.xlsx",
        "ten_points.csv",
    ],
)
def test_the_same_grades_as_the_clean_file(inputs, name):
    clean, grades = read_grades(inputs / "grades_clean.csv"), read_grades(inputs / f"grades_{name}")
    assert grades.cases == clean.cases == tuple(f"00{number}" for number in range(1, 9))
    assert grades.raters == clean.raters == ("Ahlbäck", "Møller", "NA")
    assert grades.grade.tolist() == clean.grade.tolist()


def test_missing_and_unused_grades(inputs):
    grades = read_grades(inputs / "grades_missing.csv")
    assert (len(grades), "nobody graded case 5" in repr(grades)) == (14, True)
    assert read_grades(inputs / "grades_unused_grade.csv").scale.labels == tuple("01234")
    assert not read_grades(inputs / "grades_unknown_order.csv").scale.ordered


@pytest.mark.parametrize("name", ["winner_loser", "chosen_id", "matrix"])
def test_the_same_wins_as_the_clean_file(inputs, name):
    def wins(path):
        pairs = read_comparisons(path)
        rows = zip(pairs.left, pairs.right, pairs.score, pairs.count, strict=True)
        return sorted((a, b) if won else (b, a) for a, b, won, n in rows for _ in range(int(n)))

    assert wins(inputs / f"pairs_{name}.csv") == wins(inputs / "pairs_clean.csv")


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("grades_between", ["row 3", "2-3", "--scale"]),
        ("grades_typo", ["row 3", "33", "--scale"]),
        ("pairs_bad_row", ["row 4", "row 5"]),
        ("pairs_ambiguous_ids", ["--choice"]),
    ],
)
def test_files_that_must_stop(inputs, refusal, name, parts):
    message = refusal(inputs / f"{name}.csv")
    assert [part for part in parts if part not in message] == []
