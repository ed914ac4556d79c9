"""Double taps, keyboards, languages and small screens. Each rater's group has its own question."""

import json
import time

import pytest
from playwright.sync_api import expect

from panelscale.store.models import random_key
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study
from tests.browsers import PHONE, SMALL, STATIC, TABLET
from tests.databases import only_on
from tests.studies import YESNO, Server, make_study, stored_answers, wait_until

pytestmark = only_on("sqlite")

DESCRIPTION = "Multiple osteophytes, definite narrowing, some sclerosis and possible deformity"
DESCRIBED = ", ".join(f'{{ grade = {n}, description = "{DESCRIPTION}" }}' for n in range(5))
SECOND = YESNO + 'group = "described"\n'
HEBREW = "ACL קרוע בברך ימין של המטופל"
QUESTIONS = {
    "pair": 'kind = "pair"',
    "yesno": 'kind = "yesno"',
    "letters": 'kind = "grade"\nscale = ["0", "A", "B", "C", "D"]',
    "described": f'kind = "grade"\nscale = [{DESCRIBED}]',
}


def protocol(questions, prompt="Which?"):
    return "".join(
        f'[[question]]\nname = "{name}"\ngroup = "{name}"\nprompt = "{prompt}"\n{keys}\n'
        for name, keys in questions.items()
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory, database):
    instructions = "instructions = " + json.dumps("Look closely.\n" * 60) + "\n"
    folder, _ = make_study(
        tmp_path_factory.mktemp("slips"), instructions + protocol(QUESTIONS) + SECOND, 8
    )
    with Server(folder) as server:
        yield server


@pytest.fixture
def asked(server, rater):
    def enter(group, device=SMALL):
        with open_study(server.folder) as study:
            (invitation,) = invite(study, [random_key()], group)
        page = rater(invitation.link, device)

        def stored():
            page.wait("ready", "done")
            expect(page.page.locator("#saving")).not_to_have_text("Saving…")
            own = stored_answers(server.folder).query(f"rater == {invitation.name!r}")
            return [v or r for v, r in own.query("status != 'undone'")[["value", "reason"]].values]

        page.stored = stored
        return page

    return enter


@pytest.mark.parametrize("touch", [True, False])
def test_a_double_tap_acts_once_wherever_it_falls(asked, touch):
    page = asked("pair", TABLET if touch else SMALL)

    def double_tap(selector):
        page.wait("ready")
        page.page.locator(selector).first.click(trial=True)
        page.click_at(*page.middle_of(selector), times=2, pause=0.15, touch=touch)

    double_tap(".pane")
    double_tap("[value=right]")
    page.answer("c")
    double_tap("#reasons button")
    assert page.stored() == ["left", "right", "Poor quality"]
    double_tap("#undo")
    assert page.stored() == ["left", "right"]


def test_a_double_tap_that_closes_or_undoes_gives_no_answer_beneath_it(asked):
    page = asked("pair", TABLET)
    # Stretched, so that a busy computer changes nothing.
    script = (STATIC / "look.js").read_text("utf-8").replace("TAP_MS = 350", "TAP_MS = 1200")
    page.page.route(
        "**/look.js", lambda it: it.fulfill(body=script, content_type="text/javascript")
    )
    page.page.reload()
    page.page.locator("#start").click()
    for key, dialog, touch in (("h", "#guide", True), ("c", "#why-not", False)):
        page.answer(key)
        back = f"{dialog} [method=dialog] button"
        page.page.locator(back).click(trial=True)
        page.click_at(*page.middle_of(back), times=2, pause=0.05, touch=touch)
        expect(page.page.locator(dialog)).to_be_hidden()
    assert page.stored() == []

    page.wait("ready", past=page.answer("ArrowLeft"))
    began = time.monotonic()
    page.page.locator("#undo").click()
    page.wait("ready")
    assert time.monotonic() - began > 1.15


def test_space_does_not_repeat_a_click_but_answers_on_a_button_reached_by_key(asked):
    page = asked("yesno")
    page.wait("ready")
    page.page.locator("[value=no]").click()
    page.answer("Space")
    assert page.stored() == ["no"]
    page.page.locator("[value=yes]").focus()
    for _ in range(2):
        page.answer("Space")
    assert page.stored() == ["no", "yes", "yes"]


