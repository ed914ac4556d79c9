"""Cases with several pictures, stacks and texts."""

import shutil

import numpy as np
import pytest

from panelscale import InputError
from panelscale.cli.app import main
from panelscale.images.encoding import decode_full, read_slice, slice_offsets
from panelscale.store.backups.restoring import restore
from panelscale.store.backups.saving import save_backup
from panelscale.store.cases.curating import Change, change_cases, settle_proposed_views
from panelscale.store.cases.grouping import all_views, by_case
from panelscale.store.cases.importing import import_cases
from panelscale.store.cases.pictures import picture_path
from panelscale.store.models import Case, View
from panelscale.store.protocol.phases import open_to_raters, warnings_about
from panelscale.store.results.export import export_tables
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.images.made_up import dicom, noise, raster, write_series
from tests.studies import GRADE, stored_pixels, write_protocol

pytestmark = only_on("sqlite")
CONDITIONS = 'conditions = ["films", "CT"]\n'


@pytest.fixture
def study(tmp_path):
    with open_study(write_protocol(tmp_path / "study", CONDITIONS + GRADE)) as study:
        yield study


@pytest.fixture
def export(tmp_path):
    """Two cases, each with two films of one DICOM study and a CT."""
    for case in (1, 2):
        write_series(tmp_path / f"export/{case}/ct", range(4), case)
        for seed, view in enumerate(["LL", "AP"]):
            content = dicom(
                noise(10 * case + seed), 8, StudyInstanceUID=f"1.9.{case}", ViewPosition=view
            )
            (tmp_path / f"export/{case}/{view}").write_bytes(content)
    return tmp_path / "export"


def rows_for(case, ct="{0}/ct"):
    return f"{case}/AP,K{case},front,\n{case}/LL,K{case},side,\n{ct.format(case)},K{case},CT,CT\n"


def add(study, source, rows, heading="file,case,view,condition"):
    (table := study.folder.parent / "table.csv").write_text(f"{heading}\n{rows}", encoding="utf-8")
    return import_cases(study, *([source, table] if source else [table]))


def shown(condition="CT"):
    return {
        code: [view.text or view.name for view in views if view.is_shown_under(condition)]
        for code, views in by_case(all_views()).items()
    }


def change(study, action, views, **more):
    change_cases(study, Change(action=action, views={v.pk: v.picture for v in views}, **more))


@pytest.mark.parametrize("ct", ["folder", "one slice", "every slice"])
@pytest.mark.parametrize("later", [False, True])
def test_a_table_names_the_views_at_once_or_later(study, export, ct, later):
    rows = "".join(rows_for(case, "{0}/ct" if ct == "folder" else "IM{0}-0") for case in (1, 2))
    if ct == "every slice":
        rows += "".join(f"{p.name},K{p.name[2]},CT,CT\n" for p in export.rglob("IM?-[1-9]*"))
    if later:
        import_cases(study, export)
    report = add(study, None if later else export, rows)
    assert (report.skipped, [note for note in report.notes if "Corrected" not in note]) == ([], [])
    assert shown() == {code: ["front", "side", "CT"] for code in ("K1", "K2")}
    assert shown("films") == {code: ["front", "side"] for code in ("K1", "K2")}
    assert (add(study, export, rows).added, warnings_about(study)) == (0, [])
    open_to_raters(study, images_checked=True)


def test_views_from_dicom_are_joined_only_once_confirmed(study, export):
    import_cases(study, export)
    assert Case.objects.count() == 6
    assert "4 pictures are separate cases" in warnings_about(study)[-1]
    assert settle_proposed_views(study, together=True) == 2
    assert sorted(shown().values()) == [[""], [""], ["AP", "lateral"], ["AP", "lateral"]]
    change(study, "join", View.objects.filter(file__in=["1/AP", "1/ct/IM1-0"]))
    assert ["AP", "lateral", "CT axial"] in shown().values()
    change(study, "separate", View.objects.filter(file="2/LL"))
    assert (Case.objects.count(), settle_proposed_views(study, together=True)) == (4, 0)


