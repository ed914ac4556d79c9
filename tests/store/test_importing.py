import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from panelscale import InputError
from panelscale.images.edits import Box, Edit
from panelscale.images.encoding import decode_full
from panelscale.store.cases import importing
from panelscale.store.cases.curating import Change, change_cases
from panelscale.store.cases.importing import import_cases
from panelscale.store.cases.pictures import edit_pictures, picture_path
from panelscale.store.models import Case, View
from panelscale.store.protocol.phases import open_to_raters, warnings_about
from panelscale.store.results.export import write_exports
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.studies import PAIR, PATIENT, draw_cases, write_protocol


@pytest.fixture
def study(tmp_path):
    with open_study(write_protocol(tmp_path / "study", "mirror_left = true\n" + PAIR)) as study:
        yield study


@pytest.fixture
def drawn(tmp_path):
    return draw_cases(tmp_path / "pictures", 4)


def band_is_on_the_left(study):
    """By case, and alike in the screen's form and at full depth."""
    found = {}
    for view in View.objects.all():
        full = decode_full(picture_path(study, view.picture, "full").read_bytes()).levels
        screen = np.asarray(Image.open(picture_path(study, view.picture, "screen")))
        (found[view.case.code],) = {bool(full[0, 0] > 250), bool(screen[0, 0] > 250)}
    return found


def test_left_sides_follow_the_table_and_the_protocol_until_opening(study, drawn):
    pictures, table = drawn
    import_cases(study, pictures)
    assert sorted(band_is_on_the_left(study).values()) == [False, False, True, True]
    assert "4 pictures have no side" in warnings_about(study)[0]
    report = import_cases(study, pictures, table)
    assert (report.added, report.already_there, report.skipped) == (0, 4, [])
    assert band_is_on_the_left(study) == dict.fromkeys(["c0", "c1", "c2", "c3"], True)
    write_protocol(study.folder, PAIR)
    open_to_raters(study, images_checked=True)
    assert band_is_on_the_left(study) == {"c0": True, "c1": False, "c2": True, "c3": False}
    assert len(list(study.pictures.iterdir())) == 4 * 3
    with pytest.raises(InputError, match="can no longer change"):
        import_cases(study, pictures)


def test_a_corrected_table_can_swap_ids(study, drawn):
    pictures, table = drawn
    import_cases(study, pictures, table)
    table.write_text(f"file,case\n{PATIENT}_0,c1\n{PATIENT}_1,c0\n")
    import_cases(study, pictures, table)
    assert View.objects.get(case__code="c0").file == f"{PATIENT}_1.png"


def test_file_names_stay_in_the_key(study, drawn, tmp_path):
    for visit in ("a", "b"):
        (drawn[0] / visit).mkdir()
        Image.new("L", (9, 9), ord(visit)).save(drawn[0] / visit / "IM0001", "PNG")
    drawn[1].write_text(
        "file,original,stem,age\n"
        + "".join(
            f"{PATIENT}_{n}.png,C:\\PACS\\{PATIENT}_{n}.dcm,{PATIENT}_{n},6{n}\n" for n in "01"
        )
    )
    import_cases(study, *drawn)
    assert {name for case in Case.objects.all() for name in case.details} == {"age"}
    write_exports(study, tmp_path / "out")
    exported = "".join(path.read_text("utf-8") for path in (tmp_path / "out").iterdir())
    key = pd.read_csv(study.folder / "case-key.csv")
    assert set(key["id"]) == {"a/IM0001", "b/IM0001", *(f"{PATIENT}_{n}" for n in range(4))}
    assert all(code in exported for code in key["case"])
    assert PATIENT not in exported
    assert "IM0001" not in exported


def test_bad_files_are_listed_and_the_rest_goes_on(study, drawn, tmp_path):
    good = (drawn[0] / f"{PATIENT}_0.png").read_bytes()
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, content in {
            "a.png": good,
            "again.png": good,
            "cut.png": good[:60],
            "../outside.png": (drawn[0] / f"{PATIENT}_1.png").read_bytes(),
            "report.txt": "A patient's report",
        }.items():
            archive.writestr(name, content)
    report = import_cases(study, tmp_path / "export.zip")
    assert set(dict(report.skipped)) == {"again.png", "cut.png", "../outside.png", "report.txt"}
    assert [view.file for view in View.objects.all()] == ["a.png"]
    assert not list(tmp_path.rglob("outside.png"))