def test_quick_deliberate_clicks_all_count_and_can_all_be_undone(asked):
    page = asked("yesno")
    for count in range(1, 5):
        # A browser counts such clicks up, as it does those of a double click.
        page.wait("ready")
        page.page.mouse.move(*page.middle_of("[value=no]"))
        page.page.mouse.down(click_count=count)
        page.page.mouse.up(click_count=count)
    assert page.stored() == ["no"] * 4
    page.press("u")
    page.says("4 of 8")
    assert page.stored() == ["no"] * 3
    page.page.reload()
    page.wait("ready")
    for _ in range(2):
        page.press("Backspace")
    page.says("2 of 8")
    page.answer("y")
    assert page.stored() == ["no", "yes"]


def test_a_grades_letter_gives_that_grade_on_any_keyboard(asked):
    page = asked("letters")
    for key in "BAcD0":
        page.answer(key)
    assert page.stored() == [*"BACD0"]
    expect(page.page.locator("#cannot kbd")).to_be_hidden()

    page = asked("yesno")
    for key, code in [("н", "KeyY"), ("т", "KeyN"), ("y", "KeyZ"), ("z", "KeyY")]:
        page.wait("ready")
        page.page.dispatch_event("body", "keydown", {"key": key, "code": code})
    assert page.stored() == ["yes", "no", "yes"]


def test_no_key_is_the_name_of_another_grade(asked):
    page = asked("yesno").page
    for scale, keys in {
        "1|2a|2b|3": "1|e|f|3",
        "0|A|B|C|D": "0|a|b|c|d",
        "A|B|C": "a1|b2|c3",
        "Grade 0|Grade 1|Grade 2": "0|1|2",
        "N/A|I|II|IIIa|IIIb|IV": "e|1|2|f|g|4",
        "-1|0|0.5|1|10": "b|0|e|1|f",
        "None|Mild|Severe": "1|2|3",
        "0|А|Б": "0|а|б",
    }.items():
        found = page.evaluate(
            """async (scale) => (await import("/static/choices.js"))
                .offer(scale.map((label) => ({ label })))
                .map(({ keys }) => keys.join(""))""",
            scale.split("|"),
        )
        assert "|".join(found) == keys


@pytest.mark.parametrize(
    ("device", "least"),
    [
        ({"viewport": {"width": 1366, "height": 650}}, 580),
        (PHONE, 350),
        (PHONE | {"viewport": {"width": 360, "height": 640}}, 350),
    ],
)
def test_described_grades_are_all_in_view_and_leave_the_picture_room(asked, device, least):
    page = asked("described", device)
    page.wait("ready")
    assert len(page.pictures()[0]) >= least
    for button in page.page.locator("#task button:visible").all():
        expect(button).to_be_in_viewport(ratio=0.99)
    page.press("h")
    expect(page.page.locator("#guide-heading")).to_be_in_viewport()
    expect(page.page.locator("#guide")).to_contain_text(f"4: {DESCRIPTION}")


def test_a_rater_who_is_asked_nothing_is_told_so(asked):
    asked("").says("There are no questions for you yet")


def test_texts_run_in_their_own_direction_scroll_by_key_and_have_their_own_help(
    tmp_path, serve, rater
):
    text = "\n".join([HEBREW, "An English line.", "تمزق ACL في الركبة", *["More."] * 80])
    (tmp_path / "texts.csv").write_text(f'case,text\n1,"{text}"\n', encoding="utf-8")
    top = f'instructions = "{HEBREW}"\n'
    asking = top + protocol({"yesno": QUESTIONS["yesno"]}, HEBREW).replace('group = "yesno"', "")
    folder, links = make_study(tmp_path, asking, source=tmp_path / "texts.csv")
    serve(folder)
    page = rater(links["A"])
    page.wait("ready")
    for line, direction in zip(
        page.page.locator(".pane p > *").all(), ["rtl", "ltr", "rtl"], strict=False
    ):
        expect(line).to_have_css("direction", direction)
    expect(page.page.locator("#prompt")).to_have_css("direction", "rtl")
    scrolled = [0]
    for key in ("ArrowDown", "PageDown", "End"):
        page.press(key)
        wait_until(
            lambda: page.evaluate("document.querySelector('.pane').scrollTop") > scrolled[-1], 5
        )
        scrolled.append(page.evaluate("document.querySelector('.pane').scrollTop"))
    page.press("h")
    guide = page.page.locator("#guide")
    expect(guide.get_by_text(HEBREW)).to_have_css("direction", "rtl")
    assert "Scroll" in guide.inner_text()
    assert not [word for word in ("Zoom", "Window", "picture") if word in guide.inner_text()]
