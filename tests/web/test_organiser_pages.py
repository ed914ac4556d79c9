"""The organiser's scripts in Chromium."""

import io
import json
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from panelscale.store.cases.importing import import_cases
from panelscale.store.cases.pictures import picture_path
from panelscale.store.layout import UPLOADS
from panelscale.store.models import View
from panelscale.store.protocol.phases import open_to_raters
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study
from tests.browsers import LAPTOP, TABLET, OrganiserPage, RaterPage
from tests.databases import only_on
from tests.images.made_up import dicom
from tests.studies import (
    GRADE,
    PAIR,
    all_records,
    answer_all,
    draw_cases,
    make_study,
    write_protocol,
)

pytestmark = only_on("sqlite")
MARKUP = "</script></textarea>\"'><marquee>&lt;{{7}}"


@pytest.fixture
def organise(serve, new_page):
    return lambda folder, on=LAPTOP: OrganiserPage(new_page(on), serve(folder).organiser_link)


def cases_in(folder):
    with open_study(folder) as study:
        return [
            (view, Image.open(io.BytesIO(picture_path(study, view.picture, "screen").read_bytes())))
            for view in View.objects.select_related("case").order_by("pk")
        ]


def test_the_contact_sheet_by_keyboard_alone(tmp_path, organise):
    folder, _ = make_study(tmp_path, f"mirror_left = true\n{PAIR}", opened=False)
    organiser = organise(folder)
    organiser.go("Check pictures")

    def press(keys):
        for key in keys.split():
            organiser.page.keyboard.press(key)

    for _ in range(30):
        if not organiser.page.locator(".tile:focus").count():
            press("Tab")
    press("l ArrowRight x ArrowRight Shift+ArrowRight c")
    organiser.sees("Marked as checked: 2 cases.")
    press("End Enter")
    expect(organiser.page.locator("#editor")).to_be_visible()
    # From "previous" to the tools, choose crop, add a box, and type its left edge.
    press("Tab ArrowDown Tab Enter Control+a 6 5 Enter")
    organiser.sees("Masked or cropped: 1 case.")
    expect(organiser.tiles.last).to_be_focused()
    views, pictures = zip(*cases_in(folder), strict=True)
    assert (views[0].case.side, views[0].mirrored) == ("left", True)
    assert [view.case.code for view in views if view.case.excluded] == ["c1"]
    assert [view.case.code for view in views if view.checked] == ["c2", "c3"]
    assert [picture.size for picture in pictures] == [(80, 80)] * 5 + [(20, 64)]


def test_a_zip_is_uploaded_and_checked_page_by_page_on_a_tablet(tmp_path, organise):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for number in range(70):
            with archive.open(f"{number:02}/IM0001", "w") as file:
                Image.linear_gradient("L").resize((20 + number, 20)).save(file, "PNG")
    folder = write_protocol(tmp_path / "study")
    organiser = organise(folder, TABLET)
    organiser.go("Add cases")
    (tmp_path / "wrong.csv").write_text("age\n61")
    organiser.choose("Choose files", [tmp_path / "export.zip", tmp_path / "wrong.csv"])
    organiser.press("Add to the study")
    organiser.sees("wrong.csv has no column 'file'")
    organiser.press("Use no table")
    organiser.press("Add to the study")
    organiser.sees("Added 70 cases")
    organiser.press("Next: check pictures")
    organiser.press("I have checked this page")
    organiser.sees("10 to check")
    expect(organiser.tiles).to_have_count(10)
    organiser.tiles.first.tap()
    organiser.press("Exclude")
    organiser.sees("9 to check")
    organiser.page.locator("#filter").select_option("unchecked")
    organiser.press("Select all")
    organiser.press("Right")
    organiser.sees("Side set to right: 9 cases.")
    states = [(view.checked, view.case.excluded, view.case.side) for view, _ in cases_in(folder)]
    assert states == [(True, False, "")] * 60 + [(False, True, "")] + [(False, False, "right")] * 9
    organiser.tiles.last.tap()
    organiser.press("Remove")
    organiser.sees("69 cases")
    expect(organiser.tiles).to_have_count(8)
    organiser.press("Sign out")
    organiser.sees("You have signed out")
    assert organiser.page.goto(organiser.home).status == 403


