"""Use panelscale as a clinician on Windows does. `.ci/windows` runs this in a Windows Python."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from panelscale import load_example
from tests.images.made_up import write_series
from tests.organising import Organiser
from tests.studies import (
    COMMAND,
    PAIR,
    Client,
    Server,
    all_records,
    draw_cases,
    stored_pixels,
    write_protocol,
)

# The demo, which gets its Ctrl-C once there is a file called stop.
DEMO = """
import os, signal, sys, threading, time
from panelscale.cli.app import main
def interrupt():
    while not os.path.exists("stop"):
        time.sleep(0.1)
    signal.raise_signal(signal.SIGINT)
threading.Thread(target=interrupt, daemon=True).start()
sys.exit(main(["demo", "--no-browser"]))
"""


def run(*words):
    done = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, f"{words} failed:\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def hip_example():
    run("analyze", "--example", "hip")
    severity = pd.read_csv("hip-results/severity.csv", dtype={"case": str}).set_index("case")
    (grades,) = load_example("hip").grades.values()
    given = grades.to_frame()
    means = given["grade"].astype(str).map(grades.scale.labels.index).groupby(given["case"]).mean()
    assert severity["severity"].corr(means, "spearman", min_periods=len(means)) > 0.95
    assert "</html>" in Path("hip-results/report.html").read_text("utf-8")


def replacing_results():
    Path("hip-results/notes.txt").write_text("mine")
    run("analyze", "--example", "hip")
    assert Path("hip-results/notes.txt").read_text() == "mine"
    assert not list(Path().glob(".hip-results*"))


def study():
    folder = write_protocol(Path.cwd() / "Knæ study", f"mirror_left = true\n{PAIR}")
    pictures, table = draw_cases(Path("first"), 3)
    run("study", "import", folder, pictures, "--cases", table)
    pictures, table = draw_cases(Path("second"), 6)
    with (folder / "case-key.csv").open():  # as in Excel
        assert "Imported 3" in run("study", "import", folder, pictures, "--cases", table)
    run("study", "import", folder, write_series(Path("scan"), range(5)))
    run("study", "open", folder, "--images-checked")
    assert "c5" in (folder / "case-key.csv").read_text("utf-8")
    link = run("study", "invite", folder, "A").split()[1]
    with Server(folder) as server:
        rater = Client(link)
        for _ in range(5):
            item = rater.items()[0]
            assert rater.request("GET", item["views"][0]["url"] + "/screen")[0] == 200
            assert rater.answer(item)[0] == 200
        mask_with_files_held_open(folder, Organiser(server.organiser_link))
        run("study", "backup", folder, "backup.zip")
    assert "5 answers" in run("study", "restore", "copy", "backup.zip")
    assert all_records(Path("copy"))["Answer"] == all_records(folder)["Answer"]
    assert stored_pixels(Path("copy")).items() <= stored_pixels(folder).items()
    assert "5 answers" in run("study", "restore", folder, "backup.zip")


def mask_with_files_held_open(folder, organiser):
    organiser.request("POST", "report")
    while organiser.request("HEAD", "report")[0] == 202:
        time.sleep(0.5)
    assert organiser.request("GET", "report/view")[0] == 200, organiser.read("report")
    view = all_records(folder)["View"][-1]  # the stack
    old = [*folder.glob(f"stored-pixels/{view['picture']}*"), folder / "stored-reports/report.zip"]
    mask = {"left": 0, "top": 0, "right": 1, "bottom": 0.5}
    with old[0].open("rb"), old[-1].open("rb"):
        change = {"action": "hide", "masks": [mask], "reason": "A name"}
        status, reply = organiser.post(
            "pictures/change", views={view["id"]: view["picture"]}, **change
        )
        assert (status, reply.get("warning")) == (200, None), json.dumps(reply)
        assert old[0].exists(), "Wine let an open file be deleted, so this shows nothing."
        assert not [path for path in old if path.exists() and path.stat().st_size]


def demo():
    (temporary := Path("temporary")).mkdir()
    environment = os.environ | {"TMPDIR": str(temporary.resolve())}
    pipes = {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", DEMO], env=environment, **pipes) as process:
        try:
            rater = Client(process.stdout.readline().split()[-1])
            assert rater.answer(rater.items()[0], "", reason="A test")[0] == 200
            assert list(temporary.iterdir())
            Path("stop").touch()
            process.wait(120)
        finally:
            process.kill()
    assert not list(temporary.rglob("*"))


if __name__ == "__main__":
    assert sys.platform == "win32"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, chdir(scratch):
        for step in (demo, study, hip_example, replacing_results):
            began = time.monotonic()
            step()
            print(
                f"Under Wine, {step.__name__}: works ({time.monotonic() - began:.0f} s)", flush=True
            )
