"""Conditions, rounds, screens of several questions, and what raters never see."""

from collections import Counter
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db.models import F

import panelscale as ps
from panelscale import InputError
from panelscale.design.schedule import balanced_orders
from panelscale.store.cases.curating import Change, change_cases
from panelscale.store.cases.importing import import_cases
from panelscale.store.models import Answer, Case, Link, View, random_key
from panelscale.store.protocol.phases import open_to_raters, warnings_about
from panelscale.store.protocol.reading import parse_protocol, start_study
from panelscale.store.rating.answers import Refused, Submission, sit
from panelscale.store.rating.people import describe_rater, invite
from panelscale.store.rating.status import read_status
from panelscale.store.results.dataset import read_study
from panelscale.store.results.export import write_exports
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.studies import GRADE, PAIR, YESNO, answer_all, draw_cases, make_study, stored_answers

TWO = 'conditions = ["before", "after"]\n'
ANGLE = '[[question]]\nname = "tilt"\nkind = "number"\nprompt = "?"\nrange = [-5, 90]\n'
TYPE = '[[question]]\nname = "AO"\nkind = "category"\nprompt = "?"\nscale = ["B", "A", "C"]\n'
BESIDE = "same_screen = true\n"


def sitting_of(study, name):
    return sit(study, Link.objects.get(rater__name=name, revoked=False))


def send(sitting, value, *others, reason=""):
    item, key = sitting.next_items()[0].key, random_key()
    sitting.answer(
        Submission(key=key, item=item, value=value, others=[*others], reason=reason, seconds=1)
    )
    return key


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_each_condition_is_in_each_place_and_after_each_other_equally_often(count):
    orders = balanced_orders(count)
    places = Counter(place for order in orders for place in enumerate(order))
    steps = Counter(step for order in orders for step in pairwise(order))
    assert (len(places), len(steps)) == (count**2, count * (count - 1))
    assert len(set(places.values())) == len(set(steps.values())) == 1


@only_on("sqlite")
def test_orders_are_counterbalanced_within_each_group(tmp_path):
    text = f'{TWO}order = "counterbalanced"\n{GRADE}{PAIR}'
    with open_study(make_study(tmp_path, text, cases=2, raters="")[0]) as study:
        for name, group in zip("ABCD", ["old", "young", "Old", "young"], strict=True):
            invite(study, [name], group)
        asked = {r.name: [q[0] for q in r.questions] for r in read_status(study).raters}
    first = ["KL (before)", "severity (before)", "KL (after)", "severity (after)"]
    assert asked["A"] == asked["D"] == first
    assert asked["B"] == asked["C"] == first[2:] + first[:2]


def test_a_round_waits_for_its_time_and_then_closes_the_one_before(tmp_path):
    folder, _ = make_study(tmp_path, f"{TWO}wait_days = 14\n{GRADE}", cases=3, raters="A")
    with open_study(folder) as study:
        with sitting_of(study, "A") as sitting:
            assert [item.question for item in sitting.next_items()] == ["KL (before)"] * 3
            sitting.undo([send(sitting, "1") for _ in range(3)][-1])
            last = send(sitting, "2")
        (rater,) = read_status(study).raters
        assert rater.returns == Answer.objects.get(key=last).at + timedelta(days=14)
        for days, expected in [(13.9, []), (0.2, ["KL (after)"] * 3)]:
            Answer.objects.update(at=F("at") - timedelta(days=days))
            with sitting_of(study, "A") as sitting:
                assert [item.question for item in sitting.next_items()] == expected
        with sitting_of(study, "A") as sitting:
            with pytest.raises(Refused):
                sitting.undo(last)
            send(sitting, "3")
            assert len(sitting.next_items()) == 2


