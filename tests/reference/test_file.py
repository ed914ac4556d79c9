import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from panelscale.data import Comparisons, Grades
from panelscale.errors import InputError
from panelscale.images.decoding import decode, read_screen
from panelscale.reference.building import build_reference
from panelscale.reference.file import read_reference
from panelscale.reference.placing import place_cases

# Saved by the first release, from simulated data. It must open for ever: never write it again.
FIRST_FORMAT = Path(__file__).with_name("format-1.zip")
PAIRS = Comparisons.build("q", ["new"] * 4, ["c1", "c2", "c3", "c4"], [1, 0, 1, 1])


def altered(tmp_path, change):
    with zipfile.ZipFile(FIRST_FORMAT) as archive:
        contents = json.loads(archive.read("reference.json"))
    change(contents)
    with zipfile.ZipFile(tmp_path / "scale.zip", "w") as archive:
        archive.writestr("reference.json", json.dumps(contents))
    return tmp_path / "scale.zip"


def test_the_first_format_still_gives_the_same_results():
    reference = read_reference(FIRST_FORMAT)
    assert decode(reference.pictures["c1"]())[0].width == 64
    grades = Grades.build("q", reference.calibration.panel.scale, ["new"] * 2, ["A", "C"], [1, 2])
    for judgements, expected in (
        (PAIRS, [2.379, 1.715, 78.88, 0.09323]),
        (grades, [0.01049, 0.5343, 49.8, 0.4649]),
    ):
        row = place_cases(reference, judgements).severity.loc["new"]
        assert list(row[["severity", "sd", "percentile", "p_2"]]) == pytest.approx(expected, 0.01)


def test_saving_loses_nothing(compared, graded, tmp_path):
    calibration = build_reference(graded[0]).calibration
    reference = replace(compared[0], calibration=calibration, pictures={"c7": lambda: b"jpeg"})
    reference.save(tmp_path / "scale.zip")
    assert os.name != "posix" or (tmp_path / "scale.zip").stat().st_mode & 0o777 == 0o600
    first = (tmp_path / "scale.zip").read_bytes()
    again = read_reference(tmp_path / "scale.zip")
    for judgements in (PAIRS, Grades.build("q", calibration.panel.scale, ["x"], ["B"], [3])):
        assert place_cases(again, judgements).severity.equals(
            place_cases(reference, judgements).severity
        )
    again.save(tmp_path / "scale.zip")
    assert (tmp_path / "scale.zip").read_bytes() == first
    assert {name: read() for name, read in again.pictures.items()} == {"c7": b"jpeg"}


def test_only_a_reference_is_replaced(compared, tmp_path):
    (tmp_path / "pairs.csv").write_text("left,right")
    with pytest.raises(InputError, match="Choose another name"):
        compared[0].save(tmp_path / "pairs.csv")
    assert (tmp_path / "pairs.csv").read_text() == "left,right"


def test_a_different_scale_is_kept_when_its_name_is_taken(compared, tmp_path):
    first = read_reference(FIRST_FORMAT)
    for reference in (first, first, compared[0]):
        reference.save(tmp_path / "scale.zip")
    found = {path.name: read_reference(path).fingerprint for path in tmp_path.iterdir()}
    assert found == {
        "scale.zip": compared[0].fingerprint,
        f"scale-{first.fingerprint}.zip": first.fingerprint,
    }


def test_an_unreadable_picture_leaves_the_earlier_file_whole(tmp_path):
    reference = read_reference(FIRST_FORMAT)
    reference.save(tmp_path / "scale.zip")
    lost = replace(reference, pictures={"c1": lambda: read_screen(tmp_path / "lost.png")})
    with pytest.raises(InputError, match=r"lost\.png cannot be used"):
        lost.save(tmp_path / "scale.zip")
    assert [read_reference(path).pictures.keys() for path in tmp_path.iterdir()] == [
        reference.pictures.keys()
    ]


def test_an_oversized_reference_is_neither_read_nor_written(compared, tmp_path, monkeypatch):
    monkeypatch.setattr("panelscale.reference.file.MOST_BYTES", 1000)
    with pytest.raises(InputError, match="too large"):
        read_reference(FIRST_FORMAT)
    with pytest.raises(InputError, match="too large"):
        compared[0].save(tmp_path / "scale.zip")
    assert not list(tmp_path.iterdir())


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(InputError, match="newer panelscale"):
        read_reference(altered(tmp_path, lambda contents: contents.update(format=99, anchors=7)))


@pytest.mark.parametrize(
    "change",
    [
        lambda c: c.pop("question"),
        lambda c: c.update(anchors=None, calibration=None),
        lambda c: c["anchors"]["sd"].pop(),
        lambda c: c["anchors"].update(names=["c1"] * len(c["anchors"]["names"])),
        lambda c: c["anchors"]["severity"].__setitem__(0, float("nan")),
        lambda c: c["anchors"].update(lapse=2),
        lambda c: c["grade_link"]["threshold"].reverse(),
        lambda c: c["calibration"]["slope"][0].pop(),
        lambda c: c["calibration"]["threshold"][0][0].reverse(),
    ],
)
def test_contents_that_do_not_hold_together_are_refused(change, tmp_path):
    with pytest.raises(InputError, match=r"scale\.zip is damaged"):
        read_reference(altered(tmp_path, change))


def test_a_damaged_file_is_refused(tmp_path):
    content = FIRST_FORMAT.read_bytes()
    for damaged in (b"", b"case,rater", content[:-500], content[:200] + b"????" + content[204:]):
        (tmp_path / "scale.zip").write_bytes(damaged)
        with pytest.raises(InputError, match=r"scale\.zip is damaged"):
            read_reference(tmp_path / "scale.zip")
