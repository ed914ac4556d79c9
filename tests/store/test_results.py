import pytest

from panelscale import InputError
from panelscale.images.edits import Edit
from panelscale.store.cases.pictures import edit_pictures, picture_path
from panelscale.store.models import Rater, View
from panelscale.store.protocol.phases import close
from panelscale.store.rating.exclusion import exclude_rater
from panelscale.store.results.kept import compute_result, read_result
from panelscale.store.study import open_study
from tests.panels import answer_some
from tests.studies import make_study


@pytest.fixture
def study(tmp_path):
    with open_study(make_study(tmp_path)[0]) as study:
        yield study


def pixels(study):
    return picture_path(study, View.objects.get(case__code="c0").picture, "screen").read_bytes()


def edit(study):
    edit_pictures(study, {View.objects.get(case__code="c0"): Edit(mirror=True)})


def test_a_result_falls_behind_with_an_answer_and_is_void_after_a_decision(study):
    assert read_result(study, "report") is None
    for move_on in (lambda: answer_some(study, "A", 1, lambda *_: "left"), lambda: close(study)):
        compute_result(study, "report", lambda: {"page": b"text"})
        assert read_result(study, "report").current
        move_on()
        result = read_result(study, "report")
        assert (result.current, result.read("page")) == (False, b"text")
    exclude_rater(study, Rater.objects.first().pk, "guessed")
    assert read_result(study, "report") is None


def test_editing_a_picture_deletes_the_result(study):
    compute_result(study, "report", lambda: {"page": pixels(study)})
    edit(study)
    assert not list(study.folder.rglob("report*"))


@pytest.mark.parametrize("already_read", [True, False])
def test_pixels_edited_during_the_work_are_never_kept(study, already_read):
    edits = [edit]

    def compute():
        path = picture_path(study, View.objects.get(case__code="c0").picture, "screen")
        content = already_read and path.read_bytes()
        while edits:
            edits.pop()(study)
        return {"page": content or path.read_bytes()}

    before = pixels(study)
    compute_result(study, "report", compute)
    assert read_result(study, "report").read("page") == pixels(study) != before


def test_a_refusal_is_kept_for_the_organiser(study):
    def refuse():
        raise InputError("Too few answers.")

    compute_result(study, "report", refuse)
    assert read_result(study, "report").failure == "Too few answers."