def test_a_stopped_upload_leaves_nothing_and_can_be_sent_again(tmp_path, organise):
    folder = write_protocol(tmp_path / "study")
    organiser = organise(folder)
    organiser.go("Add cases")
    organiser.choose("Choose files", list(draw_cases(tmp_path / "pictures", 2)[0].iterdir()))
    organiser.page.route("**/file", lambda route: None, times=1)  # one file never arrives
    with organiser.page.expect_response("**/file"):
        organiser.press("Add to the study")
    assert list((folder / UPLOADS).rglob("*.png"))
    organiser.press("Stop")
    organiser.sees("Stopped. Nothing was added.")
    assert list((folder / UPLOADS).iterdir()) == cases_in(folder) == []
    organiser.press("Add to the study")
    organiser.sees("Added 2 cases")


def test_a_late_change_asks_why_and_a_stale_one_is_refused(tmp_path, organise):
    folder, _ = make_study(tmp_path)
    first = organise(folder)
    first.go("Check pictures")
    stale = first.page.context.new_page()
    stale.on("dialog", lambda dialog: dialog.accept("Also"))
    stale.goto(first.page.url)
    first.tiles.last.press("f")
    first.sees("Flipped: 1 case.")
    stale.locator(".tile").last.press("f")
    expect(stale.locator("#word")).to_contain_text("changed in another window")
    assert all_records(folder)["AuditEntry"][-1]["detail"] == f"c5. Reason: {first.reason}"


def test_a_preview_goes_forth_and_back_and_stores_nothing(tmp_path, organise):
    folder, _ = make_study(tmp_path, PAIR + GRADE, cases=3)
    organiser = organise(folder)
    before = all_records(folder)
    organiser.go("Questions")
    organiser.press("Preview KL")
    organiser.press("Start")
    page = RaterPage(organiser.page)
    first = page.answer("1")
    page.wait("ready", past=first)
    organiser.page.keyboard.press("u")
    organiser.sees("1 of 3")
    item = None
    for _ in range(3):
        page.wait("ready", past=item)
        item = page.answer("2")
    page.wait("done")
    assert all_records(folder) == before


def test_names_and_prompts_stay_text_on_every_page(tmp_path, organise, rater):
    text = json.dumps(MARKUP)
    folder = write_protocol(tmp_path / "study")
    protocol = (folder / "study.toml").read_text().partition("[[")[0].replace('"A test"', text)
    (folder / "study.toml").write_text(f"""{protocol}instructions = {text}
[[question]]
name = {text}
kind = "grade"
prompt = {text}
group = {text}
scale = [{{ grade = {text}, description = {text} }}, "b"]
resolve = "consensus"
""")
    quoted = MARKUP.replace('"', '""')
    rows = "".join(f'"{quoted}{n}","{quoted}{n}","{quoted}"\n' for n in range(6))
    (tmp_path / "texts.csv").write_text(f'case,text,"{quoted}"\n{rows}')
    with open_study(folder) as study:
        import_cases(study, tmp_path / "texts.csv")
        open_to_raters(study)
        link = invite(study, [MARKUP + "C", MARKUP + "A", MARKUP + "B"], MARKUP)[0].link
        answer_all(study, MARKUP + "A", lambda _, case, __: MARKUP if case[-1] < "2" else "b")
        answer_all(study, MARKUP + "B", lambda _, case, __: MARKUP if case[-1] < "4" else "b")
    organiser = organise(folder)

    def stays_text(page, where="main"):
        assert not page.locator("marquee").count(), page.url
        shown = page.locator(where).evaluate(
            "it => [it.textContent, ...[...it.querySelectorAll('input')].map(i => i.value)]"
        )
        assert MARKUP in "".join(shown), page.url

    page = organiser.page
    for path in ["", "cases", "questions/new/pair", "report"]:
        page.goto(organiser.home + path)
        stays_text(page, "body")
    for path in [
        "questions",
        "questions/about",
        "questions/0",
        "pictures",
        "raters",
        "progress",
        "downloads",
        "consensus",
    ]:
        page.goto(organiser.home + path)
        stays_text(page)
    organiser.press("Settle ")
    stays_text(page)
    page.goto(organiser.home + "questions/0")
    organiser.fill({"What raters": f"{MARKUP}?", "Reason": MARKUP})
    organiser.inspect()
    organiser.press("Save")
    stays_text(page, "main > ol")
    organiser.go("Raters")
    organiser.press("New link for " + MARKUP + "A")
    stays_text(page, ".invitation")
    organiser.press("Revoke the link of " + MARKUP + "A")
    stays_text(page, ".notice.good")
    organiser.go("Report")
    organiser.press("Make the report")
    organiser.sees("View the report")
    organiser.press("View the report")
    stays_text(page, "body")
    page.goto(organiser.home + "preview/0/")
    stays_text(page)
    rating = rater(link)
    rating.wait("ready")
    for part in ("#prompt", "#stage", "#choices", "#guide"):
        stays_text(rating.page, part)