def test_the_command_joins_when_asked(tmp_path, export, capsys):
    folder = write_protocol(tmp_path / "other", GRADE)
    assert main(["study", "import", str(folder), str(export), "--join"]) == 0
    assert "joining views: 2" in capsys.readouterr().out


def test_what_a_case_lacks_is_named_before_opening(study, export):
    (export / "1/LL").unlink()
    shutil.rmtree(export / "2/ct")
    add(study, export, rows_for(1) + rows_for(2))
    assert "The view side is missing from K1." in warnings_about(study)
    with pytest.raises(InputError, match="for the condition CT to K2"):
        open_to_raters(study, images_checked=True)
    change(study, "exclude", View.objects.filter(file="2/AP"))
    open_to_raters(study, images_checked=True)
    with pytest.raises(InputError, match="for the condition CT to K2"):
        change(study, "include", View.objects.filter(file="2/AP"), reason="A slip")
    assert Case.objects.get(excluded=True).code == "K2"


def test_a_stack_with_a_gap_holds_up_opening_until_it_is_mended(study, export):
    (export / "1/ct/IM1-7919").unlink()
    assert "1 slice seems to be missing" in add(study, export, rows_for(1) + rows_for(2)).notes[0]
    with pytest.raises(InputError, match=r"K1 .*missing"):
        open_to_raters(study, images_checked=True)
    write_series(export / "1/ct", range(4))
    add(study, export, rows_for(1) + rows_for(2))
    assert [view.display["slices"] for view in View.objects.filter(name="CT")] == [4, 4]
    assert len(stored_pixels(study.folder)) == 4 * 3 + 2 * 4
    open_to_raters(study, images_checked=True)


def test_a_stack_with_a_gap_is_still_named_after_its_page_was_checked(study, export):
    (export / "1/ct/IM1-7919").unlink()
    add(study, export, rows_for(1) + rows_for(2))
    views = dict(View.objects.values_list("pk", "picture"))
    change_cases(study, Change(action="check", views=views))
    (warning,) = warnings_about(study)
    assert "K1 (1 slice seems to be missing" in warning
    open_to_raters(study)


def test_one_slice_in_the_place_of_a_stack_is_named(study, export):
    for path in sorted((export / "1/ct").iterdir())[1:]:
        path.unlink()
    add(study, export, rows_for(1) + rows_for(2))
    assert warnings_about(study) == ["The view CT is a stack, but only a single picture for K1."]


def test_mixed_series_and_slips_in_the_table_are_named(study, export):
    for rows, message in {
        "IM1-0,K1,CT,\nIM2-0,K1,CT,": "row 3: .* not slices of one series",
        "1/AP,K1,,\n1/LL,K1,,": "row 3: the case 'K1' is also in row 2. .* column headed view",
    }.items():
        with pytest.raises(InputError, match=message):
            add(study, export, rows)
    with pytest.raises(InputError, match="row 3: the truth of 'K1' is '2'"):
        add(study, export, "1/AP,K1,a,1\n1/LL,K1,b,2", "file,case,view,truth")
    assert not Case.objects.exists()
    write_series(export / "1/ct", range(3), series=3)
    add(study, export, rows_for(1) + rows_for(2).replace(",CT\n", ",TC\n"))
    with pytest.raises(InputError, match=r"(?s)one of 2 series that are mixed.*conditions TC"):
        open_to_raters(study, images_checked=True)


def test_other_files_in_a_scans_folder_are_no_series(study, export):
    (export / "1/ct/Thumbs.db").write_text("pictures")
    add(study, export, rows_for(1) + rows_for(2).replace("front", "FRONT"))
    assert warnings_about(study) == []
    assert shown()["K2"] == ["front", "side", "CT"]


def test_a_scan_that_would_be_shown_with_the_plain_films_is_named(study, export):
    add(study, export, (rows_for(1) + rows_for(2)).replace("CT,CT", "CT,"))
    assert "Every view is shown under every condition" in warnings_about(study)[0]
    both = rows_for(1) + rows_for(2).replace("CT,CT", "CT,")
    add(study, export, both.replace("front,", "front,films;CT"))
    assert warnings_about(study) == [
        "The view CT is mostly shown under CT, but for K2 under films and CT."
    ]


