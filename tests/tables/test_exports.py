"""What forms, REDCap, SPSS and pandas put around the judgements."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from panelscale.tables import read_comparisons, read_grades, read_tables

GRADES = pd.DataFrame(
    {
        "Rater 1": [1, 2, 3, 4, 1, 2, 3, 1, 4, 2, 3, 2],
        "Rater 2": [1, 2, 4, 4, 2, 3, 3, 1, 3, 1, 2, 2],
        "Rater 3": [2, 2, 3, 4, 1, 3, 4, 1, 4, 2, 3, 1],
    },
    pd.Index([f"Case {number}" for number in range(1, 13)], name="record_id"),
)
LABELS = {1: "Lowest", 2: "Lower", 3: "Higher", 4: "Highest"}
PAIRS = ["a,b,left", "b,c,left", "c,d,right", "a,c,left", "d,b,right", "a,d,tie"] * 2


def assert_clean(grades):
    assert grades.scale.ordered
    assert (grades.grade + 1).tolist() == GRADES.to_numpy().ravel().tolist()


@pytest.mark.parametrize(
    "added", ["grading_complete", "Complete?", "filter_$", "Adjudicated", "Mean of 3 raters"]
)
def test_an_added_column_is_no_rater(added):
    assert_clean(read_grades(GRADES.assign(**{added: 2})))


def test_a_redcap_status_is_no_question():
    long = GRADES.reset_index().melt("record_id", var_name="reader", value_name="kl")
    assert_clean(read_grades(long.assign(grading_complete=2)))


@pytest.mark.parametrize("who", ["Your name", "Email Address"])
@pytest.mark.parametrize("heading", ["{}", "Grade the radiograph [{}]"])
def test_a_form_with_a_row_for_each_response(who, heading):
    form = GRADES.T.rename(columns=heading.format).rename_axis(index=who, columns=None)
    form = form.reset_index()
    form.insert(0, "Timestamp", ["3/1/2024 10:00", "3/1/2024 9:00", "3/2/2024 8:00"])
    grades = read_grades(form)
    assert_clean(grades)
    assert (grades.raters, grades.cases) == (tuple(GRADES), tuple(GRADES.index))


def test_a_form_with_a_grid_for_each_question():
    grids = [GRADES.T.rename(columns=f"{question} [{{}}]".format) for question in ("JSN", "KL")]
    found = read_tables(pd.concat(grids, axis="columns").rename_axis(index="rater", columns=None))
    assert list(found.grades) == ["JSN", "KL"]
    assert_clean(found.grades["KL"])


def test_a_fact_that_looks_like_grades_beside_numbered_raters(refusal):
    table = GRADES.assign(ASA=[1, 2, 3] * 4)
    assert "--column about=ASA" in refusal(table)
    assert_clean(read_grades(table, columns={"ignore": "ASA"}))
    assert "ASA" in read_grades(table, layout="cases-in-rows").raters
    assert "Lund" in read_grades(GRADES.assign(Lund=GRADES["Rater 1"])).raters


def test_a_fact_that_looks_like_grades_beside_numbered_cases():
    table = GRADES.T.rename_axis(index="rater", columns=None).assign(PGY=[2, 3, 4])
    found = read_tables(table)
    assert_clean(found.grades["grades"])
    assert found.raters["PGY"].tolist() == [2, 3, 4]


@pytest.mark.parametrize(
    "headings",
    ["A1,A2,B1,B2", "Rater1a,Rater1b,Rater2a,Rater2b", "Ib,Jo,Ib 2,Jo 2", "Ib,Jo,Kai,Ib sure"],
)
def test_columns_that_may_be_the_same_rater(save, refusal, headings):
    assert "--layout cases-in-rows" in refusal(save(f"case,{headings}|1,1,2,1,1|2,2,2,3,2"))


def test_a_title_with_and_without_its_full_stop(save):
    assert len(read_grades(save("case,rater,grade|1,Dr. A,1|2,Dr A,2|1,B,1")).raters) == 2


def test_a_workbook_with_a_codebook_a_summary_and_demographics(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Case": ["Rater 1"], "Means": ["grade"]}).to_excel(
            book, sheet_name="Codebook"
        )
        GRADES.to_excel(book, sheet_name="Data")
        GRADES.describe().to_excel(book, sheet_name="Summary")
        GRADES[[]].assign(Age=range(50, 62)).to_excel(book, sheet_name="Demographics")
    found = read_tables(tmp_path / "a.xlsx")
    assert_clean(found.grades["a"])
    assert list(found.cases) == ["Age"]


def test_the_first_case_is_no_second_row_of_the_header(save):
    grades = read_grades(save("case,Reading 1,Reading 2,Reading 3|1,1,1,2|2,2,2,2|3,3,2,3"))
    assert grades.cases == ("1", "2", "3")


@pytest.mark.parametrize(
    "labels",
    [
        ["Grade I: incomplete", "Grade II: whole", "Grade III: partly out", "Grade IV: displaced"],
        ["1 - not at all", "2", "3", "4 - very much"],
        ["0 (no narrowing)", "1 (<25% narrowing)", "2 (25-50%)", "3 (>50%)"],
    ],
)
def test_grades_with_their_definitions(labels):
    assert_clean(read_grades(GRADES.map(lambda grade: labels[grade - 1])))


def write_spss(path, table, labels):
    table = table.set_axis(["a", "b", "c"], axis="columns").astype(float).reset_index()
    pyreadstat.write_sav(table, str(path), variable_value_labels=labels)
    return path


@pytest.mark.parametrize(("labelled", "scale"), [("a", None), ("abc", "1..4")])
def test_spss_codes_meet_other_codes(tmp_path, labelled, scale):
    path = write_spss(tmp_path / "a.sav", GRADES, dict.fromkeys(labelled, LABELS))
    assert_clean(read_grades(path, scale))


@pytest.mark.parametrize("missing", [9, "Cannot assess"])
def test_a_missing_spss_value_by_its_code_or_its_label(tmp_path, missing):
    table = GRADES.copy()
    table.loc["Case 13"] = 9
    labels = dict.fromkeys("abc", LABELS | {9: "Cannot assess"})
    assert_clean(read_grades(write_spss(tmp_path / "a.sav", table, labels), missing=missing))


def test_frames_as_pandas_leaves_them():
    assert read_grades((GRADES / 10).astype("float32")).scale.labels == ("0.1", "0.2", "0.3", "0.4")
    own = {rater: GRADES[rater].rename("grade").reset_index() for rater in GRADES}
    assert_clean(read_grades(pd.concat(own, names=["rater", None])))


@pytest.mark.parametrize("source", [None, np.ones((3, 3)), GRADES["Rater 1"], ["a.csv"]])
def test_what_is_no_table(refusal, source):
    assert "path or a pandas DataFrame" in refusal(source)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("number,left,right,choice", lambda n: f"{101 + n},{PAIRS[n]}"),
        ("N,rater,left,right,choice", lambda n: f"{n % 6},R{n // 6},{PAIRS[n]}"),
        ("subject,left,right,response", lambda n: f"S{n % 2},{PAIRS[n]}"),
        ("case,rater,left,right,choice,score", lambda n: f"{n},A,{PAIRS[n]},{n % 3}"),
        ("Left image,Right image,Which is worse?", PAIRS.__getitem__),
    ],
)
def test_comparisons_among_other_columns(save, header, row):
    [found] = read_tables(save("|".join([header, *map(row, range(12))]))).comparisons.values()
    assert (found.count.sum(), found.score.sum()) == (12, 7)


def test_a_matrix_whose_corner_says_that_the_rows_lost(save):
    found = read_comparisons(save("loser\\winner,a,b|a,,3|b,1,"))
    b_wins = found.count @ np.where(found.left == 1, found.score, 1 - found.score)
    assert b_wins == 3


def test_matrices_made_by_pandas():
    winner, loser = pd.Series(list("abca"), name="winner"), pd.Series(list("bcac"), name="loser")
    assert read_comparisons(pd.crosstab(winner, loser)).count.sum() == 4
    assert read_comparisons(pd.DataFrame([[0, 2], [1, 0]])).cases == ("0", "1")


def test_the_log_among_a_studys_files(save):
    log = save("at,actor,action,detail|2024-01-04,organiser,imported,8 cases", "audit.csv")
    assert "audit.csv: not read" in " ".join(read_tables(log, GRADES).notes)
