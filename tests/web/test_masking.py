"""A mask or crop removes the pixels from all that a study stores or serves."""

import base64
import io
import re
import time
import zipfile

import numpy as np
import pytest
from PIL import Image

from panelscale.images.encoding import decode_full
from panelscale.store.layout import REPORTS, UPLOADS
from panelscale.store.models import View
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.organising import Organiser
from tests.studies import PAIR, Client, answer_all, write_protocol

CASES = 8
RED = (255, 0, 0)
EXAMPLE = """[[question]]
name = "KL"
kind = "grade"
prompt = "Grade?"
scale = [{ grade = 0, example = "c0" }, 1]
"""
EDITS = {
    "mask": {"masks": [{"left": 0, "top": 0, "right": 0.5, "bottom": 0.25}]},
    "crop": {"crop": {"left": 0, "top": 0.25, "right": 1, "bottom": 1}},
}


def labelled(number):
    """A grey picture whose top left corner, where a name would be, is pure red."""
    pixels = np.full((160, 160, 3), 40 + 20 * number, np.uint8)
    pixels[:40, :80] = RED
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def pictures_in(content):
    """Every picture in a file: itself, or inside a zip, a page or an SVG."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from pictures_in(archive.read(name))
    elif content.startswith(b"\x1f\x8b"):
        yield decode_full(content).levels
    elif content.startswith((b"\x89PNG", b"\xff\xd8", b"II*", b"RIFF")):
        yield np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))
    else:
        for encoded in re.findall(rb"data:image/[\w+]+;base64,([\w+/=\s]+)", content):
            yield from pictures_in(base64.b64decode(encoded))


def shows_the_label(content):
    return any(
        picture.ndim == 3 and (np.abs(picture.astype(int) - RED).max(axis=2) < 30).sum() > 20
        for picture in pictures_in(content)
    )


def stored(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def served(organiser, rater, cases):
    organiser.request("POST", "report")
    while organiser.request("GET", "report")[0] == 202:
        time.sleep(0.5)
    forms = ("thumbnail", "screen", "full")
    paths = ["report/view", "report/report.html", "report/results.zip", "downloads/backup"]
    paths += [f"pictures/{case}/{form}" for case in cases for form in forms]
    paths += ["preview/1/examples/1/0", f"preview/0/items/0-{cases[0]}-{cases[1]}/0/full"]
    url = rater.items()[0]["views"][0]["url"]
    asked = [(organiser, path) for path in paths]
    asked += [(rater, path) for path in (f"{url}/screen", f"{url}/full", "examples/1/0")]
    replies = {path: client.request("GET", path) for client, path in asked}
    assert {status for status, _ in replies.values()} == {200}
    return {path: body for path, (_, body) in replies.items()}


def pictures_now(folder):
    with open_study(folder):
        return dict(View.objects.order_by("case__code").values_list("pk", "picture"))


def upload_cases(organiser):
    # Half are left sides, whose label is in the other corner once they are mirrored.
    sides = ["right", "left"] * CASES
    rows = "".join(f"{n}.png,c{n},{sides[n]}\n" for n in range(CASES))
    organiser.upload({f"{n}.png": labelled(n) for n in range(CASES)}, f"file,case,side\n{rows}")


@pytest.mark.parametrize("edit", EDITS)
def test_nothing_of_an_upload_outlasts_an_edit(tmp_path, serve, edit):
    folder = write_protocol(tmp_path / "study", f"mirror_left = true\n{PAIR}")
    organiser = Organiser(serve(folder).organiser_link)
    upload_cases(organiser)
    assert not list((folder / UPLOADS).rglob("*.png"))
    abandoned = organiser.post("cases/uploads")[1]["upload"]
    organiser.send(f"cases/uploads/{abandoned}/file", "0.png", labelled(0))
    assert sum(map(shows_the_label, stored(folder).values())) == 3 * CASES + 1

    change = {"action": "hide", "drawn_mirrored": False, **EDITS[edit]}
    assert organiser.post("pictures/change", views=pictures_now(folder), **change)[0] == 200
    assert not [name for name, content in stored(folder).items() if shows_the_label(content)]
    upload_cases(organiser)
    assert not [name for name, content in stored(folder).items() if shows_the_label(content)]


@only_on("sqlite")
def test_a_name_seen_after_the_report_leaves_everything(tmp_path, serve):
    folder = write_protocol(tmp_path / "study", PAIR + EXAMPLE)
    organiser = Organiser(serve(folder).organiser_link)
    upload_cases(organiser)
    cases = pictures_now(folder)
    organiser.post("pictures/change", action="check", views=cases)
    organiser.request("POST", "open")
    with open_study(folder) as study:
        rater = Client(invite(study, ["A", "B"])[0].link)
        answer_all(study, "B", lambda _, a, b: "left" if b and a > b else "right" if b else None)
    before = served(organiser, rater, list(cases))
    assert not [path for path, content in before.items() if not shows_the_label(content)]
    assert shows_the_label(stored(folder / REPORTS)["report.zip"])

    change = {"action": "hide", "reason": "A name", **EDITS["mask"]}
    assert organiser.post("pictures/change", views=cases, **change)[0] == 200
    assert not [name for name, content in stored(folder).items() if shows_the_label(content)]
    assert organiser.request("GET", "report/view")[0] == 404
    after = served(organiser, rater, list(cases))
    assert not [path for path, content in after.items() if shows_the_label(content)]
    assert not [path for path, content in after.items() if not list(pictures_in(content))]
