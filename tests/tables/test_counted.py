"""Tables that count: positives out of so many raters, cross tables and matrices."""

import numpy as np
import pandas as pd
import pytest

from panelscale.tables import propose_layout, read_grades, read_tables

RNG = np.random.default_rng(3)
RATERS = RNG.integers(2, 6, 25)
POSITIVE = RNG.binomial(RATERS, RNG.beta(0.5, 0.5, 25))
CROSSED = [[22, 4, 1], [3, 18, 5], [0, 2, 15]]


def by_case(grades):
    return pd.crosstab(grades.case, grades.grade).to_numpy().tolist()


def crossed(grades):
    wide = grades.to_frame().pivot(index="case", columns="rater", values="grade")
    counts = pd.crosstab(wide["rows"], wide["columns"])
    return counts.loc[[*grades.scale.labels], [*grades.scale.labels]].to_numpy().tolist()


def offered(path, option):
    rivals = propose_layout(path).rivals
    return next(rival.layout for rival in rivals if rival.option.endswith(option))


@pytest.mark.parametrize(
    "columns",
    [
        {"Raters": RATERS, "Positive": POSITIVE},
        {"Abnormal": POSITIVE, "No. of readers": RATERS},
        {"n_raters": RATERS, "n_neg": RATERS - POSITIVE},
        {"Positive": POSITIVE, "Negative": RATERS - POSITIVE, "Observers": RATERS},
    ],
)
def test_positives_out_of_a_number_of_raters(columns):
    grades = read_grades(pd.DataFrame({"Subject": range(1, 26), **columns}))
    assert grades.anonymous
    assert by_case(grades) == np.c_[RATERS - POSITIVE, POSITIVE].tolist()


@pytest.mark.parametrize(("total", "part"), [("Total", "Fracture"), ("m", "x"), ("Antal", "Syg")])
def test_a_column_that_never_passes_another_may_be_counted_out_of_it(total, part):
    table = pd.DataFrame({"Image": range(1, 26), total: RATERS, part: POSITIVE})
    grades = read_grades(table, layout=offered(table, f"--column total={total}"))
    assert by_case(grades) == np.c_[RATERS - POSITIVE, POSITIVE].tolist()


def test_numbered_cases_in_a_long_table_are_no_total():
    cases, raters = np.tile(np.arange(10, 35), 3), np.repeat(["AB", "CD", "EF"], 25)
    grades = np.tile(POSITIVE, 3) + (np.arange(75) % 7 == 0)
    table = pd.DataFrame({"Hofte": cases, "Læge": raters, "Tönnis": grades})
    assert read_grades(table).raters == ("AB", "CD", "EF")


def test_more_positives_than_raters_are_refused(save, refusal):
    path = save("case,m,x|1,3,2|2,3,4")
    assert "row 3" in refusal(path, columns="total=m")


def test_the_larger_of_two_counts_is_no_total(save):
    path = save("case,Normal,Abnormal|1,3,0|2,4,1|3,2,2")
    assert len(read_grades(path, layout="counts")) == 12


@pytest.mark.parametrize(
    "text",
    [
        ",B mild,B moderate,B severe|A mild,22,4,1|A moderate,3,18,5|A severe,0,2,15",
        ",severe (B),moderate (B),mild (B)|mild (A),1,4,22|moderate (A),5,18,3|severe (A),15,2,0",
        "Rater,low,medium,high|low,22,4,1|medium,3,18,5|high,0,2,15",
        ",3,2,1|1,1,4,22|2,5,18,3|3,15,2,0",
        ",I,II,III,Total|I,22,4,1,27|II,3,18,5,26|III,0,2,15,17|Total,25,24,21,70",
        ",I,II,III,|I,22,4,1,27|II,3,18,5,26|III,0,2,15,17|,25,24,21,70",
        ",,Berg,,,Total|,,1,2,3,|Lund,1,22,4,1,27|,2,3,18,5,26|,3,0,2,15,17|Total,,25,24,21,70",
    ],
)
def test_cross_tables(save, text):
    assert crossed(read_grades(save(text))) == CROSSED


@pytest.mark.parametrize(
    "text",
    [
        "22,4,1|3,18,5|0,2,15",
        "22,4,1,27|3,18,5,26|0,2,15,17|25,24,21,70",
        ",Berg=1,Berg=2,Berg=3|Lund=1,22,4,1|Lund=2,3,18,5|Lund=3,0,2,15",
    ],
)
def test_cross_tables_that_are_in_doubt(save, text):
    path = save(text)
    dataset = read_tables(path, layout=offered(path, "--layout cross-table"))
    assert crossed(dataset.grades["table"]) == CROSSED
    assert crossed(read_grades(path, layout=save(dataset.layout, "layout.toml"))) == CROSSED


def test_a_cross_table_with_other_words_across(save):
    path = save("Test,Disease present,Disease absent|Negative,6,45|Positive,40,9")
    assert crossed(read_grades(path)) == [[45, 6], [9, 40]]


def test_a_cross_table_with_percentages_is_refused(save, refusal):
    assert "not a count" in refusal(save(",yes,no|yes,40 (40%),9 (9%)|no,6 (6%),45 (45%)"))


def test_a_layout_that_names_the_rows_does_not_fit_more_rows(save, refusal):
    layout = offered(save("22,4|3,18"), "--layout cross-table")
    assert "names 2 rows of 3" in refusal(save("22,4|3,18|1,1"), layout=layout)


def test_numbered_cases_and_raters_are_no_cross_table(save):
    path = save(",Rater 1,Rater 2,Rater 3|Case 1,1,1,2|Case 2,3,3,3|Case 3,2,2,1")
    assert len(read_grades(path)) == 9


def test_comparisons_with_a_row_for_each_case_are_no_grades(refusal):
    first = RNG.integers(0, 10, 40)
    shown, won = np.c_[first, (first + RNG.integers(1, 10, 40)) % 10], RNG.integers(0, 2, 40)
    table = pd.DataFrame({"trial": np.arange(80) // 2, "rater": "Lund", "image": shown.ravel()})
    assert "left, right and choice" in refusal(table.assign(chosen=np.c_[won, 1 - won].ravel()))
