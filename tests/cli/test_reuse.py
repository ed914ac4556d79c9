"""The commands `reference`, `place`, `plan` and `scale`."""

import os
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from panelscale.cli.app import main
from panelscale.images.decoding import decode
from panelscale.images.edits import Box, Edit
from panelscale.reference.file import read_reference
from panelscale.simulation import simulate_comparisons
from panelscale.store.cases.pictures import edit_pictures
from panelscale.store.models import Case, View
from panelscale.store.study import open_study
from tests.images.made_up import PATIENT, noise, raster
from tests.studies import PAIR, Client, Server, draw_cases, make_study


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch, blank_figures, short_chains):
    monkeypatch.chdir(tmp_path)


def run(command):
    assert main(command.split()) == 0


def refused(command, capsys):
    capsys.readouterr()
    assert main(command.split()) == 2
    return capsys.readouterr().err


def write_knees():
    """Comparisons of 40 cases, with pictures and a consensus grade. One name looks like markup."""
    pairs, truth = simulate_comparisons(40, spread=3.0)
    Path("knees").mkdir()
    pairs.to_frame().replace("c1", "<i>1").to_csv("knees/severity.csv", index=False)
    cases = truth.severity.rename({"c1": "<i>1"})
    files = [f"{number}.jpg" for number in range(40)]
    for number, file in enumerate(files):
        Path("knees", file).write_bytes(raster(noise(number), "JPEG", comment=PATIENT))
    pd.DataFrame({"case": cases.index, "picture": files}).to_csv("knees/cases.csv", index=False)
    grades = {"case": cases.index, "rater": "A", "grade": pd.qcut(cases, 3, labels=False)}
    pd.DataFrame(grades).to_csv("knees/KL.csv", index=False)


def test_a_new_case_is_placed_by_comparisons(capsys):
    write_knees()
    run("reference knees")
    assert len(read_reference("knees-reference.zip").pictures) == 40
    assert PATIENT.encode() not in Path("knees-reference.zip").read_bytes()
    rows = "".join(f"007,c{number}\n" for number in range(2, 30))
    Path("new.csv").write_text(f"winner,loser\n{rows}")
    run("place knees-reference.zip new.csv --decision-at 2")
    placed = pd.read_csv("new-placed/placements.csv", dtype={"case": str}).iloc[0]
    assert (placed["case"], placed["grade"], placed["n"]) == ("007", 2, 28)
    assert placed["percentile"] > 90
    report = Path("new-placed/report.html").read_text("utf-8")
    assert "How severe is 007?" in report
    assert "The chance of grade 2 or higher is over 99%" in report
    assert read_reference("knees-reference.zip").fingerprint in report

    Path("other.csv").write_text("question,winner,loser\npain,007,c2\n")
    assert "--question" in refused("place knees-reference.zip other.csv", capsys)
    Path("typo.csv").write_text("winner,loser\n007,c99\n")
    assert "typo.csv: '007' is compared with 'c99'" in refused(
        "place knees-reference.zip typo.csv", capsys
    )
    assert "not a reference" in refused("place new.csv new.csv", capsys)
    assert not Path("typo-placed").exists()


def test_a_column_of_the_cases_gives_the_matching_grade_once_it_is_named(capsys):
    write_knees()
    grades, cases = pd.read_csv("knees/KL.csv"), pd.read_csv("knees/cases.csv")
    cases["Garden"] = grades["grade"].map(dict(enumerate(["I", "II", "III"])))
    cases.assign(KL=grades["grade"].mask(grades.index == 0)).to_csv("knees/cases.csv", index=False)
    Path("knees/KL.csv").unlink()
    run("reference knees --no-pictures")
    assert "--grade among Garden and KL" in capsys.readouterr().err
    links = []
    for column in ("KL", "Garden"):
        run(f"reference knees --no-pictures --grade {column}")
        links.append(read_reference("knees-reference.zip").grade_link)
    assert [link.scale.labels for link in links] == [("0", "1", "2"), ("I", "II", "III")]
    assert links[0].threshold == pytest.approx(links[1].threshold, abs=0.5)


def test_a_new_case_is_placed_by_grades(capsys):
    run("reference --example hip")
    Path("new.csv").write_text("case,A,E,H\nnew,3,3,3\n")
    run("place hip-reference.zip new.csv")
    placed = pd.read_csv("new-placed/placements.csv").iloc[0]
    assert (placed["grade"], placed["flags"]) == (3, "another opinion needed")

    Path("one.csv").write_text("case,rater,grade\nnew,Z,3\n")
    assert "'Z' is not one of the raters" in refused("place hip-reference.zip one.csv", capsys)
    assert "no anchors" in refused("place hip-reference.zip --picture one.csv", capsys)


def test_a_studys_reference_holds_neutral_codes_masked_pictures_and_its_prompt(tmp_path):
    protocol = f"mirror_left = true\n{PAIR}per_case = 3\nlock_seconds = 0\n"
    folder, links = make_study(tmp_path, protocol, source=draw_cases(tmp_path / "named", 6)[0])
    with Server(folder):
        rater = Client(links["A"])
        for _ in range(9):
            assert rater.answer(rater.items()[0])[0] == 200
    with open_study(folder) as study:
        codes = set(Case.objects.values_list("code", flat=True))
        edit_pictures(study, dict.fromkeys(View.objects.all(), Edit(masks=(Box(0, 0, 1, 0.5),))))
    run("reference study")
    reference = read_reference("study-reference.zip")
    assert set(reference.anchors.names) == codes
    for read in reference.pictures.values():
        levels = decode(read())[0].levels
        assert levels[:38].max() < 5 < levels[42:].min()
    assert reference.prompt == "Which is brighter?"
    assert "--mirror" in reference.notes[-1]
    assert len(reference.pictures) == 6
    with zipfile.ZipFile("study-reference.zip") as archive:
        assert not any(b"PATIENT" in archive.read(name) for name in archive.namelist())


def test_the_atlas_shows_each_grades_pictures():
    write_knees()
    run("scale knees --grades 3 --examples 2")
    assert Path("knees-scale/atlas.html").read_text("utf-8").count("data:image/jpeg") == 6
    assert os.name != "posix" or Path("knees-scale").stat().st_mode & 0o777 == 0o700
    run("scale knees --grades 12 --examples 12")
    assert "&lt;i&gt;1" in Path("knees-scale/atlas.html").read_text("utf-8")
    assert len(pd.read_csv("knees-scale/grades.csv")) == 12


def test_a_plan_from_a_pilot_leaves_other_results_alone(capsys):
    write_knees()
    run("plan knees --cases 500 --per-case 12 --simulations 2")
    assert "3,000 comparisons" in capsys.readouterr().out
    assert list(pd.read_csv("plan-results/designs.csv")["per_case"]) == [6, 12, 18]
    assert Path("plan-results/figures/figure-01-plan.png").exists()
    assert "another folder" in refused("scale knees --out plan-results", capsys)
    assert "No design reaches" in refused("plan --reliability 1.2", capsys)
