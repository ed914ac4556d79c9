"""The whole chain in a real browser."""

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

from panelscale.cli.app import main
from panelscale.store.people import revoke
from panelscale.store.phases import close, open_to_raters
from panelscale.store.study import open_study
from tests.browsers import DESKTOP, TABLET, RaterPage
from tests.studies import (
    GRADE,
    PAIR,
    PATIENT,
    YESNO,
    draw_cases,
    make_study,
    shade,
    stored_answers,
    write_protocol,
)


def case_on_screen(picture):
    """Which drawn case this is, having checked that it looks like a right side."""
    middle = picture[len(picture) // 2]
    assert middle[len(middle) // 10] > 245 > middle[-len(middle) // 10]
    return round((int(middle[len(middle) // 2]) - shade(0)) / (shade(1) - shade(0)))


def judge_truthfully(page):
    """Answer everything from the pixels on the screen alone."""
    item = None
    while item := page.wait("ready", "done", past=item):
        first, *second = map(case_on_screen, page.pictures())
        if second:
            key = "ArrowLeft" if first > second[0] else "ArrowRight"
        elif page.page.locator("#prompt").inner_text() == "How bright?":
            key = str(first * 4 // 5)
        else:
            key = "y" if first >= 3 else "n"
        page.page.keyboard.press(key)


def test_a_known_truth_comes_back_through_the_whole_chain(tmp_path, capsys, serve, rater):
    text = f"mirror_left = true\n{PAIR}per_case = 4\nwarm_up = 1\n{GRADE}repeats = 1\n{YESNO}"
    folder = write_protocol(tmp_path / "study", text + 'group = "readers"\n')
    pictures, table = draw_cases(tmp_path / "pictures", 5)

    def run(*arguments):
        assert main([*map(str, arguments)]) == 0
        return capsys.readouterr().out

    run("study", "import", folder, pictures, "--cases", table)
    run("study", "open", folder, "--images-checked")
    printed = run("study", "invite", folder, "A", "--group", "readers")
    printed += run("study", "invite", folder, "B")
    serve(folder)
    for line in printed.splitlines():
        judge_truthfully(rater(line.split("\t")[1]))
    assert "severity: 11 of 11" in run("study", "status", folder)

    run("study", "export", folder, "--out", tmp_path / "out")
    pairs = pd.read_csv(tmp_path / "out/comparisons.csv")
    assert pairs["status"].value_counts().to_dict() == {"counted": 20, "warm_up": 2}
    assert ((pairs["left"] > pairs["right"]) == (pairs["choice"] == "left")).all()
    grades = pd.read_csv(tmp_path / "out/grades.csv", dtype=str)
    given = grades.groupby(["question", "case"])["grade"].agg(lambda g: "".join(set(g)))
    assert given["KL"].tolist() == ["0", "0", "1", "2", "3"]
    assert given["bright"].tolist() == ["no", "no", "no", "yes", "yes"]
    assert set(grades.loc[grades["question"] == "bright", "rater"]) == {"A"}
    assert (grades["reading"] == "2").sum() == 2

    run("analyze", folder, "--out", tmp_path / "results")
    severity = pd.read_csv(tmp_path / "results/severity.csv").query("question == 'severity'")
    assert severity.sort_values("rank")["case"].tolist() == ["c4", "c3", "c2", "c1", "c0"]
    report = (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert "Only counted answers" in report
    assert PATIENT not in report


def test_undo_cannot_assess_reload_and_resuming_elsewhere(tmp_path, serve, rater):
    folder, links = make_study(tmp_path, PAIR + "per_case = 1\n")
    serve(folder)
    page = rater(links["A"])
    first = page.answer("ArrowLeft")
    second = page.wait("ready", past=first)
    page.page.keyboard.press("u")
    assert page.wait("ready", past=second) == first
    page.page.keyboard.press("u")
    assert page.answer("ArrowRight") == first
    page.page.reload()
    assert page.answer("c") == second
    page.page.get_by_label("Another reason").press_sequentially("cut off, you see")
    page.page.keyboard.press("Enter")
    third = page.wait("ready", past=second)
    expect(page.page.locator("#saving")).to_have_text("Saved")

    elsewhere = rater(links["A"])
    assert elsewhere.answer("ArrowLeft") == third
    assert elsewhere.wait("done") == ""
    elsewhere.page.reload()
    elsewhere.page.get_by_role("button", name="Undo my last answer").click()
    assert elsewhere.answer("c") == third
    elsewhere.page.keyboard.press("1")
    elsewhere.wait("done")
    assert stored_answers(folder)[
        ["position", "value", "reason", "status"]
    ].to_numpy().tolist() == [
        [1, "left", "", "undone"],
        [1, "right", "", "counted"],
        [2, "", "cut off, you see", "cannot_assess"],
        [3, "left", "", "undone"],
        [3, "", "Poor quality", "cannot_assess"],
    ]


def test_a_held_key_and_a_double_click_answer_once(tmp_path, serve, rater):
    folder, links = make_study(tmp_path)
    serve(folder)
    page = rater(links["A"])
    item = page.wait("ready")
    for _ in range(4):
        page.page.keyboard.down("ArrowLeft")
        page.wait("ready", past=item)
    page.page.keyboard.up("ArrowLeft")
    page.page.get_by_role("button", name="Right").dblclick(delay=80)
    expect(page.page.locator("#saving")).to_have_text("Saved")
    assert stored_answers(folder)["value"].tolist() == ["left", "right"]


def test_no_answer_is_taken_until_the_lock_ends(tmp_path, serve, new_page):
    folder, links = make_study(tmp_path, PAIR + "lock_seconds = 1\n")
    serve(folder)
    page = RaterPage(new_page())
    page.page.add_init_script("""new MutationObserver(() => {
        if (document.querySelector("main")?.dataset.state === "locked" && !window.tried) {
            window.tried = true;
            document.body.dispatchEvent(
                new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true }));
        }
    }).observe(document, { subtree: true, attributeFilter: ["data-state"] })""")
    page.enter(links["A"]).wait("ready")
    assert page.page.evaluate("window.tried")
    page.answer("ArrowRight")
    expect(page.page.locator("#saving")).to_have_text("Saved")
    (answer,) = stored_answers(folder).itertuples()
    assert (answer.position, answer.value, answer.seconds >= 1) == (1, "right", True)


def test_two_tabs_answer_an_item_once(tmp_path, serve, rater):
    folder, links = make_study(tmp_path)
    serve(folder)
    one = rater(links["A"])
    other = RaterPage(one.page.context.new_page()).enter(links["A"])
    other.wait("ready")
    item = one.answer("ArrowLeft")
    expect(one.page.locator("#saving")).to_have_text("Saved")
    assert other.answer("ArrowRight") == item
    expect(other.page.get_by_role("alert")).to_contain_text("another window")
    assert other.wait("ready") == one.wait("ready")
    assert stored_answers(folder)["value"].tolist() == ["left"]


def test_two_raters_in_one_browser_stay_apart(tmp_path, serve, rater):
    folder, links = make_study(tmp_path)
    serve(folder)
    first = rater(links["A"])
    second = RaterPage(first.page.context.new_page()).enter(links["B"])
    for page, key in [(first, "ArrowLeft"), (second, "ArrowRight")]:
        page.answer(key)
        expect(page.page.locator("#saving")).to_have_text("Saved")
    assert stored_answers(folder).set_index("rater")["value"].to_dict() == {
        "A": "left",
        "B": "right",
    }


def test_the_page_outlives_a_killed_server(tmp_path, serve, rater):
    folder, links = make_study(tmp_path, PAIR + "per_case = 1\nlock_seconds = 0.2\n")
    server = serve(folder)
    page = rater(links["A"])
    page.answer("ArrowLeft")
    expect(page.page.locator("#saving")).to_have_text("Saved")
    page.page.wait_for_load_state("networkidle")
    server.kill()
    assert len(stored_answers(folder)) == 1

    page.answer("ArrowRight")
    page.answer("ArrowLeft")
    expect(page.page.get_by_role("alert")).to_contain_text("2 answers are not saved yet")
    assert page.main.get_attribute("data-state") == "loading"
    server.start()
    page.wait("done")
    expect(page.page.get_by_role("alert")).to_be_hidden()
    answers = stored_answers(folder)
    assert answers["value"].tolist() == ["left", "right", "left"]
    assert set(answers["status"]) == {"counted"}


def test_a_lost_reply_and_a_closed_page_lose_and_double_nothing(tmp_path, serve, rater):
    folder, links = make_study(tmp_path)
    serve(folder)
    page = rater(links["A"])
    page.page.route("**/answer", lambda route: (route.fetch(), route.abort()))
    page.answer("ArrowLeft")
    page.answer("ArrowRight")
    expect(page.page.get_by_role("alert")).to_contain_text("2 answers are not saved yet")
    context = page.page.context
    page.page.close()
    again = RaterPage(context.new_page()).enter(links["A"])
    expect(again.page.locator("#saving")).to_have_text("Saved")
    expect(again.page.locator("#count")).to_have_text("3 of 9")
    assert stored_answers(folder)["value"].tolist() == ["left", "right"]


def test_the_page_follows_opening_revoking_and_closing(tmp_path, serve, rater, new_page):
    folder, links = make_study(tmp_path, opened=False)
    serve(folder)
    page = rater(links["A"])
    expect(page.main).to_contain_text("not opened yet")
    with open_study(folder) as study:
        open_to_raters(study, images_checked=True)
        page.page.get_by_role("button", name="Start").click(timeout=20_000)
        other = rater(links["B"])
        page.wait("ready"), other.wait("ready")
        revoke(study, ["A"])
        page.page.keyboard.press("ArrowLeft")
        expect(page.main).to_contain_text("open your link again")
        close(study)
        other.page.keyboard.press("ArrowLeft")
        other.wait("done")
        expect(other.main).to_contain_text("has closed")
    assert stored_answers(folder).empty
    stranger = new_page()
    stranger.goto(links["A"])
    expect(stranger.locator("main")).to_contain_text("This link does not work")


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
    organiser = serve(folder).organiser_link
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
    page.page.goto(organiser)
    expect(page.page.get_by_role("heading", level=2)).to_have_text(markup)
    expect(page.main).to_contain_text("q: 2 of 2")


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
