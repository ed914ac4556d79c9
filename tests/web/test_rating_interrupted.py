"""The rater's page through other tabs, outages and changes to the study."""

from playwright.sync_api import expect

from panelscale.store.protocol.phases import close, open_to_raters
from panelscale.store.rating.people import revoke
from panelscale.store.study import open_study
from tests.browsers import RaterPage
from tests.databases import only_on
from tests.studies import (
    PAIR,
    make_study,
    stored_answers,
)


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


@only_on("sqlite")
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
