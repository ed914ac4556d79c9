"""The contact sheet's changes, and the protocol's."""

import shutil

import numpy as np
import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from panelscale.errors import InputError
from panelscale.images.encoding import decode_full
from panelscale.store.cases.curating import Change, change_cases
from panelscale.store.cases.importing import import_cases
from panelscale.store.cases.pictures import picture_path
from panelscale.store.models import AuditEntry, Case, View
from panelscale.store.protocol.phases import open_to_raters
from panelscale.store.protocol.revising import fill, revising, revision
from panelscale.store.rating.people import invite
from panelscale.store.rating.status import raters_to_call_back, read_status
from panelscale.store.results.export import export_tables
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.studies import GRADE, PAIR, PATIENT, answer_all, make_study, stored_answers

LEFT_HALF = {"left": 0, "top": 0, "right": 0.5, "bottom": 1}


@pytest.fixture
def study(tmp_path):
    folder, _ = make_study(tmp_path, f"mirror_left = true\n{PAIR}", raters="", opened=False)
    with open_study(folder) as opened:
        yield opened


def seen(*codes):
    return dict(View.objects.filter(case__code__in=codes).values_list("pk", "picture"))


def change(study, action, *codes, **more):
    change_cases(study, Change(action=action, views=seen(*codes), **more))


def pixels(study, code):
    picture = View.objects.get(case__code=code).picture
    return decode_full(picture_path(study, picture, "full").read_bytes()).levels


def test_a_side_turns_a_picture_once_and_a_flip_outlasts_opening(study):
    before = {code: pixels(study, code) for code in ("c0", "c1", "c2")}
    change(study, "left", "c0", "c1")
    change(study, "left", "c0")
    change(study, "flip", "c2")
    open_to_raters(study, images_checked=True)
    assert np.array_equal(pixels(study, "c0"), before["c0"][:, ::-1])
    assert np.array_equal(pixels(study, "c1"), before["c1"])
    assert np.array_equal(pixels(study, "c2"), before["c2"][:, ::-1])


@pytest.mark.parametrize(("drawn", "black"), [(None, [0, 0]), (False, [0, 79]), (True, [79, 0])])
def test_one_mask_on_a_right_and_a_mirrored_left_side(study, drawn, black):
    change(study, "hide", "c0", "c1", masks=[LEFT_HALF], drawn_mirrored=drawn)
    for code, column in zip(("c0", "c1"), black, strict=True):
        assert (pixels(study, code)[0, column], pixels(study, code)[0, 79 - column] > 0) == (
            0,
            True,
        )


def test_a_crop_sent_twice_is_made_once(study):
    crop = Change(action="hide", views=seen("c0"), crop=LEFT_HALF)
    change_cases(study, crop)
    with pytest.raises(InputError, match="another window"):
        change_cases(study, crop)
    assert pixels(study, "c0").shape == (80, 40)


def test_a_case_spoilt_by_a_crop_is_removed_and_imported_again(study, tmp_path):
    change(study, "hide", "c0", crop=LEFT_HALF)
    change(study, "remove", "c0")
    assert len(list(study.pictures.iterdir())) == 5 * 3
    assert import_cases(study, tmp_path / "pictures", tmp_path / "pictures.csv").added == 1
    assert pixels(study, "c0").shape == (80, 80)
    open_to_raters(study, images_checked=True)
    with pytest.raises(InputError, match="excluded but not removed"):
        change(study, "remove", "c0", reason="A hip")


def test_after_opening_a_change_needs_a_reason_and_adds_no_unseen_case(study):
    change(study, "exclude", "c0")
    change(study, "check", "c1", "c2", "c3", "c4", "c5")
    open_to_raters(study)
    with pytest.raises(InputError, match="as checked first"):
        change(study, "include", "c0", reason="A slip")
    invite(study, ["A"])
    with pytest.raises(InputError, match="give a reason"):
        change(study, "exclude", "c1")
    change(study, "exclude", "c1", reason="A hip")
    assert AuditEntry.objects.latest("pk").detail == "c1. Reason: A hip"
    change(study, "include", "c1", reason="A knee after all")
    assert Case.objects.filter(excluded=True).get().code == "c0"


