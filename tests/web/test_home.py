"""The home page, from a dropped file to a report."""

import json
import shlex
import signal
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image

from panelscale.cli.app import main
from panelscale.comparisons.fit import fit_comparisons
from panelscale.reference.building import build_reference
from panelscale.simulation import simulate_comparisons
from panelscale.tables import limits, read_tables
from panelscale.web.home import views
from tests.browsers import LAPTOP, TABLET, RaterPage
from tests.databases import only_on
from tests.home import HomePage, started
from tests.studies import Client, wait_until

pytestmark = only_on("sqlite")

RNG = np.random.default_rng(5)
WORDS = np.array(["<b>oak", "ash, old", "-elm"])
SEEN = np.digitize(RNG.normal(size=(24, 1)) + RNG.normal(0, 0.4, (24, 4)), [-0.5, 0.5])
TREES = pd.DataFrame(WORDS[SEEN], columns=["Ib", "Jo", "O'Kai $x", "Wood"]).rename_axis("case")
# What each file must come to show, and the offer that must be pressed first.
READINGS = {
    "file_per_reader": "Osteophytes 2 raters, 12 cases",
    "reader_by_question_joined.csv": "KL 2 raters, 12 cases",
    "reader_by_question_uneven.csv": "KL 3 raters, 12 cases",
    "redcap_survey.csv": "5 raters, 12 cases",
    "patterns_n.csv": "2 raters, 20 cases",
    "truth_beside_raters.csv": ("5 raters, 114 cases", "reference standard"),
    "nominal_numbered_labels.sav": "24 cases, unordered categories",
    "ordered_labels_marked_nominal.sav": "scale Normal knee < Doubtful narrowing <",
    "hidden.xlsx": "3 raters, 20 cases",
    "format000.xlsx": "3 raters, 20 cases",
    "counts_no_corner.csv": "5 unnamed raters a case, 12 cases",
    "no_header.csv": "4 raters, 12 cases",
    "no_header_distinct.csv": ("3 raters, 12 cases", "There is no header"),
    "label_studio.csv": "3 raters, 12 cases",
    "qualtrics_three_headers.csv": "5 raters, 12 cases",
    "mturk_semicolons.csv": "3 raters, 12 cases",
    "raters_beside_measures.csv": "3 raters, 60 cases",
    "class_codes.csv": "unordered categories 11.1, 11.2",
    "names_of_several_lines.xlsx": "2 raters, 6 cases",
    "cross_table.csv": "2 raters, 50 cases",
    "choice_one_zero.csv": "18 comparisons",
    "joined_sides.csv": ("10 cases, 18 comparisons", "a part of both cases"),
    "self_pair.csv": "18 comparisons",
    "win_matrix_with_diagonal.csv": ("3 cases, 71 comparisons", "was chosen over"),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("home") / "my work"
    with started(root) as (_, link):
        yield root, link
    assert "Traceback" not in root.with_suffix(".log").read_text()
    # Of all that was dropped, only what was analysed is left.
    assert all((folder.parent / "results").exists() for folder in root.glob("*/input"))


@pytest.fixture
def home(server, new_page):
    return HomePage(new_page(LAPTOP), server[1])


def inspect(home):
    faults = Axe().run(home.page).response["violations"]
    assert not [(each["id"], each["nodes"][0]["html"]) for each in faults]
    home.page.set_viewport_size(TABLET["viewport"])
    assert home.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.usefixtures("blank_figures")
def test_clicks_mend_a_reading_and_the_command_repeats_the_run(server, home, tmp_path, monkeypatch):
    TREES.to_csv(tmp_path / "-trees.csv")
    home.drop(tmp_path / "-trees.csv")
    home.sees("4 raters, 24 cases, unordered categories -elm, <b>oak, ash, old", "#found")
    home.choose("Role of Wood", "Left out")
    home.sees("3 raters, 24 cases", "#found")
    home.choose("Role of Wood", "Grades")
    home.sees("4 raters, 24 cases", "#found")
    home.press("Undo")
    home.choose("Role of O'Kai $x", "Description")
    home.choose("Answers to", "Grades in an order")
    home.press("Move -elm higher")
    home.press("Move -elm higher")
    home.choose("The treatment changes from", "-elm")
    home.page.reload()
    home.sees("2 raters, 24 cases, scale <b>oak < ash, old < -elm, 48 grades", "#found")
    inspect(home)

    home.press("Analyse")
    home.sees("Your report is ready")
    report = home.follow("Open the report")
    assert "<b>oak" in report.locator("body").text_content()
    (_, folder), (_, *words) = map(shlex.split, home.text("#command").splitlines())
    assert str(server[0]) in folder
    monkeypatch.chdir(folder)
    assert main([*words[:-1], str(tmp_path / "again")]) == 0
    for name in ("severity.csv", "agreement.csv"):
        assert pd.read_csv(f"results/{name}").equals(pd.read_csv(tmp_path / "again" / name))
    summary = json.loads((tmp_path / "again/summary.json").read_text("utf-8"))
    assert "-elm" in json.dumps(summary["options"]["decision_at"])
    assert sorted(path.name for path in Path().iterdir()) == ["command.txt", "input", "results"]

    home.press("Save the scale")
    home.sees("The scale is saved")
    home.press("Place a case")
    (tmp_path / "new.csv").write_text("case,Ib,Jo\nnew,-elm,-elm\n")
    home.drop(tmp_path / "new.csv")
    home.press("Place the case")
    home.sees("The case is placed")
    home.press("Home")
    home.sees("Earlier results")


def test_what_to_compare_is_clicked(home, tmp_path):
    rows = [
        (c, r, SEEN[c, n], SEEN[c, n - 1], 40 + c) for c in range(24) for n, r in enumerate("WXYZ")
    ]
    pd.DataFrame(rows, columns=["case", "rater", "KL", "JSN", "age"]).to_csv(tmp_path / "a.csv")
    home.drop(tmp_path / "a.csv")
    home.choose("A reference standard", "Z")
    home.choose("A candidate", "Y")
    home.sees("2 raters. Is that right? W, X Reference standard known for 24 cases", "#found")
    for name in ("KL", "JSN", "age"):
        group = "Facts to allow for" if name == "age" else "Questions to compare"
        home.page.get_by_role("group", name=group).get_by_label(name).check()
        home.sees("--adjust age" if name == "age" else "--compare KL" * (name == "JSN"), "#repeat")
    for margin, said in {"5": "“A margin” is 5.0, but", "0.1": "--margin 0.1"}.items():
        home.page.get_by_label("A margin").fill(margin)
        home.page.keyboard.press("Enter")
        home.sees(said)
    options = "--column truth=Z --candidate Y --compare JSN --compare KL --adjust age --margin 0.1"
    assert home.text("#repeat").endswith(f"analyze input/a.csv {options} --out results")
    assert home.page.get_by_role("button", name="Analyse", exact=True).is_enabled()
    inspect(home)


def read_by_command(home, monkeypatch):
    """The data that the command on the page would analyse."""
    (_, folder), (_, *words) = map(shlex.split, home.text("#repeat").splitlines())
    read = []

    def stop(dataset, options):
        read.append(dataset)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.chdir(folder)
        patch.setattr("panelscale.analysis.running.run", stop)
        main(words)
    return read[0]


def test_grades_are_merged_and_added_up_by_clicking(home, tmp_path, monkeypatch):
    grades = np.array(["<2", "2", ">=3"])
    rows = [
        (c, r, SEEN[c, n], SEEN[c, n - 1], grades[SEEN[c, n]])
        for c in range(24)
        for n, r in enumerate("WXYZ")
    ]
    pd.DataFrame(rows, columns=["case", "rater", "pain", "gait", "falls"]).to_csv(
        tmp_path / "a.csv"
    )
    home.drop(tmp_path / "a.csv")
    home.press("The answers are categories")
    for name in ("pain", "gait"):
        home.page.get_by_role("group", name="Scores to add up").get_by_label(name).check()
    home.sees("Sum of scores 4 raters, 24 cases, scale 0 < 1 < 2 < 3 < 4", "#found")
    panel = home.page.locator(".question", has_text=">=3")
    panel.get_by_text("Count several as one").click()
    for label in ("2", ">=3"):
        panel.get_by_role("checkbox", name=label, exact=True).check()
    inspect(home)
    home.press("Merge")
    home.sees("2 or ≥3", "#found")
    dataset = read_by_command(home, monkeypatch)
    assert (dataset.grades["falls"].to_frame()["grade"] == "<2").sum() == (SEEN == 0).sum()
    assert dataset.grades["Sum of scores"].grade.sum() == 2 * SEEN.sum()


def test_a_dropped_layout_is_followed(home, tmp_path, monkeypatch):
    TREES.to_csv(table := tmp_path / "trees.csv")
    earlier = read_tables(table, columns="ignore=Wood", scale=WORDS)
    (tmp_path / "layout.toml").write_text(earlier.layout, "utf-8")
    home.drop(tmp_path / "layout.toml")
    home.sees("Add the table", "#doubt")
    home.drop(table)
    home.sees("3 raters, 24 cases, scale <b>oak < ash, old < -elm", "#found")
    assert read_by_command(home, monkeypatch).layout == earlier.layout
    home.press("Remove layout.toml")
    home.sees("give it from lowest to highest under “The answers”", "#notes")


def test_each_shared_layout_is_read_right_in_at_most_one_click(home, reference_data, monkeypatch):
    folder = reference_data / "layouts"
    others = {path.name for path in folder.iterdir()} - {*READINGS}
    assert others == {"README.md", "uncalculated_zeros.xlsx"}
    for name, right in READINGS.items():
        counts, *offers = [right] if isinstance(right, str) else right
        home.drop(folder / name)
        for words in offers:
            home.press(words)
        home.sees(counts, "#found")
        assert home.page.get_by_role("button", name="Analyse", exact=True).is_enabled()
        for record in read_by_command(home, monkeypatch).records:
            assert record.describe() in home.text("#found")
        if name == "hidden.xlsx":
            home.sees("Hidden, but read like the rest", "#sheets")
        home.press("panelscale")
    home.drop(folder / "uncalculated_zeros.xlsx")
    home.sees("never calculated", "#doubt")


def test_bad_huge_and_wrong_files_get_a_message_and_the_page_goes_on(home, tmp_path):
    files = {"letter.docx": b"PK", "empty.csv": b"", "torn.xlsx": b"PK\x03\x04", "a.csv": b"\0\1"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    (tmp_path / "pictures").mkdir()
    for name, said in {
        "letter.docx": "letter.docx is not a spreadsheet",
        "huge.csv": "more than the limit of 250 MB",
        "pictures": "holds no tables",
        "torn.xlsx": "cannot be opened as a workbook",
        "a.csv": "is not text",
        "empty.csv": "it is empty",
    }.items():
        home.drop(tmp_path / name)
        home.sees(said)
    home.press("Remove empty.csv")
    (tmp_path / "slip.csv").write_text("case,A,B\n1,1,1\n2,2,33\n3,3,3\n")
    home.drop(tmp_path / "slip.csv")
    home.sees("row 3, column 'B': '33'", "#doubt")
    assert home.page.get_by_role("button", name="Analyse", exact=True).is_disabled()
    inspect(home)
    (tmp_path / "slip.csv").write_text("case,A,B\n1,1,1\n2,2,3\n3,3,3\n")
    home.drop(tmp_path / "slip.csv")
    home.sees("2 raters, 3 cases", "#found")
    home.sees("slip.csv takes the place of the earlier one")
    home.choose("Answers to", "Measurements")
    home.choose("Answers to", "Grades in an order")
    home.sees("--scale 1..3", "#repeat")


def test_a_study_is_started_stopped_and_listed(server, home):
    inspect(home)
    home.press("Run a study")
    home.page.get_by_label("The name of a new study").fill("../Knees")
    home.press("Start the study")
    organiser = home.follow("Open the organiser's pages")
    organiser.wait_for_url("**/organise/**")
    assert (server[0] / "studies/_Knees/study.toml").exists()
    home.press("Stop")
    home.sees("The study is paused")
    home.press("Home")
    home.press("Run a study")
    home.sees("_Knees", "#studies")


def test_a_picture_is_placed_on_a_dropped_scale(home, tmp_path):
    Image.new("L", (80, 80), 120).save(picture := tmp_path / "new.png")
    pairs, truth = simulate_comparisons(12)
    pictures = dict.fromkeys(truth.severity.index, picture)
    build_reference(fit_comparisons(pairs), pictures=pictures).save(tmp_path / "scale.zip")
    home.press("Place a case")
    home.drop(picture, tmp_path / "scale.zip")
    home.page.get_by_label("What to call the case").fill("-7")
    home.press("Place the case")
    rater = RaterPage(home.follow("Open the comparisons"))
    rater.wait("ready", past=rater.answer("ArrowLeft"))
    home.press("Stop")  # as Ctrl-C does, this keeps the answers
    home.sees("The case is placed")
    assert "-7" in home.follow("Open the report").locator("body").text_content()


@pytest.fixture
def own_server(tmp_path):
    with started(tmp_path / "work") as running:
        yield running


def test_only_the_link_gets_in_and_commands_end_with_the_server(own_server, tmp_path):
    process, link = own_server
    assert urlsplit(link).hostname == "127.0.0.1"
    for_browser = process.stdout.readline().strip()
    assert [Client(for_browser).joined for _ in range(2)] == [True, False]
    owner, stranger = Client(link), Client(link + "x")
    assert (owner.joined, stranger.joined) == (True, False)
    assert owner.cookies["panelscale_home"]["path"] == owner.home
    for route in map(str, (each.pattern for each in views.urlpatterns[2:])):
        path = route.replace("<slug:home>/", owner.home).replace("<str:", "").replace(">", "")
        method = "GET" if path == owner.home or "results" in path else "POST"
        assert stranger.request(method, path)[0] == 403
    assert owner.post("overview")[0] == 200
    for forged in ({"X-CSRFToken": ""}, {"Origin": "http://127.0.0.1:1"}, {"Host": "other.test"}):
        usual, owner.headers = owner.headers, owner.headers | forged
        assert owner.post("overview")[0] in (400, 403)
        owner.headers = usual
    (tmp_path / "results").mkdir()
    (tmp_path / "results/report.html").write_text("another's")
    assert owner.request("GET", "results/../report.html")[0] == 404

    key = owner.post("study", name="Hips")[1]["key"]
    wait_until(lambda: owner.post("follow", key=key)[1]["link"], 120)
    study = owner.post("follow", key=key)[1]["link"]
    assert Client(study).joined
    process.send_signal(signal.SIGKILL)

    def is_gone():
        try:
            return not Client(study)
        except OSError:
            return True

    wait_until(is_gone, 60)
