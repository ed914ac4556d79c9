"""Several tables, questions and files as one dataset."""

import hashlib

import pandas as pd
import pytest

from panelscale.errors import InputError
from panelscale.tables import read_cells, read_grades, read_tables

PAIRS = "left,right,choice|k1,k2,left|k2,k3,left|k1,k3,right"
GRADES = "question,case,rater,grade|KL,k1,A,0|KL,k2,A,2|cyst,k1,A,no|Cyst,k2,A,Y|cyst,k3,A,n"


@pytest.mark.parametrize(
    "text", [GRADES, "case,rater,KL,cyst,comment|k1,A,0,no,|k2,A,2,Y,blurred|k3,A,,n,"]
)
def test_several_questions_each_with_its_scale(save, text):
    grades = read_tables(save(text), scale=["KL=0..4"]).grades
    assert {q: (len(g.scale), g.grade.tolist()) for q, g in grades.items()} == {
        "KL": (5, [0, 2]),
        "cyst": (2, [0, 1, 0]),
    }
    assert str(read_tables(save(text), scale="0,1,2,3").grades["cyst"].scale) == "no < yes"


def test_questions_in_a_wide_table(save):
    grades = read_tables(save("case,question,A,B|1,KL,0,1|1,pain,mild,severe")).grades
    assert {q: str(g.scale) for q, g in grades.items()} == {"KL": "0 < 1", "pain": "mild < severe"}


def test_one_question_is_picked_or_named(save):
    assert len(read_grades(save(GRADES), question="kl")) == 2
    assert read_grades(save("case,A,B|1,1,2", "hip.csv")).question == "hip"
    assert read_grades(save("case,A,B|1,1,2"), question="Garden").question == "Garden"
    with pytest.raises(InputError, match="'cyst' and 'KL'"):
        read_grades(save(GRADES))


def test_a_question_spread_over_files_shares_one_scale(save):
    more = save("question,case,rater,grade|KL,k1,B,4|KL,k2,B,3", "more.csv")
    grades = read_tables(save(GRADES), more).grades["KL"]
    assert (grades.raters, grades.grade.tolist()) == (("A", "B"), [0, 4, 2, 3])


def test_a_table_given_twice(save, refusal):
    assert "is a copy of" in refusal(save(PAIRS), save(PAIRS.replace(",", "\t"), "table.tsv"))
    assert "already graded" in refusal(save(GRADES), save(GRADES, "copy.csv"))


def test_a_folder(save, tmp_path):
    save(PAIRS, "knee/severity.csv")
    save(GRADES, "knee/signs.csv")
    save("left,right,choice", "knee/none yet.csv")
    save("at,actor,action|1,2,3", "knee/audit.csv")
    save("Nothing to see", "knee/README.txt")
    save(
        "Case;Age;Smoker;Ward;kl;Image|K1;61,5;yes;a;II;x\\1.png|k2;NA;N;b;0;x/2.png|k3;70;;a;;",
        "knee/about.csv",
    )
    dataset = read_tables(tmp_path / "knee")
    assert (dataset.name, set(dataset.grades), set(dataset.comparisons)) == (
        "knee",
        {"KL", "cyst"},
        {"severity"},
    )
    expected = pd.DataFrame(
        {
            "Age": [61.5, None, 70],
            "Smoker": pd.array([True, False, None]),
            "Ward": ["a", "b", "a"],
            "KL": pd.Categorical(["2", "0", None], ["0", "1", "2"], ordered=True),
        },
        pd.Index(["k1", "k2", "k3"], name="case"),
    )
    pd.testing.assert_frame_equal(dataset.cases, expected)
    assert dataset.pictures == {"k1": tmp_path / "knee/x/1.png", "k2": tmp_path / "knee/x/2.png"}
    assert (
        dataset.hashes["severity.csv"]
        == hashlib.sha256((tmp_path / "knee/severity.csv").read_bytes()).hexdigest()
    )
    assert "Not read: README.txt and audit.csv." in dataset.notes
    assert not dataset.simulated


