"""The whole chain in a real browser."""

import pandas as pd
from playwright.sync_api import expect

from panelscale.cli.app import main
from tests.browsers import RaterPage
from tests.databases import only_on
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


@only_on("postgresql")
def test_a_known_truth_comes_back_through_the_whole_chain(
    tmp_path, capsys, serve, rater, blank_figures
):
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
        judge_truthfully(rater(line.split("\t")[1], hurried=True))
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


@only_on("sqlite")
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
    page.page.route("**/screen", lambda route: route.abort())
    page.page.reload()
    expect(page.page.get_by_role("alert")).to_contain_text("did not load")
    expect(page.page.get_by_role("button", name="Left")).to_be_disabled()
    page.page.unroute("**/screen")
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


@only_on("sqlite")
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


@only_on("sqlite")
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