@only_on("sqlite")
def test_a_second_round_repeats_every_item_once_also_for_a_case_included_late(tmp_path):
    text = f"second_round = true\n{GRADE}repeats = 2\nwarm_up = 1\n{TYPE}{BESIDE}{PAIR}"
    with open_study(make_study(tmp_path, text, cases=8, raters="")[0]) as study:
        late = dict(View.objects.filter(case__code__in=["c0", "c1"]).values_list("pk", "picture"))
        change_cases(study, Change(action="exclude", views=late, reason="Hips"))
        invite(study, ["A"])
        change_cases(study, Change(action="include", views=late, reason="Knees"))
        with sitting_of(study, "A") as sitting:
            while items := sitting.next_items():
                code = Case.objects.get(pk=items[0].left).code
                send(sitting, *(["left"] if items[0].right else ["1", "ABC"[int(code[1]) % 3]]))
    answers = stored_answers(study.folder).query("status == 'counted'")
    assert answers["reading"].is_monotonic_increasing
    types = answers.query("question == 'AO'")
    first, second = (own["left"].tolist() for _, own in types.groupby("reading"))
    assert sorted(first) == sorted(second) == [f"c{number}" for number in range(8)]
    assert first != second
    assert types["value"].tolist() == ["ABC"[int(code[1]) % 3] for code in types["left"]]
    pairs = [
        own[["left", "right"]].to_numpy()
        for _, own in answers.dropna(subset="right").groupby("reading")
    ]
    assert (pairs[0] == pairs[1][:, ::-1]).all()


@only_on("sqlite")
def test_a_condition_is_read_again_before_the_next_begins(tmp_path):
    folder, _ = make_study(tmp_path, f"{TWO}second_round = true\n{GRADE}", cases=2, raters="A")
    with open_study(folder) as study:
        answer_all(study, "A", lambda *_: "1")
    assert stored_answers(folder)[["question", "reading"]][::2].to_numpy().tolist() == [
        [f"KL ({when})", reading] for when in ("before", "after") for reading in (1, 2)
    ]


@only_on("sqlite")
def test_the_template_for_training_asks_again_after_two_weeks(tmp_path):
    start_study(folder := tmp_path / "study", "training")
    protocol = folder / "study.toml"
    protocol.write_text(protocol.read_text().replace("lock_seconds = 1", "lock_seconds = 0"))
    with open_study(folder) as study:
        import_cases(study, *draw_cases(tmp_path / "pictures", 4))
        assert warnings_about(study) == []
        open_to_raters(study, images_checked=True)
        invite(study, ["A"])
        for grade, days in [("1", 13), ("2", 1), ("3", 0)]:
            answer_all(study, "A", lambda *_, grade=grade: grade)
            Answer.objects.update(at=F("at") - timedelta(days=days))
    counted = stored_answers(folder).query("status == 'counted'")
    assert counted.value_counts(["question", "value"]).to_dict() == {
        ("grade (before)", "1"): 4,
        ("grade (after)", "3"): 4,
    }


def test_a_screen_is_stored_and_undone_as_one(tmp_path):
    folder, _ = make_study(tmp_path, GRADE + ANGLE + BESIDE + TYPE + BESIDE, cases=2, raters="A")
    with open_study(folder) as study, sitting_of(study, "A") as sitting:
        for wrong in (["1"], ["1", "5"], ["1", "91", "A"], ["1", "nan", "A"], ["1", "", "A"]):
            with pytest.raises(Refused):
                send(sitting, *wrong)
        sitting.undo(send(sitting, "1", "5", "A"))
        send(sitting, "2", "-4.5", "B")
        send(sitting, "3", "", "C", reason="No scale")
        assert (sitting.next_items(), len(sitting.undoable())) == ([], 2)
    answers = stored_answers(folder)
    assert answers["value"].tolist() == ["1", "5", "A", "2", "-4.5", "B", "3", "", "C"]
    assert answers["status"].tolist() == ["undone"] * 3 + ["counted"] * 4 + [
        "cannot_assess",
        "counted",
    ]
    assert answers["left"].tolist()[3:] == answers["left"][[3] * 3 + [6] * 3].tolist()


@only_on("sqlite")
@pytest.mark.parametrize(
    ("heading", "cells", "questions", "warning"),
    [
        ("Truth", "A b C B A1", ["AO"], "The truth of c4 ('A1') is not an answer"),
        ("truth", "0 1 2 3 2", ["KL"], None),
        ("truth", "10.5 20 30 40 50", ["tilt"], None),
        ("truth", "yes no Y no no", ["KL", "bright", "tilt"], "truth for KL, bright and tilt"),
        ("truth OA", "A B C B A", [], "The column truth OA names no question"),
    ],
)
def test_a_truth_goes_only_to_the_questions_that_it_suits(
    tmp_path, heading, cells, questions, warning
):
    answers = {"KL": "0123", "AO": "ABCA", "bright": ["yes", "no"] * 2, "tilt": [*"148", "2.5"]}
    folder, _ = make_study(tmp_path, GRADE + TYPE + YESNO + ANGLE, cases=5, raters="A")
    rows = "".join(f"c{n},{cell}\n" for n, cell in enumerate(cells.split()))
    (tmp_path / "more.csv").write_text(f"case,{heading}\n{rows}")
    with open_study(folder) as study:
        answer_all(study, "A", lambda question, case, _: answers[question][int(case[1]) % 4])
        import_cases(study, tmp_path / "more.csv")
        assert [warning in each for each in warnings_about(study)] == [True] * bool(warning)
        write_exports(study, tmp_path / "out")
    for data in (read_study(folder), ps.read_tables(tmp_path / "out")):
        assert sorted(data.truth) == questions


