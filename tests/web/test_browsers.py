"""A rater's whole course in each browser: on this computer, and by HTTPS on PostgreSQL."""

from contextlib import ExitStack

import numpy as np
import pytest

from panelscale.store.cases.curating import Change, change_cases
from panelscale.store.cases.importing import import_cases
from panelscale.store.models import View
from panelscale.store.protocol.phases import open_to_raters
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study
from tests.browsers import RaterPage
from tests.databases import only_on
from tests.firefox import FirefoxPage, launch_firefox
from tests.images.made_up import write_series
from tests.proxy import SELF_SIGNED, nginx
from tests.studies import (
    GRADE,
    PAIR,
    draw_cases,
    free_port,
    make_study,
    shade,
    stored_answers,
    wait_until,
    write_protocol,
)

TOP = {"left": 0, "top": 0, "right": 1, "bottom": 0.2}
LETTERS = GRADE.replace("0, 1, 2, 3", '"A", "B", "C", "D"')
QUESTIONS = f"mirror_left = true\n{PAIR}per_case = 2\n{LETTERS}"
# Since the last answer: two pairs, and three pictures to grade.
GRADE_LOADED = """performance.getEntriesByType("resource").map(({ name }) => name).join()
    .split("/answer").at(-1).split("/screen").length > 7"""


@pytest.fixture(scope="module")
def firefox():
    with launch_firefox() as send:
        yield send


def cases_on(page):
    return [round((int(p[len(p) // 2, len(p) // 2]) - shade(0)) / 12) for p in page.pictures()]


def brighter(page):
    page.wait("ready")
    left, right = cases_on(page)
    return "left" if left > right else "right"


@pytest.mark.parametrize(
    ("database", "browser"),
    [("sqlite", "firefox"), ("postgresql", "firefox"), ("postgresql", "chromium")],
    indirect=["database"],
    scope="module",
)
def test_a_raters_course(tmp_path, database, browser, serve, request):
    port, upstream = free_port(), [free_port(), free_port()]
    proxied = database == "postgresql"
    address = f"https://127.0.0.1:{port}/knees" if proxied else f"http://127.0.0.1:{upstream[0]}"
    folder = write_protocol(tmp_path / "study", QUESTIONS, address)
    if browser == "firefox":
        page = FirefoxPage(request.getfixturevalue("firefox"))
    else:
        page = RaterPage(request.getfixturevalue("new_page")(SELF_SIGNED))
    with open_study(folder) as study, ExitStack() as stack:
        import_cases(study, *draw_cases(tmp_path / "pictures", 4))
        open_to_raters(study, images_checked=True)
        server = serve(folder, upstream[0])
        if proxied:
            stack.enter_context(nginx(tmp_path / "nginx", port, [upstream[0]] * 2))
        page.enter(invite(study, ["A"])[0].link)

        # Two slips, the first a double click, and back through both.
        first = page.wait("ready")
        page.click_at(*page.middle_of(".pane"), times=2, pause=0.1)
        page.wait("ready", past=first)
        page.says("2 of 4")
        page.answer("c")
        page.press("1")
        page.says("3 of 4")
        page.press("u")
        page.press("Backspace")
        page.says("1 of 4")

        key = f"Arrow{brighter(page).title()}"
        page.press(".")
        wait_until(lambda: page.evaluate("document.querySelectorAll('canvas').length") == 2)
        cases = dict(View.objects.values_list("pk", "picture"))
        item = page.answer(key)
        page.wait("ready", past=item)
        key = f"Arrow{brighter(page).title()}"
        change_cases(study, Change(action="hide", views=cases, masks=[TOP], reason="A name"))
        page.wait("ready", past=page.answer(key))
        assert [picture[5].max() < 9 for picture in page.pictures()] == [True, True]

        wait_until(lambda: page.evaluate(GRADE_LOADED))
        server.kill()
        for _ in range(2):
            page.wait("ready", past=page.answer(f"Arrow{brighter(page).title()}"))
        page.says("2 answers are not saved yet")
        server.start()
        for _ in range(4):
            page.wait("ready")
            page.wait("ready", "done", past=page.answer("abcd"[cases_on(page)[0]]))
        page.says("All done")

    answers = stored_answers(folder)
    assert answers["status"].tolist() == ["undone"] * 2 + ["counted"] * 8
    pairs, grades = answers[2:6], answers[6:].sort_values("left")
    assert ((pairs["left"] > pairs["right"]) == (pairs["value"] == "left")).all()
    assert grades["value"].tolist() == [*"ABCD"]


@only_on("sqlite")
def test_firefox_scrolls_a_stack_and_measures_on_it(tmp_path, serve, firefox):
    gap = '[[question]]\nname = "gap"\nkind = "number"\nprompt = "?"\nmeasure = "length"\n'
    folder, links = make_study(tmp_path, gap, source=write_series(tmp_path / "ct", range(9)))
    serve(folder)
    page = FirefoxPage(firefox).enter(links["A"])
    page.wait("ready")
    page.press("ArrowDown")
    page.says("6 / 9")
    page.press("x")
    # 50 Hounsfield units in the lung window.
    wait_until(lambda: abs(np.median(page.pictures()[0]) - 255 * (0.5 + 650 / 1500)) < 2, 20)
    (x, y), width = page.middle_of("canvas"), page.pictures()[0].shape[1]
    page.click_at(x - 100, y)
    page.click_at(x + 100, y)
    page.press("Enter")
    page.wait("done")
    # The slice is 8 mm wide.
    assert float(stored_answers(folder)["value"].item()) == pytest.approx(8 * 200 / width, rel=0.01)
