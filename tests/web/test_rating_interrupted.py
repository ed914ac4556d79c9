"""The rater's page through other tabs, outages and changes to the study."""

import io

from PIL import Image
from playwright.sync_api import expect

from panelscale.store.cases.curating import Change, change_cases
from panelscale.store.models import View
from panelscale.store.protocol.phases import close, open_to_raters, reopen
from panelscale.store.rating.people import invite, revoke
from panelscale.store.study import open_study
from tests.browsers import RaterPage
from tests.databases import only_on
from tests.studies import (
    GRADE,
    PAIR,
    Client,
    make_study,
    stored_answers,
)

pytestmark = only_on("sqlite")

# As in a tab that is out of sight, which would otherwise catch up by itself within seconds.
NO_ASKING_AGAIN = """() => {
    Object.defineProperty(document, "hidden", { value: true });
    for (let timer = setTimeout(() => {}); timer; timer--) clearTimeout(timer);
}"""


def test_two_tabs_answer_an_item_once(tmp_path, serve, rater):
    folder, links = make_study(tmp_path)
    serve(folder)
    one = rater(links["A"])
    other = RaterPage(one.page.context.new_page()).enter(links["A"])
    other.wait("ready")
    other.evaluate(NO_ASKING_AGAIN)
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
        expect(page.main).to_contain_text("has been revoked")
        close(study)
        other.page.keyboard.press("ArrowLeft")
        other.wait("done")
        expect(other.main).to_contain_text("has closed")
    assert stored_answers(folder).empty
    stranger = new_page()
    stranger.goto(links["A"])
    expect(stranger.locator("main")).to_contain_text("This link has been revoked")
    stranger.goto(links["A"][:-1])
    expect(stranger.locator("main")).to_contain_text("Check that you copied all of it")


def answer_offline(page, keys):
    page.wait("ready")
    page.page.wait_for_load_state("networkidle")
    page.page.route("**/answer", lambda route: route.abort())
    for key in keys:
        page.answer(key)
    page.says(f"{len(keys)} answers are not saved yet")


def test_waiting_answers_outlast_their_tab_their_link_and_a_close(tmp_path, serve, rater):
    folder, links = make_study(tmp_path, PAIR + "per_case = 5\n", raters="A")
    serve(folder)
    first = rater(links["A"])
    context = first.page.context
    second = RaterPage(context.new_page()).enter(links["A"])
    second.wait("ready")
    second.evaluate(NO_ASKING_AGAIN)
    answer_offline(first, ["ArrowLeft"] * 4)
    first.page.close()
    second.answer("ArrowRight")
    second.says("1 answer was not saved. You had answered in another window")
    assert stored_answers(folder)["value"].tolist() == ["left"] * 4

    with open_study(folder) as study:
        answer_offline(second, ["ArrowRight"] * 2)
        (renewed,) = invite(study, ["A"])
        second.page.unroute("**/answer")
        second.says("This link has been replaced")
        second.says("2 answers were not saved yet")
        second.enter(renewed.link).says("7 of 15")
        answer_offline(second, ["ArrowLeft"] * 3)
        assert len(stored_answers(folder)) == 6

        close(study)
        second.page.unroute("**/answer")
        second.says("3 answers were not saved, as the study closed first")
        second.page.reload()
        second.says("3 answers were not saved, as the study closed first")
        reopen(study)
    second.page.reload()
    second.says("Saved")
    assert stored_answers(folder)["value"].tolist() == ["left"] * 4 + ["right"] * 2 + ["left"] * 3


def edit_all(study, action, **more):
    cases = dict(View.objects.values_list("pk", "picture"))
    change_cases(study, Change(action=action, views=cases, reason="A name", **more))


def corners(page):
    """Of each picture on the screen, whether it is black at the top, and white at the left."""
    return {(p[2, p.shape[1] // 2] < 9, p[-5, 5] > 245) for p in page.pictures()}


def test_no_screen_after_an_edit_shows_the_old_pixels(tmp_path, serve, rater, new_page):
    grade = GRADE.replace("[0,", '[{ grade = 0, example = "c0" },') + 'group = "g"\n'
    folder, links = make_study(tmp_path, f"mirror_left = true\n{grade}{PAIR}")
    serve(folder)
    with open_study(folder) as study:
        link = invite(study, ["G"], "g")[0].link
        page, grader, welcomed = rater(links["A"]), rater(link), new_page()
        welcomed.goto(links["B"])
        page.wait("ready", past=page.answer("ArrowLeft"))
        for each in (page.page, grader.page, welcomed):
            each.wait_for_load_state("networkidle")
        assert corners(page) == {(False, True)}
        page.evaluate(NO_ASKING_AGAIN)
        page.evaluate("""() => {
            const make = URL.createObjectURL;
            const fresh = new Set();
            URL.createObjectURL = (blob) => { const url = make(blob); fresh.add(url); return url; };
            window.old = 0;
            new MutationObserver(() => {
                for (const it of document.querySelectorAll(".pane img")) old += !fresh.has(it.src);
            }).observe(document.querySelector("#stage"), { childList: true });
        }""")

        edit_all(study, "hide", masks=[{"left": 0, "top": 0, "right": 1, "bottom": 0.2}])
        page.wait("ready", past=page.answer("ArrowLeft"))
        assert (corners(page), page.evaluate("old")) == ({(True, True)}, 0)
        welcomed.get_by_role("button", name="Start").click()
        RaterPage(welcomed).wait("locked", "ready")
        assert corners(RaterPage(welcomed)) == {(True, True)}
        grader.wait("ready", past=grader.answer("1"))
        example = Image.open(io.BytesIO(grader.page.locator("#choices img").screenshot()))
        assert example.convert("L").getpixel((example.width // 2, 4)) < 9

        edit_all(study, "flip")
        page.press("u")
        page.says("2 of 9")
        page.wait("ready")
        assert corners(page) == {(True, False)}

        client = Client(link)
        assert client.request("GET", "examples/0/0")[0] == 200
        close(study)
        assert client.request("GET", "examples/0/0")[0] == 404


def test_a_picture_that_does_not_load_is_told_and_can_be_passed(tmp_path, serve, rater):
    folder, links = make_study(tmp_path, GRADE + "lock_seconds = 0.3\n", cases=2)
    serve(folder)
    page = rater(links["A"])
    page.page.route("**/full", lambda route: route.abort())
    page.answer("]")
    page.says("The full picture did not load")
    page.page.route("**/screen", lambda route: route.fulfill(status=404))
    page.page.reload()
    page.page.get_by_role("button", name="Start").click()
    for place in (1, 2):
        page.says(f"{place} of 2")
        page.press("1")
        page.page.get_by_role("button", name="Cannot assess").click()
        page.page.get_by_role("button", name="did not load").click()
    page.wait("done")
    assert stored_answers(folder)["reason"].tolist() == ["The picture did not load"] * 2
