"""What the organiser's forms and uploads do, and what they refuse."""

import io
import zipfile

import pandas as pd
import pytest
from django.db.models import F

from panelscale.store.layout import PICTURE_JOB, UPLOADS
from panelscale.store.models import AuditEntry, View
from panelscale.store.protocol.reading import parse_protocol, template_text
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.organising import Organiser
from tests.studies import (
    GRADE,
    PAIR,
    PATIENT,
    Client,
    all_records,
    draw_cases,
    make_study,
    write_protocol,
)

NUMBERS = {"lock_seconds": 0, "warm_up": 0, "repeats": 0}
YESNO = {"name": "implant", "prompt": "Is there an implant?", **NUMBERS}


@pytest.fixture
def folder(tmp_path):
    return write_protocol(tmp_path / "study", "# Agreed at the meeting\n" + PAIR + GRADE)


@pytest.fixture
def organiser(folder, serve):
    return Organiser(serve(folder).organiser_link)


@pytest.fixture
def files(tmp_path):
    pictures, _ = draw_cases(tmp_path / "pictures", 4)
    return {path.name: path.read_bytes() for path in sorted(pictures.iterdir())}


def written(folder):
    return parse_protocol((folder / "study.toml").read_text(encoding="utf-8"))


def cases_in(folder, *fields):
    with open_study(folder):
        return list(
            View.objects.annotate(code=F("case__code"), side=F("case__side"))
            .order_by("pk")
            .values_list(*fields)
        )


@only_on("sqlite")
def test_questions_are_added_changed_moved_and_removed(organiser, folder):
    organiser.submit("questions/new/yesno", YESNO | {"resolve": "any"})
    scale = {"grade": ["no", "", "yes"], "description": ["", "", "Much"], "example": [""] * 3}
    organiser.submit("questions/1", {"name": "OA", "prompt": "Worn?", **NUMBERS, **scale})
    organiser.submit("questions/arrange", {"up": 2})
    assert [each.name for each in written(folder).questions] == ["severity", "implant", "OA"]
    assert "# Agreed at the meeting" in (folder / "study.toml").read_text()
    organiser.submit("questions/arrange", {"ticked": [0]})
    implant, grade = written(folder).questions
    assert (implant.resolve, grade.answers, grade.scale[1].description) == (
        "any",
        ("no", "yes"),
        "Much",
    )
    organiser.submit("questions/arrange", {"ticked": [0, 1]})
    organiser.submit("questions/new/yesno", YESNO)
    assert [each.name for each in written(folder).questions] == ["implant"]


@only_on("sqlite")
def test_a_template_replaces_the_questions_and_keeps_the_title(organiser, folder):
    address = written(folder).public_url
    for name in ("knee", "hip", "pairs", "grades"):
        page = organiser.submit("questions/template", {"template": name})
        now, template = written(folder), parse_protocol(template_text(name))
        kept = {"title": "A test", "public_url": address, "seed": 5, "mirror_left": True}
        assert now == template.model_copy(update=kept)
        assert "Left sides are mirrored; that is set under" in page


@only_on("sqlite")
def test_a_refused_form_keeps_what_was_typed_and_saves_nothing(organiser, folder):
    before = written(folder)
    for kind, fields, complaint in [
        ("yesno", {"name": "kl"}, 'the “Short name” "kl" twice'),
        (
            "pair",
            {"per_case": 1, "pairing": "random", "stop_at_reliability": 0.9},
            "“Stop at this reliability” needs “How pairs are chosen” to be adaptive",
        ),
        ("yesno", {"name": "side"}, "a column of the exports"),
        ("yesno", {"lock_seconds": "nan"}, "Enter a number"),
        ("yesno", {"name": "a\0b"}, "Null characters"),
        ("yesno", {"revision": "older"}, "have changed since"),
        (
            "grade",
            {"grade": "1", "description": "", "example": ""},
            "“Grades” must list at least two",
        ),
        ("grade", {"grade": [*"12"], "description": [*"ab"], "example": [*"ab"]}, "nor the id"),
    ]:
        page = organiser.submit(f"questions/new/{kind}", YESNO | fields)
        assert complaint in page
        assert "Is there an implant?" in page
    assert written(folder) == before


@only_on("sqlite")
def test_a_slip_in_the_file_is_explained(organiser, folder):
    (folder / "study.toml").write_text("title = A test")
    assert "is not valid TOML" in organiser.read("")


def test_an_amendment_is_recorded_and_reaches_the_raters(tmp_path, serve):
    folder, links = make_study(tmp_path, PAIR + GRADE)
    organiser, rater = Organiser(serve(folder).organiser_link), Client(links["A"])
    reworded = {"prompt": "Which is lighter?", "name": "other", "per_case": 1, "lock_seconds": 0}
    regraded = {"grade": [*"0132"], "description": [""] * 4, "example": [""] * 4, "reason": "Why"}
    before = all_records(folder)
    assert "give a reason" in organiser.submit("questions/0", reworded)
    assert "cannot change" in organiser.submit("questions/1", YESNO | regraded)
    assert "cannot be removed" in organiser.submit("questions/arrange", {"ticked": 1, "reason": 1})
    assert "cannot change" in organiser.submit("questions/arrange", {"up": 1, "reason": "Why"})
    assert all_records(folder) == before

    assert "It was unclear" in organiser.submit(
        "questions/0", reworded | {"reason": "It was unclear"}
    )
    organiser.submit("questions/new/yesno", YESNO | {"reason": "Forgotten"})
    assert rater.items()[0]["questions"][0]["prompt"] == "Which is lighter?"
    with open_study(folder) as study:
        assert study.protocol() == written(folder)
        assert (study.protocol().questions[0].name, study.protocol().questions[0].per_case) == (
            "severity",
            3,
        )
        assert [
            each.detail for each in AuditEntry.objects.filter(action="amended").order_by("pk")
        ] == [
            "prompt of severity from 'Which is brighter?' to 'Which is lighter?'. "
            "Reason: It was unclear",
            "added implant. Reason: Forgotten",
        ]
    assert len(all_records(folder)["Assignment"]) == 2 * 3


