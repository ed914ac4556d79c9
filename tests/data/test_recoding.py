from itertools import product

import pandas as pd
import pytest

import panelscale as ps
from panelscale.analysis.job import Job
from panelscale.analysis.options import Options
from panelscale.analysis.sources import gather
from panelscale.data.codes import coarser_levels


def read(answers, scale=None, extra=None, **options):
    """Two raters who give the same `answers`, by question, to the cases 0, 1, 2…"""
    rows = [
        {"case": case, "rater": rater, "question": question, "grade": grade}
        | {name: column[case] for name, column in (extra or {}).items()}
        for question, given in answers.items()
        for case, grade in enumerate(given.split(","))
        for rater in "AB"
    ]
    return gather((pd.DataFrame(rows),), Options(scale=scale, **options))


def given(record):
    return record.to_frame().query("rater == 'A'").iloc[:, 2].tolist()


def test_a_merge_is_for_each_question_that_has_the_grades_and_for_its_truth():
    answers = {"AO": "A1,A2,A3,B1", "side": "left,right,left,left"}
    merged = read(answers, extra={"truth": ["a2", "A1", "B1", "C1"]}, merge="A=a1 + A2+A3")
    assert given(merged.grades["AO"]) == ["A", "A", "A", "B1"]
    assert merged.grades["AO"].scale == ps.Scale(("A", "B1"), False)
    assert [*merged.truth["AO"].values()] == ["A", "A", "B1", "C1"]
    assert given(merged.grades["side"]) == answers["side"].split(",")


def test_a_merge_keeps_the_order_and_a_diagnosis_and_may_name_its_question():
    answers = {"KL": "0,1,2,3", "JSN": "0,1,2,3"}
    merged = read(answers, extra={"truth": [0, 0, 1, 1]}, merge=["kl=low=0+1", "KL=high=2+3"])
    assert merged.grades["KL"].scale == ps.Scale(("low", "high"))
    assert [*merged.truth["KL"].values()] == ["0", "0", "1", "1"]
    assert len(merged.grades["JSN"].scale) == 4


def test_a_grade_may_hold_a_plus():
    merged = read({"HER2": "0,1+,2+,3+"}, "0,1+,2+,3+", merge="positive=2++3+")
    assert given(merged.grades["HER2"]) == ["0", "1+", "positive", "positive"]


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ({"merge": "1+2"}, "NEW=OLD"),
        ({"merge": "x=1+7"}, "fits no question"),
        ({"merge": "x=0+2"}, "not neighbours"),
        ({"merge": "3=0+1"}, "already another grade"),
        ({"merge": "x=0+1+2+3"}, "one grade"),
        ({"total": "sum=KL"}, "two or more"),
        ({"total": "sum=KL+KL"}, "two or more"),
        ({"total": "sum=KL+size"}, "The questions are"),
        ({"total": "kl=KL+pain"}, "already a question"),
        ({"total": "sum=KL+pain"}, "not numbers"),
    ],
)
def test_a_rule_that_does_not_fit_is_refused(option, reason):
    with pytest.raises(ps.InputError, match=reason):
        read({"KL": "0,1,2,3", "pain": "mild,mild,severe,none"}, **option)


def test_a_total_adds_the_points_of_readings_that_have_every_part():
    answers = {"a": "1,2,3,3", "b+c": "II,I,,III", "d": "yes,no,no,yes"}
    dataset = read(answers, total="all=A + b+c + d")
    assert given(dataset.grades["all"]) == ["4", "3", "7"]
    assert dataset.grades["all"].scale.labels == ("3", "4", "5", "6", "7")
    assert "Left out 2 readings" in dataset.notes[-1]


def test_a_total_is_reported_in_full_and_its_parts_briefly():
    dataset = read(dict.fromkeys("abcdefg", "1,2,3"), total="sum=a+b+c+d+e+f+g")
    job = Job(dataset, Options(), [])
    assert [name for name in job.questions if not job.is_brief(name)] == ["sum"]


def test_a_long_total_is_a_measurement_in_each_condition():
    rows = product(range(3), "AB", "ab", ["CT", "MRI"])
    table = pd.DataFrame(rows, columns=["case", "rater", "question", "condition"])
    table["grade"] = 10 * table["case"] + (table["condition"] == "MRI") * 10
    found = gather((table,), Options(total="sum=a+b")).asked["sum"]
    assert {c: given(r) for c, r in found.items()} == {"CT": [0, 20, 40], "MRI": [20, 40, 60]}


@pytest.mark.parametrize(
    ("labels", "levels"),
    [
        ("31A1,31A2,31B1,32A1,normal", ["31A,31A,31B,32A,normal", "31,31,31,32,normal"]),
        ("31-A1.1,31-A1.2,31-A2.1,31-B1.1", ["31-A1,31-A1,31-A2,31-B1", "31-A,31-A,31-A,31-B"]),
        ("11.1,11.2,12.1", ["11,11,12"]),
        ("I,II,IIIA,IIIB", ["I,II,III,III"]),
        ("Type A1,Type A2,Type B1", ["Type A,Type A,Type B"]),
        ("T1,T2,T3", []),
        ("kind A,kind B,other", []),
        ("class 1,class 2,other", []),
        ("1-2 mm,1-3 mm,2-4 mm", []),
    ],
)
def test_the_levels_of_a_code(labels, levels):
    assert [*map(",".join, coarser_levels(ps.Scale(tuple(labels.split(",")), False)))] == levels
