import io

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom.data import get_testdata_file
from pydicom.pixels import apply_modality_lut

from panelscale.images import picture
from panelscale.images.encoding import decode_full, read_slice, slice_offsets
from panelscale.images.importing import Imported, Skipped
from tests.images.made_up import (
    AXIAL,
    SAGITTAL,
    dicom,
    import_all,
    item,
    noise,
    raster,
    scan_slice,
    write_series,
)


def sort(source, **options):
    outcomes = list(import_all(source, **options))
    reasons = {each.name: each.reason for each in outcomes if isinstance(each, Skipped)}
    return [each for each in outcomes if isinstance(each, Imported)], reasons


def levels(stack):
    file = stack.encoded.slices
    return np.array([decode_full(read_slice(file, to)).levels for to in slice_offsets(file)[:-1]])


def at(heights):
    return [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, height])],
            PlaneOrientationSequence=[item(ImageOrientationPatient=AXIAL)],
        )
        for height in heights
    ]


def places(stack):
    return ((levels(stack)[:, 8, 8] - 1024) // 10).tolist()


@pytest.mark.parametrize("plane", [AXIAL, SAGITTAL, [-1, 0, 0, 0, 1, 0]])
def test_two_series_in_one_folder_are_two_stacks_in_anatomical_order(tmp_path, plane):
    for series in (1, 2):
        write_series(tmp_path, range(10), series, plane=plane)
    stacks, skipped = sort(tmp_path)
    assert ([places(each) for each in stacks], skipped) == ([[*range(10)]] * 2, {})
    assert [set(levels(each)[:, 0, 0]) for each in stacks] == [{2025}, {2026}]
    assert not any(each.bundle.doubts or each.bundle.notes or each.notes for each in stacks)
    display = stacks[0].encoded.display
    assert (display.slices, display.spacing, display.hounsfield) == (10, 0.5, True)
    # The middle slice, at 50 units, through the window for soft tissue.
    shown = Image.open(io.BytesIO(stacks[0].encoded.screen)).getpixel((12, 12))
    assert shown == pytest.approx(255 * (0.5 + (50 - 40) / 400), abs=1)


def test_missing_doubled_and_foreign_slices_are_named(tmp_path):
    write_series(tmp_path / "a", [0, 1, 2, 5, 6, 7])
    write_series(tmp_path / "b", [1])
    (tmp_path / "scout").write_bytes(scan_slice(np.eye(16), 0, plane=SAGITTAL))
    (stack,), skipped = sort(tmp_path)
    assert places(stack) == [0, 1, 2, 5, 6, 7]
    assert stack.bundle.doubts == ("2 slices seem to be missing, after slice 3 of 6",)
    assert "1 of its slices came twice" in stack.bundle.notes[0]
    assert skipped.keys() == {"b/IM1-7919", "scout"}
    assert "localiser" in skipped["scout"]

    (tmp_path / "b/IM1-7919").write_bytes(scan_slice(np.eye(16), 1))
    stacks, skipped = sort(tmp_path)
    assert not stacks
    assert "different slices at one place, such as a/IM1-7919 and b/IM1-7919" in skipped["a/IM1-0"]
    assert "so all 7 are left out" in skipped["a/IM1-0"]


def test_gaps_are_named_also_where_most_steps_are_gaps(tmp_path):
    (stack,), _ = sort(write_series(tmp_path, [0, 1, 3, 5, 7]))
    assert stack.bundle.doubts[0].startswith("3 slices seem to be missing")


@pytest.mark.parametrize(("heights", "is_doubtful"), [((1, 2, 1, 2), True), ((1, 1, 1, 1), False)])
def test_frames_that_come_twice_are_named_unless_they_are_a_film(tmp_path, heights, is_doubtful):
    frames = np.stack([noise(seed) for seed in range(4)])
    (tmp_path / "a").write_bytes(dicom(frames, 8, PerFrameFunctionalGroupsSequence=at(heights)))
    (stack,), _ = sort(tmp_path)
    assert np.array_equal(levels(stack), frames)
    assert bool(stack.bundle.doubts) == is_doubtful


def test_two_passes_in_one_series_are_not_shuffled_together(tmp_path):
    for echo in (1, 2):
        write_series(
            tmp_path,
            range(3),
            echo,
            EchoNumbers=echo,
            StudyInstanceUID="1.5",
            SeriesInstanceUID="1.6",
        )
    stacks, _ = sort(tmp_path)
    assert [levels(each)[:, 0, 0].tolist() for each in stacks] == [[2025] * 3, [2026] * 3]
    assert all("2 stacks that are mixed" in each.bundle.doubts[0] for each in stacks)


def test_a_stack_past_the_limit_or_with_a_damaged_slice_is_left_out_whole(tmp_path, monkeypatch):
    write_series(tmp_path, range(6))
    write_series(tmp_path, range(4), series=2)
    (tmp_path / "IM2-7919").write_bytes((tmp_path / "IM2-7919").read_bytes()[:-50])
    monkeypatch.setattr(picture, "MOST_SLICES", 5)
    stacks, skipped = sort(tmp_path)
    assert not stacks
    assert "has 6 slices, and the limit at their size is 5" in skipped["IM1-0"]
    assert "because of IM2-7919: it is damaged" in skipped["IM2-0"]


def test_slices_share_one_scale_whatever_their_own_windows_and_slopes(tmp_path):
    for place, slope in enumerate([1, 4, 2]):
        tags = {
            "RescaleSlope": slope,
            "RescaleIntercept": 0,
            "WindowCenter": 90 * slope,
            "WindowWidth": 900,
        }
        content = scan_slice(np.full((4, 4), 400 // slope - 1024), place, Modality="MR", **tags)
        (tmp_path / str(place)).write_bytes(content)
    (stack,), _ = sort(tmp_path)
    assert len(np.unique(levels(stack))) == 1
    assert levels(stack).max() / stack.encoded.display.white == pytest.approx(
        400 / 4 / 4095, rel=1e-3
    )


@pytest.mark.parametrize(
    ("kind", "slope", "intercept"),
    [("i2", 1, -1024), ("i2", 1, 0), ("u2", 1, -8192), ("u2", 1, -1000), ("i2", 0.5, -1000.5)],
)
def test_a_ct_keeps_its_hounsfield_units(tmp_path, kind, slope, intercept):
    scan = pydicom.dcmread(get_testdata_file("CT_small.dcm"))
    stored = (7 * (scan.pixel_array - 600)).clip(0 if kind == "u2" else None, 20_000).astype(kind)
    scan.PixelData, scan.PixelRepresentation = stored.tobytes(), int(kind == "i2")
    scan.RescaleSlope, scan.RescaleIntercept = slope, intercept
    del scan.PixelPaddingValue
    for height in range(2):
        scan.ImagePositionPatient = [0, 0, height]
        scan.save_as(tmp_path / str(height))
    (stack,), _ = sort(tmp_path)
    units = apply_modality_lut(stored, scan).clip(-1024)
    assert abs(levels(stack)[0] - 1024.0 - units).max() <= 0.5


def test_frames_and_pages_are_stacks(tmp_path, reference_data):
    frames = np.stack([noise(seed) for seed in range(3)])
    groups = at([1, 3, 2])
    (tmp_path / "a").write_bytes(dicom(frames, 8, PerFrameFunctionalGroupsSequence=groups))
    pages = [Image.fromarray(each) for each in frames]
    (tmp_path / "b.tif").write_bytes(
        raster(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    )
    (tmp_path / "c").write_bytes(dicom(colour := noise(5, (2, 6, 6, 3)), 8, "RGB"))
    (tmp_path / "d").write_bytes((reference_data / "data/images/dicom/emri_small.dcm").read_bytes())
    (placed, paged, film, real), skipped = sort(tmp_path)
    assert np.array_equal(levels(placed), frames[[1, 2, 0]])
    assert np.array_equal(levels(paged), frames)
    assert np.array_equal(levels(film), colour)
    assert (levels(real).shape, skipped) == ((10, 64, 64), {})


def test_radiographs_of_one_series_are_not_stacked(tmp_path):
    for seed in range(2):
        content = dicom(noise(seed), 8, Modality="DX", SeriesInstanceUID="1.2")
        (tmp_path / str(seed)).write_bytes(content)
    assert [each.encoded.slices for each in sort(tmp_path)[0]] == [None, None]


@pytest.mark.parametrize("plane", [AXIAL, SAGITTAL])
def test_a_mirrored_stack_is_the_other_limbs(tmp_path, plane):
    write_series(tmp_path, range(4), plane=plane)
    (plain,), (mirrored,) = (sort(tmp_path, mirror=lambda _, m=m: m)[0] for m in (False, True))
    assert np.array_equal(levels(mirrored), np.flip(levels(plain), 0 if plane == SAGITTAL else 2))
    assert mirrored.fingerprint == plain.fingerprint
