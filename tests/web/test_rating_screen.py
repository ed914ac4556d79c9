"""What the rater's page shows, and what it must not."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pydicom
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.browsers import DESKTOP, TABLET, RaterPage
from tests.databases import only_on
from tests.studies import PAIR, PATIENT, YESNO, make_study, stored_answers

pytestmark = only_on("sqlite")


def test_zoom_and_window_use_the_full_depth(tmp_path, serve, rater):
    # Two halves that are one shade at 8 bits, between black and white bands.
    pixels = np.full((200, 200), 32_650, np.uint16)
    pixels[:, 100:], pixels[:10], pixels[-10:] = 32_760, 0, 65_535
    (tmp_path / "deep").mkdir()
    Image.fromarray(pixels).save(tmp_path / "deep/a.png")
    folder, links = make_study(tmp_path, YESNO, source=tmp_path / "deep")
    serve(folder)
    page = rater(links["A"])
    page.wait("ready")

    def step():
        (picture,) = page.pictures()
        row = picture[len(picture) // 2].astype(int)
        return row[-len(row) // 4] - row[len(row) // 4]

    assert step() == 0
    for _ in range(40):
        page.page.keyboard.press(".")
    canvas = page.page.locator("canvas")
    canvas.wait_for()
    assert step() == pytest.approx(110 / 65_535 * 255 * np.exp(4), abs=2)
    before = canvas.bounding_box()
    page.page.keyboard.press("+")
    page.page.keyboard.press("a")
    expect(canvas).not_to_have_css("transform", "matrix(1, 0, 0, 1, 0, 0)")
    page.pictures()
    after = canvas.bounding_box()
    assert after["width"] == pytest.approx(1.25 * before["width"], abs=1)
    assert after["x"] == pytest.approx(before["x"], abs=1)
    page.page.keyboard.press("r")
    page.pictures()
    assert (step(), canvas.bounding_box()) == (0, before)


@pytest.mark.parametrize("device", [DESKTOP, TABLET], ids=["desktop", "tablet"])
def test_real_knees_fill_the_screen_alike(tmp_path, reference_data, serve, rater, device):
    folder, links = make_study(tmp_path, source=reference_data / "data/images/knees")
    serve(folder)
    page = rater(links["A"], device)
    page.wait("ready")
    left, right = page.pictures()
    assert left.shape == pytest.approx(right.shape, abs=1)
    assert left.shape[1] > 0.48 * device["viewport"]["width"]
    assert left.shape[1] / left.shape[0] == pytest.approx(300 / 162, rel=0.01)
    assert min(left.std(), right.std()) > 10
    assert not Axe().run(page.page).response["violations"]


def test_touch_answers_by_tap_and_never_by_drag_or_pinch(tmp_path, serve, rater):
    folder, links = make_study(tmp_path)
    serve(folder)
    page = rater(links["A"], TABLET)
    item = page.wait("ready")
    touch = page.page.context.new_cdp_session(page.page)

    def gesture(start, end):
        for kind, xs in [("touchStart", start), ("touchMove", end), ("touchEnd", [])]:
            points = [{"x": x, "y": 500, "id": finger} for finger, x in enumerate(xs)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    gesture([150, 250], [100, 300])
    expect(page.page.locator("canvas")).to_have_count(2)
    gesture([200], [260])
    assert page.wait("ready") == item
    page.page.locator(".pane").nth(1).tap()
    page.wait("ready", past=item)
    page.page.get_by_role("button", name="Left").tap()
    expect(page.page.locator("#count")).to_have_text("3 of 9")
    expect(page.page.locator("#saving")).to_have_text("Saved")
    assert stored_answers(folder)["value"].tolist() == ["right", "left"]


def test_texts_prompts_and_grades_stay_text(tmp_path, serve, rater):
    markup = "<b>bold</b> & <i>"
    (tmp_path / "texts.csv").write_text(f"case,text\n1,{markup} one\n2,{markup} two\n")
    (tmp_path / "study").mkdir()
    Image.new("L", (20, 20), 99).save(tmp_path / "study/example.png")
    scale = f"[{{grade = 'I', description = '{markup}', example = 'example.png'}}, '{markup}']"
    text = f"instructions = '{markup}'\n[[question]]\nname = 'q'\nkind = 'grade'\n"
    text += f"prompt = '{markup}'\nscale = {scale}\n"
    folder, links = make_study(tmp_path, text, raters=[markup], source=tmp_path / "texts.csv")
    serve(folder)
    page = rater(links[markup])
    page.wait("ready")
    expect(page.page.locator(".pane")).to_contain_text(markup)
    expect(page.page.locator("#prompt")).to_have_text(markup)
    expect(page.page.locator("#choices img")).to_have_js_property("naturalWidth", 20)
    assert page.page.locator("b, i").count() == 0
    page.answer("2")
    page.answer("1")
    page.wait("done")
    assert stored_answers(folder)["value"].tolist() == [markup, "I"]


def test_nothing_identifying_reaches_the_browser(tmp_path, reference_data, serve, new_page):
    source = tmp_path / f"{PATIENT}_export"
    source.mkdir()
    dicom = shutil.copy(reference_data / "data/images/dicom/GREYSCALE_IMAGE.dcm", source)
    tags = pydicom.dcmread(dicom)
    exif = Image.Exif()
    exif[0x010E] = PATIENT
    Image.new("L", (64, 64), 80).save(source / f"{PATIENT}.jpg", exif=exif, comment=PATIENT)
    folder, links = make_study(tmp_path, PAIR, raters=["A", "OTHERRATER"], source=source)
    server = serve(folder)
    page, responses = new_page(), []
    page.on("response", lambda response: responses.append(response))
    page.route("**/*", lambda route: keep(route.fetch(), route))
    received = []

    def keep(response, route):
        received.append(json.dumps([response.url, response.headers]).encode() + response.body())
        route.fulfill(response=response)

    rating = RaterPage(page).enter(links["A"])
    rating.answer("+")
    expect(page.locator("canvas")).to_have_count(2)
    rating.answer("ArrowLeft")
    rating.wait("done")

    codes = pd.read_csv(folder / "case-key.csv")["case"]
    stems = [path.name.partition(".")[0] for path in (folder / "stored-pixels").iterdir()]
    secrets = [tags.PatientID, tags.PatientBirthDate, tags.InstitutionName, tags.SOPInstanceUID]
    secrets += [
        *str(tags.PatientName).split("^"),
        PATIENT,
        "GREYSCALE",
        "OTHERRATER",
        *codes,
        *stems,
    ]
    everything = b"".join(received)
    assert everything.count(b"\xff\xd8\xff") >= 2
    assert [word for word in secrets if len(word) > 3 and word.encode() in everything] == []
    origin = f"http://127.0.0.1:{server.port}/"
    assert all(re.match(f"(blob:)?{origin}", response.url) for response in responses)
    assert links["A"].partition("#")[2] not in page.url + server.log.read_text()
