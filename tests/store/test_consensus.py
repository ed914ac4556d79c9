import pandas as pd
import pytest

from panelscale import InputError, analyze, measure_agreement
from panelscale.store.models import Case, Rater
from panelscale.store.rating.consensus import disagreements, settle
from panelscale.store.rating.exclusion import exclude_rater, restore_rater
from panelscale.store.rating.people import invite
from panelscale.store.results.dataset import read_study
from panelscale.store.results.export import export_tables, write_exports
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.panels import Truth, make_text_study
from tests.studies import GRADE, PAIR, YESNO, answer_all

CASES = 16
SEVERITY = Truth(CASES).severity
QUESTIONS = f"{PAIR}per_case = 5\n{GRADE}resolve = 'consensus'\n{YESNO}resolve = 'any'"
SLIPS = {("KL", "c0"): "3", ("KL", "c1"): "0", ("bright", "c0"): "no", ("bright", "c1"): "yes"}


def judge(question, left, right):
    number = int(left[1:])
    if right:
        return "left" if SEVERITY[left] > SEVERITY[right] else "right"
    return str(number % 4) if question == "KL" else ("yes", "no", "no")[number % 3]


@pytest.fixture
def study(tmp_path):
    with open_study(make_text_study(tmp_path, QUESTIONS, CASES, "AB")[0]) as study:
        answer_all(study, "A", judge)
        answer_all(study, "B", lambda *item: SLIPS.get(item[:2], judge(*item)))
        yield study


def settle_case(study, code, value, question="KL"):
    settle(study, question, Case.objects.get(code=code).pk, value)


def waiting(study):
    verdicts = disagreements(study, study.protocol().question("KL"))
    return {verdict.code: verdict.given for verdict in verdicts if verdict.is_open}


def exported(study, question):
    return export_tables(study)["cases.csv"][question].tolist()[:4]


def test_settling_keeps_the_original_grades_and_their_agreement(study):
    assert waiting(study) == {"c0": {"A": "0", "B": "3"}, "c1": {"A": "1", "B": "0"}}
    assert exported(study, "KL") == ["", "", "2", "3"]
    grades = export_tables(study)["grades.csv"]
    settle_case(study, "c0", "1")
    settle_case(study, "c0", "2")
    assert [*waiting(study)] == ["c1"]
    assert exported(study, "KL") == ["2", "", "2", "3"]
    tables, dataset = export_tables(study), read_study(study.folder)
    pd.testing.assert_frame_equal(tables["grades.csv"], grades)
    assert tables["audit.csv"]["detail"].iloc[-1] == "KL, case c0: 2 (was 1)"
    assert measure_agreement(dataset.grades["KL"]).at["percent", "value"] == 14 / 16
    assert "on 2 of 16 cases seen by two or more, and a consensus was recorded for 1" in " ".join(
        dataset.protocol
    )


def test_any_yes_makes_a_yes(study):
    assert exported(study, "bright") == ["yes", "yes", "no", "yes"]


def test_a_later_grade_brings_a_settled_case_back(study):
    settle_case(study, "c0", "1")
    invite(study, ["C"])
    answer_all(study, "C", judge)
    assert waiting(study)["c0"] == {"A": "0", "B": "3", "C": "0"}
    assert exported(study, "KL")[0] == "1"
    assert "changed for 1 settled case" in " ".join(read_study(study.folder).notes)
    settle_case(study, "c0", "0")
    assert "c0" not in waiting(study)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (("c0", "7"), "not one of the possible answers"),
        (("c2", "1"), "do not disagree"),
        (("c0", "no", "bright"), "not settled by consensus"),
    ],
)
def test_only_a_disagreement_can_be_settled_and_only_on_the_scale(study, attempt, message):
    with pytest.raises(InputError, match=message):
        settle_case(study, *attempt)


def in_order(table):
    return table.sort_values(list(table.columns), ignore_index=True)


@only_on("sqlite")
@pytest.mark.usefixtures("short_chains")
def test_the_study_and_its_exports_explain_alike_from_the_settled_grades(study, tmp_path):
    settle_case(study, "c0", "2")
    write_exports(study, tmp_path / "out")
    direct = analyze(study.folder).tables
    from_files = analyze(tmp_path / "out").tables
    assert "explanation" in direct
    for name, table in direct.items():
        pd.testing.assert_frame_equal(in_order(table), in_order(from_files[name]), obj=name)
    settle_case(study, "c0", "0")
    changed = [
        name
        for name, table in analyze(study.folder).tables.items()
        if not table.equals(direct[name])
    ]
    assert changed
    assert all(name.startswith("explanation") for name in changed), changed


def test_an_exclusion_is_recorded_reported_and_can_be_undone(study):
    before, rater = export_tables(study), Rater.objects.get(name="B").pk
    for reason in ("  ", "x" * 301, "a\0b"):
        with pytest.raises(InputError, match="Say why"):
            exclude_rater(study, rater, reason)
    exclude_rater(study, rater, "guessed")
    tables, dataset = export_tables(study), read_study(study.folder)
    for name in ("grades.csv", "comparisons.csv"):
        statuses = tables[name].groupby("rater")["status"].agg(set)
        assert statuses.to_dict() == {"A": {"counted"}, "B": {"excluded"}}
    assert (exported(study, "KL"), waiting(study)) == ([*"0123"], {})
    assert dataset.comparisons["severity"].raters == ("A",)
    assert "The organiser excluded the answers of B (“guessed”)." in dataset.protocol

    restore_rater(study, rater)
    restore_rater(study, rater)
    after = export_tables(study)
    assert after.pop("audit.csv")[["action", "detail"]].to_numpy().tolist()[-2:] == [
        ["rater excluded", "B: guessed"],
        ["exclusion undone", "B"],
    ]
    assert all(table.equals(before[name]) for name, table in after.items())


def test_a_case_that_only_one_rater_could_assess_waits_to_be_settled(tmp_path):
    with open_study(make_text_study(tmp_path, QUESTIONS, 4, "AB")[0]) as study:
        answer_all(study, "A", judge)
        answer_all(study, "B", lambda *item: None if item[1:] == ("c2", None) else judge(*item))
        assert (waiting(study), exported(study, "KL")) == ({"c2": {"A": "2"}}, ["0", "1", "", "3"])
        notes = " ".join(read_study(study.folder).notes)
        assert "KL: no consensus yet for 1 case that only one rater could assess." in notes
        assert "bright: 1 case that a rater could not assess took the others' answer." in notes
        settle_case(study, "c2", "2")
        assert (waiting(study), exported(study, "KL")) == ({}, [*"0123"])
