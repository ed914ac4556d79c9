"""X-ray against CT, from an empty folder to the report, in the browser alone. It is simulated."""

import io
import zipfile
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.db.models import F
from playwright.sync_api import expect

from panelscale.store.models import Answer
from panelscale.store.study import open_study
from tests.browsers import LAPTOP, OrganiserPage
from tests.databases import only_on
from tests.images.made_up import dicom, write_series
from tests.studies import free_port, shade

CASES, RATERS = 9, "ABC"
TRUTH = np.arange(CASES) % 3
# From the films, each rater gets some cases wrong. With CT, only the first does, once.
WRONG = {"X-ray": {"A": [0, 1, 2], "B": [2, 3, 4, 5], "C": [6, 7]}, "with CT": {"A": [8]}}


def type_of(condition, rater, case):
    return (TRUTH[case] + (case in WRONG[condition].get(rater, []))) % 3


def fleiss_kappa(condition):
    types = np.array(
        [[type_of(condition, rater, case) for rater in RATERS] for case in range(CASES)]
    )
    votes = np.eye(3)[types].sum(axis=1)
    agreeing, chance = (
        (votes * (votes - 1)).sum() / (6 * CASES),
        (votes.mean(axis=0) ** 2).sum() / 9,
    )
    return (agreeing - chance) / (1 - chance)


def export_from_hospital(folder):
    rows = "file,case,view,condition,patient,truth type\n"
    for case in range(CASES):
        write_series(folder / f"{case}/ct", range(3), case + 1)
        for view, grey in {"AP": shade(case), "lateral": 200 + case}.items():
            pixels = np.full((16, 16), grey, np.uint8)
            (folder / f"{case}/{view}").write_bytes(
                dicom(pixels, 8, WindowCenter=128, WindowWidth=256)
            )
            rows += f"{case}/{view},K{case},{view},,P{case},{'ABC'[TRUTH[case]]}\n"
        rows += f"{case}/ct,K{case},CT,with CT,,\n"
    (folder / "cases.csv").write_text(rows)
    return folder


def set_up(organiser, export):
    page = organiser.page
    organiser.press("Choose a template")
    organiser.press("X-ray against CT")
    organiser.press("Edit title")
    organiser.fill({"Days between rounds": 21})
    organiser.inspect()
    organiser.press("Save")
    organiser.press("Edit type")
    organiser.fill({"Seconds": 0, "Warm-up": 0})
    organiser.inspect()
    organiser.press("Save")
    page.get_by_label("Tick surgery").check()
    organiser.press("Remove the ticked")
    organiser.press("Number or measurement")
    organiser.fill({"What raters are asked": "Tilt?", "Short name": "tilt", "Unit": "degrees"})
    page.get_by_label("Lowest", exact=True).fill("0")
    page.get_by_label("Highest", exact=True).fill("90")
    page.get_by_label("on the screen of").check()
    organiser.inspect()
    organiser.press("Save")
    organiser.press("Next: add cases")
    organiser.choose("Choose a folder", export)
    organiser.press("Add to the study")
    organiser.sees(f"Added {CASES} cases and {3 * CASES} views")
    organiser.press("Next: check pictures")
    organiser.tiles.nth(2).dblclick()
    page.locator("#slice").press("End")
    expect(page.locator("#editor")).to_contain_text("Slice 3 of 3")
    organiser.press("Close")
    organiser.press("I have checked this page")
    organiser.press("Next: try it and open it")
    organiser.press("Open the study")
    organiser.go("Raters")
    organiser.fill({"Names": "\n".join(RATERS)})
    organiser.press("Make their links")
    return {name: page.get_by_label(name, exact=True).input_value() for name in RATERS}


def read_round(page, name, condition):
    for _ in range(CASES):
        item, pictures = page.wait("ready"), page.pictures()
        assert len(pictures) == (2 if condition == "X-ray" else 3)
        case = round((np.median(pictures[0]) - shade(0)) / 12)
        page.press("abc"[type_of(condition, name, case)])
        page.page.keyboard.type(f"{5 * case + RATERS.index(name) + case * ord(name) % 4 / 4}\n")
        page.wait("ready", "done", past=item)


@only_on("sqlite")
def test_a_study_of_two_conditions_finds_the_known_difference(tmp_path, serve, new_page, rater):
    server = serve(tmp_path / "study", free_port())
    organiser = OrganiserPage(new_page(LAPTOP), server.organiser_link)
    links = set_up(organiser, export_from_hospital(tmp_path / "export"))
    pages = {name: rater(links[name], hurried=True) for name in RATERS}
    for name, page in pages.items():
        read_round(page, name, "X-ray")
        page.says("The next round begins on")
    with open_study(server.folder) as study, study.transaction():
        Answer.objects.update(at=F("at") - timedelta(days=21))
    for name, page in pages.items():
        page.page.reload()
        page.says("Round 2 of 2. In this round you see the plain films and a CT.")
        page.page.get_by_role("button", name="Start").click()
        read_round(page, name, "with CT")
        page.says("All done")

    organiser.go("Report")
    organiser.press("Make the report")
    organiser.sees("up to date")
    with zipfile.ZipFile(organiser.download("Download all results")) as results:
        differences, accuracy = (
            pd.read_csv(io.BytesIO(results.read(f"{name}.csv")))
            for name in ("differences", "accuracy")
        )
        report = results.read("report.html").decode()
    assert "Rounds were at least 21 days apart" in report
    assert "Under “with CT”, raters saw AP, lateral and CT." in report
    kappa = differences.query(
        "question == 'type' and by == 'condition' and measure == 'fleiss_kappa'"
    ).iloc[0]
    assert kappa["value"] == pytest.approx(
        fleiss_kappa(kappa["first"]) - fleiss_kappa(kappa["second"]), abs=1e-3
    )
    exact = accuracy[accuracy["rater"].isna() & (accuracy["measure"] == "exact")]
    assert exact.set_index("condition")["value"].to_dict() == pytest.approx(
        {"X-ray": 18 / 27, "with CT": 26 / 27}, abs=1e-3
    )
    assert "tilt" in set(differences["question"])
    assert zipfile.is_zipfile(organiser.download("Download the manuscript"))
