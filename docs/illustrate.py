"""Renew the manual's pictures from the product's own output: `python -m docs.illustrate`.

Needs the `test` extra and Chromium. The hip grades are real; the knees and their raters are not.
"""

import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import panelscale as ps
from panelscale.images.encoding import to_png
from panelscale.images.synthetic import draw_knee
from panelscale.store.demo import fill_demo
from panelscale.store.protocol.reading import start_study, template_text
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study
from tests.browsers import OrganiserPage, RaterPage, launch_chromium
from tests.home import HomePage, started
from tests.images.made_up import scan_slice
from tests.studies import Server, free_port, make_study

IMAGES = Path(__file__).parent / "images"
WINDOW = {"viewport": {"width": 1200, "height": 780}}
ANGLE = """[[question]]
name = "axis"
kind = "number"
prompt = "Femorotibial angle"
measure = "angle"
same_screen = true
"""
OPINIONS = pd.DataFrame({"case": ["new"], "A": [3], "E": [3], "H": [3]})


def save(name, png):
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(128, Image.Quantize.MAXCOVERAGE).save(IMAGES / f"{name}.png", optimize=True)


def draw_figures(hip):
    grades = hip["hip", "grades"].fit
    ranked = ps.fit_comparisons(ps.simulate_comparisons(30, per_case=24, spread=3.5)[0])
    opinions = ps.read_grades(OPINIONS, scale=["1", "2", "3", "4"], layout="cases-in-rows")
    figures = {
        "severity": grades.plot_severity(),
        "chances": grades.plot_chances(),
        "harshness": grades.plot_harshness(),
        "ranking": ranked.plot_ranking(),
        "bands": ps.design_scale(ranked).plot_grades(),
        "placed": ps.place_cases(ps.build_reference(grades), opinions).plot_placements(),
        "differences": ps.compare_agreement(ps.load_example("wrist")).plot_levels(),
    }
    for name, figure in figures.items():
        figure.savefig(png := io.BytesIO(), dpi=110)
        save(name, png.getvalue())


def photograph_report(browser, hip, folder):
    hip.save(folder)
    page = browser.new_page(**WINDOW)
    page.goto((folder / "report.html").as_uri())
    save("report", page.screenshot())


def photograph_study(browser, folder):
    start_study(folder, "demo")
    protocol = folder / "study.toml"
    address = f'public_url = "http://127.0.0.1:{free_port()}"\n'
    protocol.write_text(address + protocol.read_text("utf-8"), "utf-8")
    with open_study(folder) as study:
        fill_demo(study)
        (visitor,) = invite(study, ["you"])
    with Server(folder) as server:
        rater = RaterPage(browser.new_page(**WINDOW)).enter(visitor.link)
        rater.wait("ready")
        save("rating", rater.screenshot())
        organiser = OrganiserPage(browser.new_page(**WINDOW), server.organiser_link)
        for name, path in {"overview": "", "pictures": "pictures"}.items():
            organiser.page.goto(organiser.home + path, wait_until="networkidle")
            save(name, organiser.page.screenshot())


def photograph_views(browser, folder):
    radius = np.hypot(*np.mgrid[-1:1:256j, -1:1:256j])
    (folder / "in/ct").mkdir(parents=True)
    for place in range(30):
        units = np.where(radius < 0.8, 40, -1000) + 900 * (abs(radius - 0.3) < 0.04)
        (folder / f"in/ct/{place}").write_bytes(scan_slice(units, place))
    for seed in (1, 2):
        (folder / f"in/{seed}.png").write_bytes(to_png(draw_knee(1, seed)))
    (folder / "in/cases.csv").write_text(
        "file,case,view\n1.png,K,standing\n2.png,K,lying\nct,K,CT\n"
    )
    questions = "[[question]]" + template_text("ct").partition("[[question]]")[2] + ANGLE
    study, links = make_study(folder, questions, raters="A", source=folder / "in")
    with Server(study):
        rater = RaterPage(browser.new_page(**WINDOW)).enter(links["A"])
        rater.answer("b")
        rater.press("y")
        for x, y in [(215, 70), (222, 230), (205, 365)]:
            rater.click_at(x, y)
        save("views", rater.screenshot())


def photograph_home(browser, folder):
    with started(folder) as (_, link):
        home = HomePage(browser.new_page(viewport={"width": 1400, "height": 980}), link)
        home.press("Try an example")
        home.press("hip study")
        home.choose("The treatment changes from", "3")
        save("home", home.page.screenshot())


def main():
    hip = ps.analyze(ps.load_example("hip"), decision_at=3)
    draw_figures(hip)
    with tempfile.TemporaryDirectory() as scratch, launch_chromium() as browser:
        photograph_report(browser, hip, Path(scratch) / "results")
        photograph_study(browser, Path(scratch) / "study")
        photograph_views(browser, Path(scratch) / "views")
        photograph_home(browser, Path(scratch) / "home")


if __name__ == "__main__":
    main()