def test_an_interrupted_import_is_finished_by_repeating_it(study, drawn, monkeypatch):
    save = importing.save_picture

    def save_until_interrupted(*arguments):
        save(*arguments)
        if len(list(study.pictures.iterdir())) > 2 * 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(importing, "save_picture", save_until_interrupted)
        with pytest.raises(KeyboardInterrupt):
            import_cases(study, *drawn)
    report = import_cases(study, *drawn)
    assert (report.added, report.already_there) == (2, 2)
    assert len(list(study.pictures.iterdir())) == 4 * 3


@pytest.mark.parametrize("source", [".", "pictures", ".."])
def test_pictures_kept_in_the_studys_folder_are_unharmed_and_imported_once(study, source):
    pictures, _ = draw_cases(study.folder / ("../own" if source == ".." else "pictures"), 3)
    reports = [import_cases(study, study.folder / source) for _ in range(2)]
    assert [report.added for report in reports] == [3, 0]
    assert {name for name, _ in reports[1].skipped} <= {"pictures.csv", "own.csv"}
    assert len(list(pictures.iterdir())) == 3


def test_a_mask_leaves_no_copy_and_outlasts_another_import(study, drawn):
    import_cases(study, *drawn)
    view = View.objects.get(case__code="c0")
    edit_pictures(study, {view: Edit(masks=(Box(0, 0, 0.5, 1),))})
    import_cases(study, *drawn)
    assert not band_is_on_the_left(study)["c0"]
    assert len(list(study.pictures.iterdir())) == 4 * 3


@pytest.mark.parametrize(
    "cell", ["a/IM1.png", "A\\im1.PNG", "./a/IM1", "C:\\Users\\me\\pictures\\a\\IM1.png"]
)
def test_a_file_is_found_as_people_write_it(study, drawn, cell):
    pictures, table = drawn
    for number, visit in enumerate("ab"):
        (pictures / visit).mkdir()
        shutil.move(pictures / f"{PATIENT}_{number}.png", pictures / visit / "IM1.png")
    table.write_text(f"File;Case;Side;age\n{cell};001;L;61\ngone.png;002;R;70\n")
    notes = " ".join(import_cases(study, pictures, table).notes)
    case = Case.objects.get(code="001")
    assert (case.views.get().file, case.side, case.details) == ("a/IM1.png", "left", {"age": "61"})
    assert "'gone.png' (row 3)" in notes
    assert "b/IM1.png" in notes


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "is empty"),
        ("name,case\nx,1", "no column 'file'"),
        (f"file,side\n{PATIENT}_0,both", "row 2: the side is 'both'"),
        (f"file,case\n{PATIENT}_0,1\n{PATIENT}_1,1", "row 3: the case '1' is also in row 2"),
        (f"file,case\n{PATIENT}_0,1\n{PATIENT}_0.png,2", "row 3: .* is also in row 2"),
        ("file,case\nIM1,1", "row 2: 'IM1' could be a/IM1 and b/IM1"),
        ("file,case\nelsewhere.png,1", "No file that"),
    ],
)
def test_a_mistake_in_the_table_stops_before_anything_is_stored(study, drawn, rows, message):
    pictures, table = drawn
    for visit in "ab":
        (pictures / visit).mkdir()
        (pictures / visit / "IM1").touch()
    table.write_text(rows)
    with pytest.raises(InputError, match=message):
        import_cases(study, pictures, table)
    assert not Case.objects.exists()


def test_a_folder_of_texts(study, tmp_path):
    texts = {"a.txt": "Møller's knæ\r\nhurts".encode("cp1252"), "b.txt": "Two".encode("utf-16")}
    texts |= {"c.txt": b"Two", "empty.txt": b" ", ".DS_Store": b"\0", "desktop.ini": b"[.Shell]"}
    (tmp_path / "texts").mkdir()
    for name, content in texts.items():
        (tmp_path / "texts" / name).write_bytes(content)
    report = import_cases(study, tmp_path / "texts")
    assert {view.text for view in View.objects.all()} == {"Møller's knæ\nhurts", "Two"}
    assert set(dict(report.skipped)) == {"c.txt", "empty.txt", ".DS_Store", "desktop.ini"}
    open_to_raters(study)


@pytest.mark.parametrize(("name", "cell"), [("u\u0308", "\u00fc"), ("\u00fc", "u\u0308")])
def test_an_accent_matches_however_it_is_spelt(study, drawn, name, cell):
    pictures, table = drawn
    (pictures / f"{PATIENT}_0.png").rename(pictures / f"{name}.png")
    table.write_text(f"file,case\n{cell}.png,K1\n", encoding="utf-8")
    import_cases(study, pictures, table)
    assert Case.objects.filter(code="K1").exists()


