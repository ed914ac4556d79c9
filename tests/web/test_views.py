"""Stacks, screens of several questions and measuring, as raters meet them."""

import io

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage

from panelscale.store.cases.curating import Change, change_cases
from panelscale.store.cases.importing import import_cases
from panelscale.store.models import View
from panelscale.store.protocol.phases import open_to_raters, warnings_about
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study
from tests.browsers import TABLET, RaterPage
from tests.databases import only_on
from tests.images.made_up import PATIENT, dicom, raster, write_series
from tests.studies import GRADE, PAIR, YESNO, make_study, stored_answers, write_protocol

pytestmark = only_on("sqlite")
LOW = {"viewport": {"width": 1366, "height": 650}}


def with_table(tmp_path, text, table, edit=lambda study: None):
    """An open study of the files in `tmp_path / "in"`. Returns its folder and a rater's link."""
    (tmp_path / "in/cases.csv").write_text(table)
    with open_study(write_protocol(tmp_path / "study", text)) as study:
        import_cases(study, tmp_path / "in")
        edit(study)
        open_to_raters(study, images_checked=True)
        return study.folder, invite(study, ["A"])[0].link


def test_stacks_on_both_sides_of_a_pair_scroll_and_take_the_usual_windows(
    tmp_path, serve, new_page
):
    for case in (1, 2):
        write_series(tmp_path / f"in/{case}", range(20), case, SeriesDescription=PATIENT)
        (tmp_path / f"in/{case}.png").write_bytes(raster(np.full((16, 16), 90 + case, np.uint8)))
    table = "".join(f"{n}.png,K{n},film,SECRET,SECRET\n{n},K{n},CT,,\n" for n in (1, 2))
    folder, link = with_table(tmp_path, PAIR, f"file,case,view,patient,truth\n{table}")
    serve(folder)
    page, replies = RaterPage(new_page(TABLET)), []
    page.page.on("response", lambda reply: "/rate/" in reply.url and replies.append(reply))
    item = page.enter(link).wait("ready")
    stacks = page.page.locator(".stack")

    def shows(*places, window=(40, 400)):
        expect(stacks.locator(".counter")).to_have_text([f"{at + 1} / 20" for at in places])
        greys = [np.median(page.pictures()[at]) for at in (1, 3)]
        expected = [255 * (0.5 + (10 * at - window[0]) / window[1]) for at in places]
        assert greys == pytest.approx(expected, abs=1.5)

    expect(page.page.locator(".stack[aria-busy=false]")).to_have_count(2)
    shows(10, 10)
    page.press("ArrowDown")
    stacks.first.hover()
    for _ in range(3):
        page.page.mouse.wheel(0, -120)
    shows(8, 11)
    touch, (x, y) = page.page.context.new_cdp_session(page.page), page.middle_of(".stack")
    for kind, points in [
        ("touchStart", [y]),
        ("touchMove", [y + 4.5 / 20 * stacks.first.bounding_box()["height"]]),
        ("touchEnd", []),
    ]:
        touches = [{"x": x, "y": each} for each in points]
        page.page.wait_for_timeout(150)  # or it is a fling, which the next tap only stops
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
    shows(12, 11)
    for button in page.page.get_by_role("button", name="Bone").all():
        button.tap()
    page.press("End")
    shows(19, 19, window=(450, 1800))
    assert page.wait("ready") == item
    assert not Axe().run(page.page).response["violations"]
    for views in (2, 2, 4):
        page.press("v")
        expect(page.page.locator(".pane:visible")).to_have_count(views)
    everything = b"".join(reply.body() for reply in replies)
    assert not [
        word
        for word in (PATIENT, "SECRET", "patient-", "K1", "1.2.4")
        if f'"{word}'.encode() in everything
    ]
    stacks.last.tap()
    page.wait("done")
    assert stored_answers(folder)["value"].tolist() == ["right"]