def test_file_names_stay_text(tmp_path, organise):
    organiser = organise(write_protocol(tmp_path / "study"))
    organiser.go("Add cases")
    picture = io.BytesIO()
    Image.linear_gradient("L").save(picture, "PNG")
    files = {"&lt;i.png": picture.getvalue(), "<marquee>.png": b"none"}
    organiser.choose(
        "Choose files",
        [{"name": name, "mimeType": "image/png", "buffer": data} for name, data in files.items()],
    )
    organiser.press("Add to the study")
    organiser.sees("<marquee>.png")
    organiser.press("Next: check pictures")
    organiser.sees("&lt;i.png")


def test_a_refused_mask_keeps_its_boxes_and_a_marked_picture_can_be_turned(tmp_path, organise):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/knee").write_bytes(dicom(PatientOrientation=["L", "H"]))
    folder, _ = make_study(tmp_path, source=tmp_path / "scans", opened=False)
    organiser = organise(folder)
    organiser.go("Check pictures")
    organiser.sees("upside down")
    stale = OrganiserPage(organiser.page.context.new_page(), organiser.home)
    stale.go("Check pictures")
    stale.tiles.first.press("Enter")
    stale.drag(-0.01, 0.75, 1.01, 1.01)
    for _ in range(2):
        with organiser.page.expect_response("**/change"):
            organiser.tiles.first.press("t")
    stale.press("Apply to 1 picture")
    expect(stale.page.locator("#editor")).to_contain_text("changed in another window")
    expect(stale.page.locator("#boxes .mask")).to_have_count(1)
    stale.press("Apply to 1 picture")
    stale.sees("Masked or cropped: 1 case.")
    ((_, picture),) = cases_in(folder)
    assert [picture.getpixel((32, row)) // 64 for row in (1, 24, 40, 50)] == [3, 2, 1, 0]
    assert picture.getpixel((32, 51)) == 0


def test_enter_moves_no_question_and_a_stale_form_can_be_saved(tmp_path, organise):
    folder = write_protocol(tmp_path / "study", PAIR + GRADE)
    organiser = organise(folder)
    organiser.go("Questions")
    stale = OrganiserPage(organiser.page.context.new_page(), organiser.home)
    stale.go("Questions")
    stale.press("Edit KL")
    stale.fill({"What raters": "How worn?"})

    posted = []
    organiser.page.on("request", lambda request: posted.append(request.post_data or ""))
    organiser.page.get_by_label("Tick severity").check()
    organiser.page.keyboard.press("Enter")
    organiser.press("Remove the ticked")
    organiser.sees("Removed 1 question.")
    assert not [each for each in posted if "up=" in each]
    stale.press("Save")
    stale.sees("Press Save again")
    stale.press("Save")
    stale.sees("Saved.")
    with open_study(folder) as study:
        assert [(each.name, each.prompt) for each in study.protocol().questions] == [
            ("KL", "How worn?")
        ]