def test_an_excluded_example_must_be_checked_too(study):
    with revising(study, revision(study)) as document:
        scale = [{"grade": "0", "example": "c0"}, {"grade": "1"}]
        fill(document["question"][0], {"kind": "grade", "scale": scale})
    change(study, "exclude", "c0")
    change(study, "check", "c1", "c2", "c3", "c4", "c5")
    with pytest.raises(InputError, match="not been checked"):
        open_to_raters(study)


def test_an_amendment_keeps_hand_edits_and_exports_no_file_name(tmp_path):
    folder, _ = make_study(tmp_path, GRADE)
    shutil.copy(tmp_path / f"pictures/{PATIENT}_0.png", folder)
    typed = (folder / "study.toml").read_text() + PAIR
    (folder / "study.toml").write_text(typed)
    with open_study(folder) as study:
        for description in ("None", "Normal"):
            with revising(study, revision(study), "Clearer") as document:
                lowest = {"grade": 0, "description": description, "example": f"{PATIENT}_0.png"}
                document["question"][0]["scale"][0] = lowest
        record = export_tables(study)["audit.csv"].to_csv()
    (kept,) = folder.glob("study-edited-*.toml")
    assert kept.read_text() == typed
    assert kept.name in record
    assert "example of KL 0" in record
    assert PATIENT not in record


def test_the_organisers_own_folders_are_never_deleted(study):
    theirs = [study.folder / name / "mine.png" for name in ("reports", "uploads", "backups")]
    for path in theirs:
        path.parent.mkdir()
        path.touch()
    change(study, "hide", "c0", masks=[LEFT_HALF])
    open_to_raters(study, images_checked=True)
    assert all(path.exists() for path in theirs)


@only_on("sqlite")
def test_any_text_is_saved_as_typed(study):
    @given(
        st.text(
            st.characters(codec="utf-8", exclude_characters="\0")
            | st.sampled_from("\"'\\\n#\x1b\x7f")
        )
    )
    def check(text):
        text = f"<{text}>"
        with revising(study, revision(study)) as document:
            fill(document, {"instructions": text})
            fill(document["question"][0], {"prompt": text})
        assert study.protocol().instructions == study.protocol().questions[0].prompt == text

    check()


def test_a_case_included_again_reaches_the_raters_and_questions_added_meanwhile(tmp_path):
    def judge(question, left, right):
        return "left" if right else "1"

    with open_study(make_study(tmp_path, PAIR, cases=8, raters="A")[0]) as study:
        change(study, "exclude", "c0", "c1", reason="Hips")
        invite(study, ["B"])
        with revising(study, revision(study), "Forgotten") as document:
            document["question"].append(tomlkit.parse(GRADE)["question"][0])
        for name in "AB":
            answer_all(study, name, judge)
        assert raters_to_call_back(study, read_status(study)) == []
        for _ in range(2):
            change(study, "include", "c0", "c1", reason="Knees after all")
        status = read_status(study)
        assert [rater.questions[1] for rater in status.raters] == [("KL", 6, 8)] * 2
        assert status.raters[1].questions[0] == ("severity", 9, 15)
        assert raters_to_call_back(study, status)[0][2] == ["A", "B"]
        for name in "AB":
            answer_all(study, name, judge)
    for (_, question), own in stored_answers(study.folder).groupby(["rater", "question"]):
        shown = own[["left", "right"]].to_numpy()
        assert [(shown == code).sum() for code in ("c0", "c1")] == [
            1 if question == "KL" else 3
        ] * 2
        assert len(set(map(frozenset, shown))) == len(shown)
        assert question == "KL" or abs((shown == "c0").sum(axis=0) @ [1, -1]) == 1