@only_on("sqlite")
@pytest.mark.parametrize("table_comes", ["at once", "with the files again", "alone", "never"])
def test_a_copy_never_takes_the_place_of_the_file_in_the_table(study, drawn, table_comes):
    pictures, table = drawn
    named = "k41.png" if table_comes in ("at once", "never") else "k41 original.png"
    (pictures / f"{PATIENT}_1.png").rename(pictures / named)
    shutil.copy(pictures / named, pictures / "k41 - Copy.png")
    table.write_text(f"file,case,side\n{named},K41,left\n")
    report = import_cases(study, pictures, table if table_comes == "at once" else None)
    if table_comes == "alone":
        import_cases(study, table)
    elif table_comes == "with the files again":
        report = import_cases(study, pictures, table)
    case = Case.objects.get(views__file__startswith="k41")
    assert case.views.get().file == named
    assert table_comes == "alone" or report.skipped == [
        ("k41 - Copy.png", f"it is a duplicate of {named}")
    ]
    if table_comes != "never":
        assert (case.code, case.side, band_is_on_the_left(study)["K41"]) == ("K41", "left", True)


def test_a_table_overrules_no_side_set_by_hand_and_unchecks_what_it_turns(study, drawn):
    import_cases(study, *drawn)
    for action, cases in [("left", View.objects.filter(case__code="c0")), ("check", View.objects)]:
        change_cases(study, Change(action=action, views=dict(cases.values_list("pk", "picture"))))
    drawn[1].write_text(drawn[1].read_text().replace("c2,right", "c2,left"))
    notes = " ".join(import_cases(study, *drawn).notes)
    assert "for c0. Yours stays." in notes
    states = Case.objects.order_by("code").values_list("side", "views__mirrored", "views__checked")
    assert list(states) == [("left", True, code != "c2") for code in ("c0", "c1", "c2", "c3")]


@only_on("sqlite")
@pytest.mark.parametrize("letter_first", [True, False])
def test_a_stray_letter_is_no_checked_case_among_pictures(study, drawn, tmp_path, letter_first):
    (tmp_path / "letter.txt").write_text(f"Dear colleague, {PATIENT} has pain.")
    for source in [tmp_path / "letter.txt", drawn[0]][:: 1 if letter_first else -1]:
        report = import_cases(study, source)
    assert not View.objects.filter(checked=True).exists()
    assert Case.objects.count() == 4 + letter_first
    assert "letter.txt" in str(report)


@only_on("sqlite")
def test_a_table_inside_the_zip_is_used_unless_it_has_a_rival(study, drawn, tmp_path):
    pictures, table = drawn
    (pictures / "worklist.csv").write_text("room,time\n3,9:00\n")
    for name in ("cases.csv", "cases old.csv"):
        shutil.copy(table, pictures / name)
    skipped = dict(
        import_cases(study, Path(shutil.make_archive(tmp_path / "a", "zip", pictures))).skipped
    )
    assert "one of several tables" in skipped["cases.csv"]
    assert "worklist.csv has no column 'file'" in skipped["worklist.csv"]
    (pictures / "cases old.csv").unlink()
    report = import_cases(
        study, Path(shutil.make_archive(tmp_path / "b", "zip", tmp_path, "pictures"))
    )
    assert "pictures/cases.csv was used" in report.notes[0]
    assert band_is_on_the_left(study) == dict.fromkeys(["c0", "c1", "c2", "c3"], True)


@only_on("sqlite")
def test_a_zip_from_a_mac_matches_its_table(study, reference_data):
    import_cases(
        study, *(reference_data / "pictures" / name for name in ("mac.zip", "mac_cases.csv"))
    )
    assert dict(Case.objects.values_list("code", "side")) == dict.fromkeys(
        ["K0", "K1", "K2"], "left"
    )


@only_on("sqlite")
def test_a_table_of_texts_inside_a_zip_is_read(study, tmp_path):
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        archive.writestr("texts/all.csv", "case,text\nT1,Pain at rest\n")
        archive.writestr("__MACOSX/texts/._all.csv", b"\0\5\x16\7")
    import_cases(study, tmp_path / "texts.zip")
    assert list(Case.objects.values_list("code", "views__text")) == [("T1", "Pain at rest")]
