import shutil
import signal
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from panelscale.cli.app import main
from panelscale.comparisons.fit import fit_comparisons
from panelscale.reference.building import build_reference
from panelscale.simulation import simulate_comparisons
from panelscale.store.study import open_study
from tests.browsers import RaterPage
from tests.databases import only_on
from tests.images.made_up import write_series
from tests.studies import COMMAND, PAIR, Client, answer_all, make_study

pytestmark = only_on("sqlite")

NEW_SEVERITY = 1.5


def draw(path, severity):
    """Brighter is more severe. A white band on the left shows any mirroring."""
    pixels = np.full((80, 80), round(120 + 15 * severity), np.uint8)
    pixels[:, :16] = 255
    Image.fromarray(pixels).save(path)
    return path


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("placing")
    pairs, truth = simulate_comparisons(np.linspace(-6, 6, 60), per_case=40)
    pictures = {case: draw(folder / f"{case}.png", s) for case, s in truth.severity.items()}
    reference = build_reference(fit_comparisons(pairs), pictures=pictures, prompt="<b>Brighter?")
    reference.save(folder / "scale.zip")
    return folder / "scale.zip", draw(folder / "PATIENT.png", NEW_SEVERITY)


@contextmanager
def placing(saved, out, *options):
    command = [*COMMAND, "place", saved[0], "--picture", saved[1], "--out", out, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(line for line in process.stdout if "http" in line).strip()
        finally:
            process.kill()


def test_a_picture_is_placed_where_it_looks_to_belong(saved, new_page, tmp_path):
    page, received = new_page(), []
    page.on("response", lambda response: received.append(response.url))
    with placing(saved, tmp_path, "--mirror", "--name", "007") as (process, link):
        page.goto(link)
        screen, item = RaterPage(page), None
        for key in ["c", "ArrowLeft", "u", *[None] * 10]:
            item = screen.wait("ready", past=item)
            left, right = screen.pictures()
            assert sum(picture[:, -20:].mean() > 250 for picture in (left, right)) == 1
            brighter = "ArrowLeft" if np.median(left) > np.median(right) else "ArrowRight"
            page.keyboard.press(key or brighter)
        screen.wait("done")
        page.click("text=5 more")
        screen.wait("ready")
        screen.click_at(*screen.middle_of(".pane"), times=2, pause=0.15)
        screen.wait("ready")
        screen.says("12 of 15")
        page.keyboard.press("u")
        screen.says("11 of 15")
        page.click("text=Back to the result")
        screen.wait("done")
        page.reload()
        screen.wait("done")
        assert page.text_content("#prompt") == "<b>Brighter?"
        words = page.text_content("#words")
        assert not Axe().run(page).response["violations"]
        page.click("text=Save and finish")
        page.wait_for_selector("#finished")
        assert process.wait(60) == 0
    placed = pd.read_csv(tmp_path / "placements.csv").iloc[0]
    assert (placed["case"], placed["n"]) == (7, 10)
    assert placed["severity"] == pytest.approx(NEW_SEVERITY, abs=placed["sd"])
    assert f"Severity {placed['severity']:.1f}" in words
    assert all(url.startswith(link[: link.index("/join")]) or "blob:" in url for url in received)
    assert "PATIENT" not in page.content()

    again = [
        "place",
        str(saved[0]),
        str(tmp_path / "picture-answers.csv"),
        "--out",
        str(tmp_path / "b"),
    ]
    assert main(again) == 0
    assert pd.read_csv(tmp_path / "b" / "placements.csv").iloc[0].equals(placed)


def test_only_the_link_gets_in_and_an_interrupt_keeps_the_answers(saved, tmp_path):
    with placing(saved, tmp_path) as (process, link):
        assert urlsplit(link).hostname == "127.0.0.1"
        owner, stranger = Client(link), Client(link + "x")
        assert not stranger.joined
        for method, path in (("GET", ""), ("GET", "1/0/screen"), ("POST", "act")):
            assert stranger.request(method, owner.home + path)[0] == 403
        assert owner.request("GET", "1/0/full")[0] == 200
        for _ in range(2):
            assert b'"done": 1' in owner.request("POST", "act", "item=1&action=left")[1]
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert list(pd.read_csv(tmp_path / "placements.csv")["n"]) == [1]


def test_an_earlier_pictures_answers_are_never_replaced(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    earlier = tmp_path / "PATIENT-placed" / "picture-answers.csv"
    earlier.parent.mkdir()
    earlier.write_text("winner,loser\nnew,c1\n")
    (tmp_path / "PATIENT.csv").write_text("winner,loser\nnew,c2\n")
    for source in (["--picture", str(saved[1])], [str(earlier)]):
        assert main(["place", str(saved[0]), *source, "--out", str(earlier.parent)]) == 2
    assert main(["place", str(saved[0]), "PATIENT.csv"]) == 0
    assert (tmp_path / "PATIENT-placed-2" / "placements.csv").exists()
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_case_is_placed_with_the_views_that_the_anchors_had(tmp_path, new_page, capsys):
    rows = "file,case,view\n"
    for case in range(5):
        write_series(tmp_path / f"in/{case}", range(3), case + 1)
        draw(tmp_path / f"in/{case}.png", case)
        rows += f"{case}.png,K{case},AP\n{case},K{case},CT\n"
    (tmp_path / "in/cases.csv").write_text(rows)
    folder, _ = make_study(tmp_path, PAIR, source=tmp_path / "in")
    with open_study(folder) as study:
        for name in "AB":
            answer_all(study, name, lambda _, left, right: "left" if left > right else "right")
    scale, film = tmp_path / "scale.zip", draw(tmp_path / "new.png", 2.5)
    assert main(["reference", str(folder), "--out", str(scale)]) == 0
    shutil.rmtree(folder)
    assert main(["place", str(scale), "--picture", str(film), "--out", str(tmp_path / "a")]) == 2
    assert "a picture (AP) and a stack (CT)" in capsys.readouterr().err
    scan = write_series(tmp_path / "new", range(7), 9)
    with placing((scale, scan), tmp_path / "b", "--picture", film) as (_, link):
        page = RaterPage(new_page())
        page.page.goto(link)
        page.wait("ready")
        expect(page.page.locator(".name")).to_have_text(["AP", "CT"] * 2)
        expect(page.page.locator(".stack[aria-busy=false]")).to_have_count(2)
        page.press("End")
        page.says("7 / 7")
        page.says("3 / 3")
