import os
import zipfile

import numpy as np
import pytest

from panelscale.errors import InputError
from panelscale.images import picture, sources
from panelscale.images.encoding import decode_full
from panelscale.images.importing import Imported, Skipped
from panelscale.images.sources import case_ids
from tests.images.made_up import dicom, import_all, noise, raster

FILES = {
    "a/IM0001": dicom(),
    "a/notes.txt": b"left knee",
    "b/IM0001": raster(noise(1)),
    "b/copy.tif": raster(np.dstack([noise(1)] * 3), "TIFF"),
    "broken.dcm": dicom()[:-99],
    "empty.png": b"",
    "knæ.jpg": raster(noise(2), "JPEG"),
}
REASONS = {
    "a/notes.txt": "not a DICOM",
    "b/copy.tif": "duplicate of b/IM0001",
    "broken.dcm": "damaged",
    "empty.png": "empty",
}


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def write_zip(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def assert_skipped(outcomes, expected):
    reasons = {o.name: o.reason for o in outcomes if isinstance(o, Skipped)}
    assert reasons.keys() == expected.keys()
    for name, words in expected.items():
        assert words in reasons[name]


@pytest.mark.parametrize("write", [write_folder, write_zip])
def test_every_file_is_imported_or_listed_with_a_reason(write, tmp_path):
    source = write(tmp_path / "export.zip", FILES)
    outcomes = list(import_all(source))
    assert [o.name for o in outcomes] == list(FILES)
    assert_skipped(outcomes, REASONS)


def test_the_real_export(reference_data):
    assert_skipped(
        import_all(reference_data / "data" / "images" / "dicom"),
        {
            "DICOMDIR": "no pixel data",
            "MR_small_bigendian.dcm": "duplicate of MR_small_RLE.dcm",
            "MR_small_implicit.dcm": "duplicate of MR_small_RLE.dcm",
            "RG2_JPLL.dcm": "duplicate of RG2_JLSL.dcm",
            "expected.csv": "not a DICOM",
            "test-SR.dcm": "no pixel data",
        },
    )


def test_a_repeated_import_adds_only_what_is_new(tmp_path):
    write_folder(tmp_path, FILES)
    first = next(import_all(tmp_path, mirror=lambda name: True))
    again = list(import_all(tmp_path, known={first.fingerprint: first.name}))
    assert_skipped(again, {**REASONS, first.name: "already imported"})


def test_only_the_named_files_are_mirrored(tmp_path):
    write_folder(tmp_path, {"left.png": raster(noise(1)), "right.png": raster(noise(2))})
    left, right = import_all(tmp_path, mirror=lambda name: name == "left.png")
    assert np.array_equal(decode_full(left.encoded.full).levels, noise(1)[:, ::-1])
    assert np.array_equal(decode_full(right.encoded.full).levels, noise(2))


def test_files_are_read_only_a_little_ahead(tmp_path, monkeypatch):
    write_folder(tmp_path, {f"{n:02}.png": raster(noise(n)) for n in range(60)})
    read, read_file = [], sources.read_file
    monkeypatch.setattr(
        sources,
        "read_file",
        lambda path, most=None: read.extend([path] * (not most)) or read_file(path, most),
    )
    for done, _ in enumerate(import_all(tmp_path), start=1):
        assert done <= len(read) <= done + 2 * picture.WORKERS


def test_zip_paths_that_lead_outside_are_listed_and_nothing_is_written(tmp_path):
    outside = ["../up.png", "/root.png", "C:/drive.png", "a\\..\\..\\back.png"]
    files = {name: raster(noise(n)) for n, name in enumerate([*outside, "fine.png"])}
    source = write_zip(tmp_path / "export.zip", files)
    assert_skipped(import_all(source), {n.replace("\\", "/"): "outside" for n in outside})
    assert list(tmp_path.iterdir()) == [source]


def test_a_damaged_or_oversized_member_does_not_stop_the_rest(tmp_path, monkeypatch):
    files = {"a.png": raster(noise(1)), "b.png": raster(noise(2)), "c.png": bytes(20_000)}
    source = write_zip(tmp_path / "export.zip", files, zipfile.ZIP_STORED)
    source.write_bytes(source.read_bytes().replace(b"IDAT", b"XXXX", 1))
    monkeypatch.setattr(picture, "MOST_BYTES", 10_000)
    assert_skipped(import_all(source), {"a.png": "damaged", "c.png": "limit"})


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_two_members_of_one_name_are_both_kept(tmp_path):
    source = write_zip(tmp_path / "export.zip", {"a.png": raster(noise(1))})
    with zipfile.ZipFile(source, "a") as archive:
        archive.writestr("a.png", raster(noise(2)))
    assert [o.name for o in import_all(source) if isinstance(o, Imported)] == [
        "a.png",
        "a.png (2)",
    ]


def test_zips_in_a_folder_are_opened_and_the_study_itself_is_not(tmp_path):
    write_folder(tmp_path, {"bad.zip": b"PK", "study/picture.png": raster(noise(1))})
    write_zip(tmp_path / "one.zip", {"a.png": raster(noise(2)), "inner.zip": b"PK"})
    outcomes = list(import_all(tmp_path, leave_out=[tmp_path / "study"]))
    assert [o.name for o in outcomes if isinstance(o, Imported)] == ["one.zip/a.png"]
    assert_skipped(outcomes, {"bad.zip": "damaged", "one.zip/inner.zip": "inside a zip"})


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_links_and_pipes_are_not_followed(tmp_path):
    write_folder(tmp_path, {"private.png": raster(noise(1)), "export/a.png": raster(noise(2))})
    (tmp_path / "export" / "link.png").symlink_to(tmp_path / "private.png")
    (tmp_path / "export" / "loop").symlink_to(tmp_path)
    (tmp_path / "export" / "self").symlink_to("self")
    os.mkfifo(tmp_path / "export" / "pipe")
    expected = {"link.png": "link", "loop": "link", "pipe": "ordinary", "self": "link"}
    assert_skipped(import_all(tmp_path / "export"), expected)


def test_a_missing_or_damaged_source_is_named(tmp_path):
    write_folder(tmp_path, {"bad.zip": b"PK"})
    for name in ("bad.zip", "absent"):
        with pytest.raises(InputError, match=name):
            list(import_all(tmp_path / name))


def test_ids_are_stems_unless_those_clash():
    names = ["a/IM1", "b/IM1", "a/007.PNG", "1.2.840.17", "k.png", "k.dcm", "c/k.png.dcm"]
    expected = ["a/IM1", "b/IM1", "007", "1.2.840.17", "k.png", "k.dcm", "c/k.png.dcm"]
    assert list(case_ids(names).values()) == expected