def test_links_are_made_renewed_and_revoked(organiser, folder):
    def link_in(page):
        return page.partition('id="link-1" value="')[2].partition('"')[0]

    first = link_in(organiser.submit("raters/invite", {"names": " Rater  A \r\n\r\nRater B"}))
    assert "Invited already: Rater A" in organiser.submit("raters/invite", {"names": "Rater A"})
    assert Client(first).joined
    second = link_in(organiser.submit("raters/renew", {"name": "Rater A"}))
    assert (Client(first).joined, Client(second).joined) == (False, True)
    assert "link revoked" in organiser.submit("raters/revoke", {"name": "Rater A"})
    assert not Client(second).joined


def test_an_upload_lists_what_it_leaves_out(organiser, folder, files, tmp_path):
    first, second, *_ = files.values()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("inside.png", second)
    reasons = {
        "../outside.png": "leads outside",
        "C:\\outside.png": "leads outside",
        f"{'long' * 100}.png": "cannot be stored under its name",
        "cut.png": "cut short",
        "twin.png": "duplicate of a/é 1.png",
    }
    sent = dict.fromkeys(reasons, first) | {"cut.png": first[:60]}
    page = organiser.upload(sent | {"a/é 1.png": first, "more.zip": packed.getvalue()})
    assert cases_in(folder, "file") == [("a/é 1.png",), ("more.zip/inside.png",)]
    for name, reason in reasons.items():
        assert reason in page.partition(f"<td>{name}</td>")[2].partition("</tr>")[0]
    assert not list(tmp_path.rglob("outside.png"))
    assert not list((folder / UPLOADS).iterdir())


def test_a_table_can_follow_its_pictures(organiser, folder, files):
    assert "cases.csv has no column 'file'" in organiser.upload(files, "name,side\na,left")
    organiser.upload(files)
    page = organiser.upload({}, f"file;case;side\n{PATIENT}_1;K1;L\ngone.png;K2;R\n")
    assert "'gone.png' (row 3)" in page
    assert str(folder) not in page
    assert cases_in(folder, "code", "side", "mirrored")[1] == ("K1", "left", False)
    organiser.submit("questions/about", {"title": "A test", "seed": 1, "mirror_left": "on"})
    organiser.wait_for_job()
    assert cases_in(folder, "mirrored") == [(False,), (True,), (False,), (False,)]


def test_folders_sent_one_by_one_may_repeat_a_file_name(organiser, folder, files):
    for visit, content in zip("ab", files.values(), strict=False):
        organiser.upload({f"{visit}/IM0001": content})
    assert "could be a/IM0001 and b/IM0001" in organiser.upload({}, "file,case\nIM0001,K1")
    organiser.upload({}, "file,case\nb/IM0001,K2\na\\IM0001,K1")
    assert cases_in(folder, "code", "source") == [("K1", "uploaded/a"), ("K2", "uploaded/b")]


@only_on("sqlite")
def test_files_of_one_name_sent_one_by_one_keep_apart_in_the_key(organiser, files):
    for content in files.values():
        organiser.upload({"IM0001": content})
    key = pd.read_csv(io.BytesIO(organiser.request("GET", "downloads/case-key.csv")[1]))
    assert key["id"].is_unique
    assert key["source"].is_unique
    assert "Corrected" in organiser.upload({}, f"file,case\n{key['id'][2]},K3")
    assert "K3," + key["id"][2] in organiser.read("downloads/case-key.csv")


@only_on("sqlite")
def test_an_upload_names_every_missing_file_and_every_dropped_column(organiser, files):
    rows = "".join(f"{name},Smith\n" for name in [*files, *(f"lost{n}" for n in range(12))])
    page = organiser.upload(files, f"file,Patient name\n{rows}")
    assert all(f"'lost{n}'" in page for n in range(12))
    assert "may identify patients: Patient name" in page


def test_texts_come_from_files_or_from_a_table(organiser, folder):
    organiser.upload({"a.txt": b"Pain at rest", "b.txt": b"Pain on stairs"})
    organiser.upload({}, "case,text\nT3,No pain\n")
    assert cases_in(folder, "text") == [("Pain at rest",), ("Pain on stairs",), ("No pain",)]


def test_an_upload_that_lost_files_is_never_half_imported(organiser, folder, files):
    place = f"cases/uploads/{organiser.post('cases/uploads')[1]['upload']}"
    organiser.send(f"{place}/file", *files.popitem())
    organiser.post("cases/uploads")
    assert "another window" in organiser.send(f"{place}/file", *files.popitem())["problem"]
    organiser.request("POST", f"{place}/import", "[]")
    organiser.wait_for_job()
    assert "another window" in organiser.read("cases")
    assert not cases_in(folder, "file")


@only_on("sqlite")
def test_an_import_that_died_with_its_server_says_so(organiser, folder):
    (folder / PICTURE_JOB).write_text('{"running": true}')
    assert "cut short" in organiser.read("cases")