@only_on("sqlite")
def test_a_study_and_its_exports_give_the_same_roles(tmp_path):
    def judge(question, case, _):
        number = int(case[1])
        return {
            "K": str(number % 4),
            "t": f"{10.5 * number + ord(name) % 5 / 10}",
            "A": "ABC"[number % 3],
        }[question[0]]

    folder, _ = make_study(tmp_path, TWO + GRADE + ANGLE + 'unit = "deg"\n' + TYPE, raters="")
    rows = "".join(f"c{n},P{n // 2},{n % 4},{'CAB'[n % 3]},{60 + n}\n" for n in range(6))
    (tmp_path / "more.csv").write_text(f"case,Patient,truth KL,Truth: AO,age\n{rows}")
    with open_study(folder) as study:
        invite(study, ["A", "B"], "residents", experience=2)
        invite(study, ["C"])
        describe_rater(study, "C", "consultants", 20.5)
        for name in "ABC":
            answer_all(study, name, judge)
        assert import_cases(study, tmp_path / "more.csv").described == 6
        write_exports(study, tmp_path / "out")
    for data in (read_study(folder), ps.read_tables(tmp_path / "out")):
        assert data.conditions["tilt (after)"] == ("tilt", "after")
        assert list(data.measurements) == ["tilt (before)", "tilt (after)"]
        assert data.measurements["tilt (after)"].value.max() == 52.7
        assert data.measurements["tilt (after)"].unit == "°"
        patients = [data.patients[f"c{n}"] for n in range(6)]
        assert (patients[::2], len(set(patients) - {"P0"})) == (patients[1::2], 3)
        assert {name: truth["c1"] for name, truth in data.truth.items()} == {
            f"{name} ({when})": truth
            for name, truth in [("KL", "1"), ("AO", "A")]
            for when in ("before", "after")
        }
        assert data.groups == {"A": "residents", "B": "residents", "C": "consultants"}
        assert data.raters["experience"].tolist() == [2, 2, 20.5]
        assert set(data.cases) - {"patient"} == {"age", "side"}
        assert [data.grades[f"{q} (after)"].scale.ordered for q in ("KL", "AO")] == [True, False]


@only_on("sqlite")
def test_exports_say_what_numbers_stand_for(tmp_path):
    text = GRADE.replace("0, 1, 2, 3", '-1, 0, "some", 2') + TYPE.replace(
        '"B", "A", "C"', "1, 2, 3"
    )
    with open_study(make_study(tmp_path, text + ANGLE, raters="A")[0]) as study:
        answer_all(study, "A", lambda q, case, _: "2" if q == "KL" else str(1 + int(case[1]) % 3))
        write_exports(study, tmp_path / "out")
    data = ps.read_tables(tmp_path / "out")
    assert data.grades["KL"].scale.labels == ("-1", "0", "some", "2")
    assert (data.grades["AO"].scale.ordered, list(data.measurements)) == (False, ["tilt"])
    assert ps.read_tables(tmp_path / "out", scale="AO=1..3").grades["AO"].scale.ordered


@only_on("sqlite")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRADE + BESIDE, "must follow a question about one case"),
        (PAIR + GRADE + BESIDE, "must follow a question about one case"),
        (f"wait_days = 3\n{GRADE}", "to wait between"),
        (f'{TWO}{GRADE}conditions = ["CT"]', 'under "CT", which is not'),
        ('conditions = [{name = "a", instruction = "b"}, "c"]', "use 'instructions'"),
        (ANGLE.replace("-5", "95"), "lowest and then the highest"),
        (f'{ANGLE}measure = "length"\nunit = "inch"', "mm or cm"),
        (f'{GRADE}unit = "mm"', "no meaning"),
    ],
)
def test_a_design_that_cannot_be_run_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        parse_protocol(f'title = "A"\n{text}')
