"""The awkward files of the reference data, as far as reading goes."""

import pytest

from panelscale import measure_agreement
from panelscale.tables import read_comparisons, read_grades, read_tables
from tests.tables.studies import offered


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


# The options that it needs; then for each question its raters and cases, and a coefficient.
LAYOUTS = {
    "file_per_reader": ({}, [(2, 12, 0.75), (2, 12, 0.92), (2, 12, 0.92)], "kappa_quadratic"),
    "reader_by_question_joined.csv": ({}, [(2, 12, 0.75), (2, 12, 0.92)], "kappa_quadratic"),
    "reader_by_question_uneven.csv": ({}, [(2, 12), (3, 12)], None),
    "redcap_survey.csv": ({}, [(5, 12, 0.76)], "alpha_ordinal"),
    "patterns_n.csv": ({}, [(2, 20, 0.77)], "kappa_quadratic"),
    "truth_beside_raters.csv": ({"columns": ["truth=Surgery"]}, [(5, 114)], None),
    "nominal_numbered_labels.sav": ({}, [(3, 24, 0.48)], "fleiss_kappa"),
    "counts_no_corner.csv": ({}, [(5, 12, 0.66)], "fleiss_kappa"),
    "no_header.csv": ({}, [(4, 12)], None),
    "no_header_distinct.csv": ({"header": "none"}, [(3, 12)], None),
    "label_studio.csv": ({}, [(3, 12)], None),
    "qualtrics_three_headers.csv": ({}, [(5, 12)], None),
    "mturk_semicolons.csv": ({}, [(3, 12)], None),
    "raters_beside_measures.csv": ({}, [(3, 60)], None),
    "class_codes.csv": ({}, [(3, 12)], None),
    "names_of_several_lines.xlsx": ({}, [(2, 6)], None),
    "cross_table.csv": ({}, [(2, 50)], None),
    "choice_one_zero.csv": ({}, [(3, 4)], None),
    "self_pair.csv": ({}, [(3, 4)], None),
    "win_matrix_with_diagonal.csv": ({"layout": "matrix"}, [(0, 3)], None),
    "joined_sides.csv": (
        {"columns": ["left=scene+method1+level1", "right=scene+method2+level2"]},
        [(3, 10)],
        None,
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_layouts_of_public_tables(reference_data, refusal, name):
    path, (options, expected, coefficient) = reference_data / "layouts" / name, LAYOUTS[name]
    if options:
        assert any(own == options for own in offered(refusal(path)))
    records = read_tables(path, **options).records
    found = [(len(record.raters), len(record.cases)) for record in records]
    if coefficient:
        values = [round(measure_agreement(record)["value"][coefficient], 2) for record in records]
        found = [(*size, value) for size, value in zip(found, values, strict=True)]
    assert found == expected


def test_what_the_formats_add(reference_data, refusal):
    layouts = reference_data / "layouts"
    assert not read_grades(layouts / "nominal_numbered_labels.sav").scale.ordered
    assert not read_grades(layouts / "class_codes.csv").scale.ordered
    assert read_grades(layouts / "ordered_labels_marked_nominal.sav").scale.ordered
    assert read_grades(layouts / "format000.xlsx").cases[0] == "001"
    assert "hidden" in repr(read_grades(layouts / "hidden.xlsx"))
    assert "never calculated" in refusal(layouts / "uncalculated_zeros.xlsx")