# In millimetres, each with a grey of its own by which to find it on the screen.
DOTS = {100: (52, 36), 150: (70, 66), 200: (46, 60), 250: (74, 42)}
TOOLS = {"length": (100, 150), "angle": (100, 150, 200), "lines": (100, 150, 250, 200)}
MEASURES = "".join(
    f'[[question]]\nname = "{tool}"\nkind = "number"\nprompt = "?"\nmeasure = "{tool}"\n'
    + "same_screen = true\n" * (tool != "length")
    for tool in TOOLS
)


def draw_dots(tall, wide):
    """120 by 100 mm, in pixels of this size."""
    down, across = np.mgrid[: round(100 / tall), : round(120 / wide)] + 0.5
    pixels = np.zeros(down.shape, np.uint8)
    for grey, (x, y) in DOTS.items():
        pixels[np.hypot(across * wide - x, down * tall - y) < 2.5] = grey
    return pixels


def find_dots(page):
    """Where each is on the screen, going by the screen's own pixels."""
    (picture,) = page.page.locator(".pane").all()
    box = picture.bounding_box()
    screen = np.asarray(Image.open(io.BytesIO(picture.screenshot())).convert("L")).astype(int)
    solid = {grey: ndimage.binary_erosion(abs(screen - grey) < 15, iterations=3) for grey in DOTS}
    middles = {grey: ndimage.center_of_mass(solid[grey]) for grey in DOTS}
    return {grey: (box["x"] + x + 0.5, box["y"] + y + 0.5) for grey, (y, x) in middles.items()}


@pytest.mark.parametrize(("tall", "wide", "by"), [(0.2, 0.1, "mouse"), (0.05, 0.15, "keys")])
def test_angles_and_lengths_are_true_when_zoomed_mirrored_cropped_and_not_square(
    tmp_path, serve, rater, tall, wide, by
):
    def edit(study):
        crop = {"left": 0.1, "top": 0.15, "right": 0.95, "bottom": 0.9}
        for action, more in [("hide", {"crop": crop}), ("turn", {})]:
            views = dict(View.objects.values_list("pk", "picture"))
            change_cases(study, Change(action=action, views=views, **more))

    (tmp_path / "in").mkdir()
    tags = {"PixelSpacing": [tall, wide], "WindowCenter": 128, "WindowWidth": 256}
    (tmp_path / "in/a").write_bytes(dicom(draw_dots(tall, wide), 8, **tags))
    folder, link = with_table(tmp_path, f"mirror_left = true\n{MEASURES}", "file,side\na,L", edit)
    serve(folder)
    page = rater(link, LOW)
    page.wait("ready")
    for key in "+++s":
        page.press(key)
    page.page.locator("canvas").wait_for()
    dots = find_dots(page)
    for greys in TOOLS.values():
        cross = np.array(page.middle_of(".pane"), float)
        if by == "keys":
            page.press("Space")
        for grey in greys:
            if by == "mouse":
                page.click_at(*dots[grey])
                continue
            for steps, keys in zip(
                np.rint(dots[grey] - cross), [("Left", "Right"), ("Up", "Down")], strict=True
            ):
                tens, ones = divmod(abs(int(steps)), 10)
                for shift in [""] * tens + ["Shift+"] * ones:
                    page.press(f"{shift}Arrow{keys[int(steps > 0)]}")
            cross += np.rint(dots[grey] - cross)
            page.press("Space")
        page.press("Enter")
    page.wait("done")
    a, b, c, d = (complex(*each) for each in DOTS.values())
    length, angle, lines = stored_answers(folder)["value"].astype(float)
    assert length == pytest.approx(abs(a - b), rel=0.01)
    assert angle == pytest.approx(abs(np.angle((a - b) / (c - b), deg=True)), abs=0.5)
    assert lines == pytest.approx(
        90 - abs(90 - abs(np.angle((a - b) / (c - d), deg=True))), abs=0.5
    )


