import asyncio
import os
from collections import Counter

import pandas as pd
import pytest
from django.db import DatabaseError
from django.test.utils import CaptureQueriesContext

from panelscale import InputError, read_tables
from panelscale.cli.app import main
from panelscale.store.database.queries import visible_item
from panelscale.store.models import Answer, AuditEntry, Case, Item, Link, Rater
from panelscale.store.protocol.phases import close, open_to_raters, warnings_about
from panelscale.store.rating.answers import Submission, sit
from panelscale.store.rating.consensus import settle
from panelscale.store.rating.items import issue_items
from panelscale.store.rating.people import invite, organiser_secret, revoke_organiser
from panelscale.store.results.dataset import read_study
from panelscale.store.results.export import write_exports
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.studies import GRADE, PAIR, YESNO, answer_all, make_study


def truthfully(question, left, right):
    if right:
        return "left" if left > right else "right"
    return str(int(left[1]) // 2) if question == "KL" else ("no", "yes")[left > "c2"]


@pytest.fixture
def judged(tmp_path):
    text = f"{PAIR}warm_up = 2\n{GRADE}resolve = 'consensus'\nrepeats = 1\n{YESNO}resolve = 'any'"
    folder, _ = make_study(tmp_path, text, raters="ABC")
    slips = {("KL", "c0"): "3", ("KL", "c1"): "3", ("bright", "c5"): None}
    with open_study(folder) as study:
        answer_all(study, "A", truthfully)
        answer_all(study, "B", lambda *item: slips.get(item[:2], truthfully(*item)))
        answer_all(study, "C", lambda question, left, right: "left" if right else None)
        Rater.objects.filter(name="C").update(excluded=True)
        settle(study, "KL", Case.objects.get(code="c0").pk, "1")
        yield study


def test_analysis_gets_counted_answers_only_and_says_so(judged):
    assert "still open" in read_study(judged.folder).notes[1]
    close(judged)
    dataset = read_study(judged.folder)
    pairs = dataset.comparisons["severity"]
    assert (len(pairs), pairs.raters) == (18, ("A", "B"))
    assert ((pairs.left > pairs.right) == (pairs.score == 1)).all()
    assert (len(dataset.grades["KL"]), len(dataset.grades["bright"])) == (14, 11)
    assert dataset.grades["KL"].scale.labels == ("0", "1", "2", "3")
    assert dataset.cases["KL"].tolist() == ["1", pytest.approx(float("nan"), nan_ok=True), *"1122"]
    assert dataset.resolve == {"KL": "consensus", "bright": "any"}
    assert dataset.notes == (
        "Only counted answers were analysed: 43 of 72 stored (left out: 6 warm-up, "
        "14 marked as not assessable, 9 from excluded raters or cases).",
        "KL: no consensus yet for 1 case on which the raters disagree.",
        "bright: 1 case that a rater could not assess took the others' answer.",
    )
    assert "2 raters gave 14 grades" in " ".join(dataset.protocol)
    assert all(path.is_file() for path in dataset.pictures.values())


def test_the_organisers_columns_are_typed_and_a_slip_stops_nothing(judged):
    for number in range(6):
        details = {"age": f"6{number}", "bmi": "2O" if number == 3 else "20", "pain": "yes"}
        Case.objects.filter(code=f"c{number}").update(details=details)
    dataset = read_study(judged.folder)
    assert dataset.cases["age"].to_dict() == {f"c{number}": 60 + number for number in range(6)}
    assert (dataset.cases["pain"].dtype, "bmi" in dataset.cases) == ("boolean", False)
    assert "'2O'" in dataset.notes[-1]


def test_exports_read_back_as_the_study_does(judged, tmp_path):
    Case.objects.filter(code="c4").update(excluded=True)
    write_exports(judged, tmp_path / "out")
    direct, exported = read_study(judged.folder), read_tables(tmp_path / "out")
    records = exported.grades | exported.comparisons
    for name, record in (direct.grades | direct.comparisons).items():
        pd.testing.assert_frame_equal(record.to_frame(), records[name].to_frame())
        assert "c4" not in record.cases + records[name].cases
    assert "'=blurred" in (tmp_path / "out/grades.csv").read_text("utf-8")


def test_an_export_replaces_only_an_export(judged, tmp_path):
    write_exports(judged, tmp_path)
    write_exports(judged, tmp_path)
    (tmp_path / "cases.csv").write_text("file,case")
    with pytest.raises(InputError, match="not an earlier export"):
        write_exports(judged, tmp_path)


def test_the_database_keeps_the_audit_log_and_one_answer_an_item(judged):
    for attempt in (
        lambda: AuditEntry.objects.update(actor="someone"),
        AuditEntry.objects.all().delete,
        Answer.objects.all().delete,
        lambda: Answer.objects.create(key="k", item=Item.objects.first(), value="x", seconds=1),
    ):
        with pytest.raises(DatabaseError), judged.transaction():
            attempt()


def test_the_stored_schedule_is_balanced_repeatable_and_unchanged_by_latecomers(tmp_path):
    def schedule(name):
        items = Item.objects.filter(rater__name=name).order_by("position")
        return list(items.values_list("left__code", "right__code"))

    with open_study(make_study(tmp_path / "one", cases=7, raters="A")[0]) as study:
        first = schedule("A")
        invite(study, ["B", "A"])
        assert schedule("A") == first != schedule("B")
    assert sorted(Counter(case for pair in first for case in pair).values()) == [3] * 6 + [4]
    with open_study(make_study(tmp_path / "two", cases=7, raters="A")[0]):
        assert schedule("A") == first


def test_a_mistyped_group_can_be_put_right(tmp_path):
    with open_study(make_study(tmp_path, f"{PAIR}{GRADE}group = 'readers'", raters="")[0]) as study:
        invite(study, ["A"], "reader")
        assert "No question is meant for 'reader'" in warnings_about(study)[0]
        assert "Nobody is in the group readers" in warnings_about(study)[1]
        invite(study, ["A"], "Readers")
        assert not warnings_about(study)
        assert [each.question for each in Rater.objects.get().assignments.order_by("pk")] == [
            "severity",
            "KL",
        ]
        with pytest.raises(InputError, match="questions of 'Readers' already"):
            invite(study, ["A"], "others")


def test_several_studies_in_one_process_and_in_a_notebook(tmp_path):
    async def count_cases():
        with open_study(make_study(tmp_path / "one", cases=3)[0]):
            with open_study(make_study(tmp_path / "two", cases=4)[0]):
                inner = Case.objects.count()
            return Case.objects.count(), inner

    assert asyncio.run(count_cases()) == (3, 4)


def test_opening_needs_checked_pictures_and_freezes_the_protocol(tmp_path):
    folder, _ = make_study(tmp_path, opened=False)
    with open_study(folder) as study:
        with pytest.raises(InputError, match="not been checked"):
            open_to_raters(study)
        open_to_raters(study, images_checked=True)
        toml = folder / "study.toml"
        toml.write_text(toml.read_text().replace("127.0.0.1", "localhost"))
        assert warnings_about(study) == []
        assert "localhost" in invite(study, ["C"])[0].link
        toml.write_text(toml.read_text().replace("brighter", "darker"))
        assert study.protocol().questions[0].prompt == "Which is brighter?"
        assert "frozen" in warnings_about(study)[0]
        close(study)
        for late in (close, open_to_raters, lambda study: invite(study, ["D"])):
            with pytest.raises(InputError, match="closed"):
                late(study)


def test_a_closed_study_shows_no_picture(tmp_path):
    with open_study(make_study(tmp_path, raters="A")[0]) as study:
        link = Link.objects.get()
        item = issue_items(link.rater_id, study.protocol())[0].key
        assert visible_item(link.rater_id, item)
        close(study)
        assert not visible_item(link.rater_id, item)


def test_secrets_are_hashed_and_files_are_the_owners_alone(tmp_path):
    folder, links = make_study(tmp_path)
    with open_study(folder) as study:
        first = organiser_secret(study)
        assert organiser_secret(study) == first
        revoke_organiser(study)
        secrets = [first, organiser_secret(study), links["A"].partition("#")[2]]
        assert len(set(secrets)) == 3
        assert not [secret for secret in secrets if secret in str(list(Link.objects.values()))]
        for path in [folder, *folder.rglob("*")]:
            assert os.name == "nt" or not path.stat().st_mode & 0o077, path
            assert path.is_dir() or secrets[2].encode() not in path.read_bytes()


@only_on("sqlite")
def test_saving_an_answer_reads_no_whole_table(tmp_path):
    with open_study(make_study(tmp_path)[0]) as study:
        link, connection = Link.objects.first(), study.database.connection
        with CaptureQueriesContext(connection) as queries, sit(study, link) as sitting:
            key = sitting.next_items()[0].key
            sitting.answer(Submission(key=key, item=key, value="left", seconds=1))
        reads = [query["sql"] for query in queries if query["sql"].startswith("SELECT")]
        plans = [
            connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall() for sql in reads
        ]
    slow = {step[-1] for plan in plans for step in plan if not step[-1].startswith("SEARCH")}
    assert slow == {"SCAN store_state"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("study status {0}/nowhere", "is not a study"),
        ("study import {0} {0}/nowhere", "does not exist"),
        ("study import {0} {0}/../empty", "Nothing in"),
        ("study invite {0} a", "called A already"),
        ("study invite {0}", "at least one rater"),
        ("study revoke {0} A Z", "No rater is called Z"),
        ("study open {0}", "--images-checked"),
        ("study close {0}", "not open"),
        ("analyze {0}", "no counted answers"),
    ],
)
def test_mistaken_commands_say_why_and_change_nothing(tmp_path, capsys, command, message):
    folder, _ = make_study(tmp_path, opened=False)
    (tmp_path / "empty").mkdir()
    words = [word.format(folder) for word in command.split()]
    assert main(words) == 2
    assert message in capsys.readouterr().err
    with open_study(folder):
        assert (Case.objects.count(), Link.objects.filter(revoked=False).count()) == (6, 2)


@only_on("sqlite")
@pytest.mark.parametrize("damage", ["missing", "cannot be used"])
def test_a_lost_database_is_not_replaced_by_an_empty_one(tmp_path, damage):
    database = make_study(tmp_path)[0] / "study.sqlite3"
    database.unlink() if damage == "missing" else database.write_bytes(b"not a database" * 99)
    with pytest.raises(InputError, match=damage), open_study(database.parent):
        pass