@pytest.mark.parametrize(
    ("name", "text", "is_grades"),
    [
        ("x.csv", "case,stars|k1,1|k2,2|k3,2", False),
        ("x.csv", "case,OKS,pain|k1,31,2|k2,40,5|k3,12,7", False),
        ("x.csv", "case,surgeon,OKS|k1,Al,2|k2,Bo,3|k3,Al,4", False),
        ("x.csv", "case,smoker,diabetic|k1,yes,no|k2,no,no|k3,yes,yes", False),
        ("cases.csv", "case,Ib,Jo|k1,1,2|k2,2,2|k3,3,3", False),
        ("grades.csv", "case,Ib,Jo|k1,1,2|k2,2,2|k3,3,3", True),
        ("x.csv", "case,Reader 1,Reader 2|k1,1,2|k2,2,2|k3,3,3", True),
    ],
)
def test_wide_grades_are_told_from_a_table_of_cases(save, name, text, is_grades):
    dataset = read_tables(save(PAIRS), save(text, name))
    assert (bool(dataset.grades), dataset.cases is None) == (is_grades, is_grades)


def test_raters_or_facts_when_nothing_tells(save, refusal):
    files = save(PAIRS), save("case,Ib,Jo|k1,1,2|k2,2,2|k3,3,3", "x.csv")
    assert "--layout cases" in refusal(*files)
    assert read_tables(*files, layout="cases-in-rows").grades["x"].raters == ("Ib", "Jo")
    assert list(read_tables(*files, layout="cases").cases) == ["Ib", "Jo"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case,age|001,50|001,60", "row 3: case '001' already has a row"),
        ("case,age|1,50|2,60|100,70", "like '1', but the judgements name them like '001'"),
        ("case,age|x,50", "must be the same"),
        ("case,age|001,50|002,>90|100,1|101,2|102,3", "row 3, column 'age': '>90'"),
        ('case,cost|001,"1,234"|002,987', "'1,234'"),
        ("case,age,age|001,1,2", "more than one column"),
    ],
)
def test_bad_tables_of_cases(save, refusal, text, cause):
    assert cause in refusal(save("winner,loser|001,002|002,100"), save(text, "cases.csv"))


def test_a_code_for_a_missing_grade_is_still_an_age(save):
    dataset = read_tables(
        save(GRADES), save("case,age,KL|k1,99,99|k9,1,2", "cases.csv"), missing=99
    )
    assert dataset.cases["age"].tolist() == [99, 1]
    assert dataset.cases["KL"].isna().tolist() == [True, False]
    assert "cases.csv: 1 case never judged: k9." in dataset.notes


def test_only_counted_rows_of_an_export(save, refusal):
    text = (
        "case,rater,grade,reading,status,seconds,answered_at,simulated|1,A,9,,warm_up,1,t,yes|"
        "1,A,4,1,undone,2,t,yes|1,A,1,1,counted,3,t,yes|2,A,,1,cannot_assess,4,t,yes|"
        "1,B,2,1,counted,5,t,yes|1,C,3,1,excluded,6,t,yes"
    )
    dataset = read_tables(save(text))
    assert dataset.simulated
    assert dataset.grades["table"].seconds.tolist() == [3, 5]
    assert "1 cannot_assess, 1 excluded, 1 undone and 1 warm_up" in repr(dataset)
    assert "row 3: 'undon' is no status" in refusal(save(text.replace("undone", "undon")))


def test_any_table_as_text(save):
    cells = read_cells(save("List||file;case;side|a.dcm ;001;|b.dcm;NA;L"))
    assert cells.to_dict("index") == {
        4: {"file": "a.dcm", "case": "001", "side": ""},
        5: {"file": "b.dcm", "case": "NA", "side": "L"},
    }


def test_questions_that_were_read_alike_share_one_note(save):
    rows = [f"{c},{r},{c},{q}" for q in ("KL", "JSN", "cyst") for c in "12" for r in "AB"]
    notes = read_tables(save("|".join(["case,rater,grade,question", *rows[:-1]]))).notes
    assert notes == (
        "table.csv, question 'cyst': 2 raters, 2 cases, scale 1 < 2, 3 grades.",
        "table.csv, questions 'JSN' and 'KL': each has 2 raters, 2 cases, scale 1 < 2, 4 grades.",
    )