@pytest.mark.parametrize("device", [LOW, TABLET], ids=["mouse", "touch"])
def test_a_double_tap_sets_one_mark_and_a_stray_tap_moves_none(tmp_path, serve, rater, device):
    angle = '[[question]]\nname = "tilt"\nkind = "number"\nprompt = "?"\nmeasure = "angle"\n'
    folder, links = make_study(tmp_path, angle, cases=1, raters="A")
    serve(folder)
    page, touch = rater(links["A"], device), device is TABLET
    page.wait("ready")
    x, y = page.middle_of(".pane")
    page.click_at(x, y + 100, times=2, touch=touch)
    page.says("Mark the corner.")
    for point in [(x, y), (x + 100, y), (x + 150, y - 150)]:
        page.click_at(*point, touch=touch)
    page.press("Enter")
    page.wait("done")
    assert float(stored_answers(folder)["value"].item()) == 90


def test_a_grades_letter_does_nothing_else_while_another_question_is_in_hand(
    tmp_path, serve, rater
):
    letters = GRADE.replace("0, 1, 2, 3", '"B", "C", "U"')
    folder, links = make_study(tmp_path, f"{letters}{YESNO}same_screen = true\n", 2, "A")
    serve(folder)
    page, item = rater(links["A"], LOW), None
    for keys in ("by", "bucn"):
        item = page.wait("ready", past=item)
        for key in [*keys, "Enter"]:
            page.press(key)
    page.wait("done")
    assert stored_answers(folder)["value"].tolist() == ["B", "yes", "B", "no"]


FORM = """
[[question]]
name = "AO"
kind = "category"
prompt = "Code"
scale = [
    { grade = "31A1", group = "31A" },
    { grade = "31A2", group = "31A" },
    { grade = "31B1", group = "31B" },
    { grade = "31B2", group = "31B", example = "c0" },
]
[[question]]
name = "sure"
kind = "number"
prompt = "How sure?"
unit = "%"
range = [0, 100]
same_screen = true
[[question]]
name = "gap"
kind = "number"
prompt = "Gap"
measure = "length"
same_screen = true
"""


def test_a_screen_of_questions_by_keyboard_where_a_picture_has_no_scale(tmp_path, serve, rater):
    folder, links = make_study(tmp_path, FORM, cases=2, raters="A", opened=False)
    with open_study(folder) as study:
        assert "gap cannot be measured on c0 and c1" in warnings_about(study)[0]
        open_to_raters(study, images_checked=True)
    serve(folder)
    page = rater(links["A"], LOW)

    def press(keys):
        for key in keys.split():
            page.press(key)

    first = page.wait("ready")
    page.says("This picture has no scale")
    press("a Escape b")
    expect(page.page.locator("#choices img")).to_have_js_property("naturalWidth", 80)
    press("2 1 2 5 Enter")
    page.says("It must be from 0 to 100 %.")
    assert not Axe().run(page.page).response["violations"]
    press("Backspace , 5 Enter Enter")
    assert page.wait("ready") == first
    press("c 3")
    page.wait("ready", past=first)
    expect(page.page.get_by_label("How sure?").last).to_have_value("")
    press("u")
    page.says("1 of 2")
    expect(page.page.locator("#saving")).to_have_text("")
    answers = stored_answers(folder)
    assert answers["value"].tolist() == ["31B2", "12.5", ""]
    assert set(answers["status"]) == {"undone"}


def test_a_page_that_has_been_offline_for_long_shows_no_new_picture(tmp_path, serve, new_page):
    folder, links = make_study(tmp_path, GRADE, raters="A")
    serve(folder)
    page = RaterPage(new_page())
    page.enter(links["A"]).wait("ready")
    page.page.wait_for_load_state("networkidle")
    page.page.context.set_offline(True)
    page.evaluate("() => { const now = Date.now; Date.now = () => now() + 21_000; }")
    page.answer("1")
    page.says("1 answer is not saved yet")
    page.page.wait_for_timeout(1200)
    assert page.pictures() == []
    page.page.context.set_offline(False)
    page.wait("ready")
    assert len(stored_answers(folder)) == 1
