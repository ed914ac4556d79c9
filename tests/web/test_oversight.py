"""Progress, consensus, the report and adaptive pairs, with real background processes."""

import io
import re
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from panelscale.images.edits import Edit
from panelscale.store.cases.pictures import edit_pictures
from panelscale.store.models import Item, View
from panelscale.store.results.export import export_tables
from panelscale.store.study import open_study
from panelscale.web.jobs import fits
from tests.browsers import DESKTOP
from tests.databases import only_on
from tests.panels import Truth, answer_some, make_text_study
from tests.studies import GRADE, PAIR, YESNO, Client, answer_all, free_port, make_study

# A background process gives way to everything else, and may have to compile first.
PATIENCE = {"timeout": 600_000}
MARKUP = "<b>A</b>"


@pytest.fixture
def organiser(new_page):
    def enter(server, name):
        page = new_page(DESKTOP)
        page.goto(server.organiser_link)
        page.get_by_role("navigation").get_by_role("link", name=name).click()
        return page

    return enter


def check_page(page):
    assert not Axe().run(page).response["violations"]
    assert page.locator("b").count() == 0


def higher(left, right):
    return "left" if int(left[1:]) > int(right[1:]) else "right"


@only_on("sqlite")
def test_progress_warns_of_a_rater_who_can_be_excluded_and_restored(tmp_path, serve, organiser):
    text = f"{PAIR}per_case = 12\n{GRADE}"
    folder, _ = make_text_study(tmp_path, text, 16, [MARKUP, "B", "C", "Late"])
    with open_study(folder) as study:
        for name in (MARKUP, "B"):
            answer_some(study, name, 96, higher, seconds=30)
            answer_some(study, name, 16, lambda case, _: str(int(case[1:]) // 4), seconds=30)
        answer_some(study, "C", 80, lambda *_: "left", seconds=0.3)
    page = organiser(serve(folder), "Progress")
    expect(page.locator("#as-of")).to_have_text(re.compile(r"every answer\.\s*$"), **PATIENCE)
    expect(page.get_by_role("row", name="KL")).to_contain_text("1.00")
    expect(page.get_by_role("row", name="severity")).to_contain_text("16 of 16")
    expect(page.get_by_role("group", name=MARKUP)).to_contain_text("finished")
    expect(page.get_by_role("group", name="Late")).to_contain_text("56 min")
    careless = page.get_by_role("group", name="C", exact=True)
    for words in ("80 of 112", "rushes", "favours the left"):
        expect(careless).to_contain_text(words)
    assert page.locator(".rater li").count() == careless.locator("li").count()

    careless.locator("summary").click()
    check_page(page)
    careless.get_by_label("Reason").fill(MARKUP)
    careless.get_by_role("button", name="Exclude").click()
    expect(careless).to_contain_text(f"excluded {MARKUP}")
    assert "272 counted" not in page.content()
    expect(page.get_by_role("row", name="severity")).to_contain_text("192 counted", **PATIENCE)
    check_page(page)
    careless.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("count again")


@only_on("sqlite")
def test_disagreements_are_settled_one_after_another(tmp_path, serve, organiser):
    text = f"{GRADE}resolve = 'consensus'\n{YESNO}resolve = 'any'"
    folder, _ = make_study(tmp_path, text, cases=4, raters=[MARKUP, "items"])
    with open_study(folder) as study:
        answer_all(study, MARKUP, lambda question, *_: "1" if question == "KL" else "no")
        grades = {"c0": "1", "c1": "3", "c2": "0", "c3": "1"}
        answer_all(study, "items", lambda q, case, _: grades[case] if q == "KL" else "yes")
    page = organiser(serve(folder), "Consensus")
    expect(page.get_by_role("region", name="bright")).to_contain_text("disagree on 4 cases")
    page.get_by_role("link", name="Settle KL").click()
    expect(page.locator("#stage img")).to_have_js_property("naturalWidth", 80)
    expect(page.locator(".given div")).to_have_text([f"{MARKUP}1", "items3"])
    check_page(page)
    page.get_by_role("button", name="2").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("KL: c2")
    page.get_by_role("button", name="0").click()
    expect(page.get_by_role("region", name="KL")).to_contain_text("so far is settled")
    page.locator("summary").first.click()
    check_page(page)
    page.get_by_role("link", name="c1").click()
    page.get_by_role("button", name="3").click()
    expect(page.get_by_role("status")).to_have_text("c1 is settled as 3.")
    with open_study(folder) as study:
        assert export_tables(study)["cases.csv"]["KL"].tolist() == ["1", "3", "0", "1"]


@only_on("postgresql")
def test_one_report_serves_every_server_and_never_passes_as_current(tmp_path, serve, organiser):
    folder, _ = make_study(tmp_path, f"{PAIR}per_case = 4", cases=8)
    with open_study(folder) as study:
        answer_some(study, "A", 16, higher)
    server = serve(folder)
    other = Client(server.organiser_link, serve(folder, free_port()).port)
    assert other.request("GET", "report/view")[0] == 404
    page = organiser(server, "Report")
    page.get_by_role("button", name="Make the report").click()
    expect(page.get_by_role("status")).to_contain_text("Making the report")
    assert other.request("GET", "report")[0] == 202
    check_page(page)
    expect(page.locator("main")).to_contain_text("up to date", **PATIENCE)
    check_page(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all results").click()
    archive = zipfile.ZipFile(download.value.path())
    report = other.request("GET", "report/view")[1]
    assert archive.read("report.html") == report
    assert b"1 rater made 16 comparisons" in report
    assert b"<image" in archive.read(next(n for n in archive.namelist() if "histogram.svg" in n))

    with open_study(folder) as study:
        answer_some(study, "B", 2, higher)
        page.reload()
        expect(page.locator("main")).to_contain_text("lacks 2 later answers")
        assert b"out of date" in other.request("GET", "report/report.html")[1]
        assert "out-of-date" in other.response.headers["Content-Disposition"]
        unpacked = zipfile.ZipFile(io.BytesIO(other.request("GET", "report/results.zip")[1]))
        assert b"out of date" in unpacked.read("report.html")
        assert "OUT-OF-DATE.txt" in unpacked.namelist()
        page.get_by_role("link", name="View the report").click()
        expect(page.locator("header")).to_contain_text("out of date")
        edit_pictures(study, {View.objects.first(): Edit(mirror=True)})
    for path in ("view", "report.html", "results.zip"):
        status, body = other.request("GET", f"report/{path}")
        assert (status, b"it has been withdrawn" in body) == (404, True)


@only_on("sqlite")
def test_the_report_says_why_it_cannot_be_made_and_ends_with_the_server(tmp_path, serve, organiser):
    folder, _ = make_study(tmp_path, f"{PAIR}warm_up = 1")
    with open_study(folder) as study:
        answer_some(study, "A", 1, higher)
        server = serve(folder)
        page = organiser(server, "Report")
        page.get_by_role("button", name="Make the report").click()
        expect(page.locator(".notice.bad")).to_contain_text("no counted answers", **PATIENCE)
        # Without this lock the job cannot finish.
        with study.lock("pictures"):
            page.get_by_role("button", name="Make the report again").click()
            assert fits.is_running(study, fits.REPORT)
            server.kill()  # returns once the job, too, has let go of the server's output
            assert not fits.is_running(study, fits.REPORT)
    server.start()
    page.reload()
    expect(page.get_by_role("button", name="Make the report again")).to_be_visible()


@only_on("sqlite")
def test_a_rater_in_the_browser_is_given_adaptive_pairs(tmp_path, serve, rater):
    truth = Truth(20)
    folder, links = make_text_study(tmp_path, f'{PAIR}pairing = "adaptive"', 20, "ABC")
    with open_study(folder) as study:
        for name in "BC":
            answer_some(study, name, 30, truth.compare)
        serve(folder)
        page, item, seen = rater(links["A"], hurried=True), None, []
        for _ in range(6000):
            if Item.objects.filter(rater__name="A", pairing="adaptive").exists():
                break
            page.page.wait_for_timeout(100)
        while item := page.wait("ready", "done", past=item):
            seen.append([f"c{text[5:]}" for text in page.page.locator(".pane").all_inner_texts()])
            page.page.keyboard.press(f"Arrow{truth.compare(*seen[-1]).title()}")
        own = export_tables(study)["comparisons.csv"].query("rater == 'A'")
    assert own[["left", "right"]].to_numpy().tolist() == seen
    assert len(set(map(frozenset, seen))) == 30
    assert set(own["pairing"]) == {"random", "adaptive"}