def test_one_picture_serves_two_conditions_with_a_text_under_one(study, tmp_path):
    for name, seed in {"a": 1, "b": 2, "b again": 2}.items():
        (tmp_path / "in").mkdir(exist_ok=True)
        (tmp_path / f"in/{name}.png").write_bytes(raster(noise(seed)))
    rows = "a,A,films,,61\na,A,ct,AI: yes,\nb,B,films,,\nb again,B,CT,AI: yes,70\n"
    assert add(study, tmp_path / "in", rows, "file,case,condition,text,age").skipped == []
    assert (shown("films"), shown()) == (
        {"A": [""], "B": [""]},
        {code: ["", "AI: yes"] for code in "AB"},
    )
    add(study, None, "B,CT,AI: no", "case,condition,text")
    assert shown()["B"] == ["", "AI: no"]
    assert export_tables(study)["cases.csv"]["age"].tolist() == ["61", "70"]
    open_to_raters(study, images_checked=True)


@pytest.mark.parametrize("suffix", ["png", "txt"])
def test_a_text_file_can_be_one_of_a_cases_views(study, tmp_path, suffix):
    (source := tmp_path / "in").mkdir()
    for case in (1, 2):
        content = raster(noise(case)) if suffix == "png" else f"Story {case}".encode()
        (source / f"{case}.{suffix}").write_bytes(content)
        (source / f"ai{case}.txt").write_text("AI: broken")
    rows = "".join(f"{n}.{suffix},K{n},film,\nai{n}.txt,K{n},hint,CT\n" for n in (1, 2))
    assert [add(study, source, rows).added for _ in range(2)] == [4, 0]
    assert [views[1:] for views in shown("CT").values()] == [["AI: broken"]] * 2
    assert [len(views) for views in shown("films").values()] == [1, 1]


def test_with_one_picture_a_case_a_condition_is_just_a_column(tmp_path, export):
    with open_study(write_protocol(tmp_path / "other", GRADE)) as study:
        add(study, export / "1/AP", "AP,K1,front,arthritis")
        open_to_raters(study, images_checked=True)
        assert export_tables(study)["cases.csv"].loc[0, "condition"] == "arthritis"


def test_slices_saved_as_pictures_are_a_stack_if_their_folder_is_a_view(study, tmp_path):
    (folder := tmp_path / "in/ct").mkdir(parents=True)
    for number in range(1, 12):
        (folder / f"slice{number}.png").write_bytes(raster(np.full((9, 9), number, np.uint8)))
    add(study, folder.parent, "ct,K1,CT,")
    assert slices_of(study, View.objects.get())[:, 0, 0].tolist() == [*range(1, 12)]


def slices_of(study, view):
    view.refresh_from_db()
    with picture_path(study, view.picture, "slices").open("rb") as file:
        offsets = slice_offsets(file)[:-1]
        return np.array([decode_full(read_slice(file, at)).levels for at in offsets])


def test_every_slice_can_be_masked_and_turned_and_no_backup_undoes_it(tmp_path, export):
    folder = write_protocol(tmp_path / "study", f"mirror_left = true\n{CONDITIONS}{GRADE}")
    with open_study(folder) as study:
        add(study, export, rows_for(1) + rows_for(2))
        backup = save_backup(study, tmp_path / "backup.zip")
        stack = View.objects.get(case__code="K1", name="CT")
        expected = slices_of(study, stack)
        for action, more in [
            ("hide", {"masks": [{"left": 0.5, "top": 0, "right": 1, "bottom": 0.25}]}),
            (
                "hide",
                {"masks": [{"left": 0, "top": 0.5, "right": 1, "bottom": 1}], "only_slice": 1},
            ),
            ("turn", {}),
            ("left", {}),
        ]:
            change(study, action, [stack], **more)
            stack.refresh_from_db()
        expected[:, :4, 8:] = expected[1, 8:] = 0
        assert np.array_equal(slices_of(study, stack), np.rot90(expected, -1, (1, 2))[..., ::-1])
        assert View.objects.filter(mirrored=True).count() == 3
    masked = stored_pixels(folder)
    restore(folder, backup)
    assert (stored_pixels(folder), len(masked)) == (masked, 4 * 3 + 2 * 4)
