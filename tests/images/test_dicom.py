import csv
import io

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid

from panelscale.errors import InputError
from panelscale.images.decoding import decode
from panelscale.images.dicom import read_frame
from tests.images.made_up import RAMP, dicom, item, lut, noise

FULL = RAMP / 4095
SIGNED = RAMP.astype(np.int16) - 2048
CURVE = np.rint(65535 * np.linspace(0, 1, 4096) ** 2)


def brightness(content):
    picture, _ = decode(content)
    return picture.levels / picture.white


def linear(values, centre, width):
    """PS3.3 C.11.2.1.2.1, as printed."""
    return np.clip((values - (centre - 0.5)) / (width - 1) + 0.5, 0, 1)


def test_real_files_match_two_other_toolkits(reference_data):
    folder = reference_data / "data" / "images" / "dicom"
    rows = list(csv.DictReader(io.StringIO((folder / "expected.csv").read_text("utf-8"))))
    assert len(rows) == 16
    for row in rows:
        content = (folder / row["file"]).read_bytes()
        if not row["rows"]:
            with pytest.raises(InputError, match="no pixel data"):
                decode(content)
            continue
        shown = brightness(content)
        assert shown.shape == (int(row["rows"]), int(row["columns"])), row["file"]
        tolerance = 0.002 if row["bits_stored"] == "8" else 0.0003  # half a level; the oracles' gap
        for column in ("display_mean", "dcmtk_display_mean"):
            assert shown.mean() == pytest.approx(float(row[column]), abs=tolerance), row["file"]
        if row["frames"] == "1":
            stored, _ = read_frame(pydicom.dcmread(io.BytesIO(content)))
            assert (stored.min(), stored.max()) == (int(row["stored_min"]), int(row["stored_max"]))
            assert stored.mean() == pytest.approx(float(row["stored_mean"]), abs=1e-4)


WINDOW = {"WindowCenter": 1000, "WindowWidth": 800}
NEGATIVE = {"RescaleSlope": -2, "RescaleIntercept": 5000}
GROUPS = item(
    FrameVOILUTSequence=[item(**WINDOW)], PixelValueTransformationSequence=[item(**NEGATIVE)]
)
ROW, COLUMN = np.indices(RAMP.shape)
RECTANGLE = {
    "ShutterShape": "RECTANGULAR",
    "ShutterLeftVerticalEdge": 5,
    "ShutterRightVerticalEdge": 30,
    "ShutterUpperHorizontalEdge": 11,
    "ShutterLowerHorizontalEdge": 60,
}
IN_RECTANGLE = np.isin(COLUMN, range(4, 30)) & np.isin(ROW, range(10, 60))
TRAPS = {
    "no window": ({}, FULL),
    "window": (WINDOW, linear(RAMP, 1000, 800)),
    "several windows": (
        {"WindowCenter": [1000, 3000], "WindowWidth": [800, 10]},
        linear(RAMP, 1000, 800),
    ),
    "width 0": ({"WindowCenter": 0, "WindowWidth": 0}, FULL),
    "width 1": ({"WindowCenter": 100, "WindowWidth": 1}, RAMP >= 100),
    "empty elements": (
        {"WindowCenter": None, "RescaleSlope": None, "VOILUTSequence": [item(LUTDescriptor=None)]},
        FULL,
    ),
    "exact": ({**WINDOW, "VOILUTFunction": "LINEAR_EXACT"}, np.clip((RAMP - 600.0) / 800, 0, 1)),
    "sigmoid": (
        {**WINDOW, "VOILUTFunction": "SIGMOID"},
        1 / (1 + np.exp(-4 * (RAMP - 1000.0) / 800)),
    ),
    "negative slope": (NEGATIVE, 1 - FULL),
    "negative slope, window": ({**NEGATIVE, **WINDOW}, linear(5000 - 2.0 * RAMP, 1000, 800)),
    "functional groups": (
        {"SharedFunctionalGroupsSequence": [GROUPS]},
        linear(5000 - 2.0 * RAMP, 1000, 800),
    ),
    "MONOCHROME1": ({"kind": "MONOCHROME1", **WINDOW}, 1 - linear(RAMP, 1000, 800)),
    "inverse stated twice": ({"kind": "MONOCHROME1", "PresentationLUTShape": "INVERSE"}, 1 - FULL),
    "curved VOI LUT before window": ({"VOILUTSequence": lut(CURVE), **WINDOW}, FULL**2),
    "curved modality LUT": ({"ModalityLUTSequence": lut(CURVE)}, FULL**2),
    "modality LUT, window": (
        {"ModalityLUTSequence": lut(CURVE), "WindowCenter": 20000, "WindowWidth": 30000},
        linear(CURVE[RAMP], 20000, 30000),
    ),
    "short LUT": (
        {"VOILUTSequence": lut([0, 100, 1023, 500], first=10, bits=10)},
        np.array([0, 100, 1023, 500])[np.clip(RAMP.astype(int) - 10, 0, 3)] / 1023,
    ),
    "LUT of 65,536 entries": (
        {"VOILUTSequence": lut(np.arange(2**16)[::-1])},
        1 - RAMP / 65535,
    ),
    "LUT of bytes": (
        {"VOILUTSequence": lut(CURVE // 257, bits=8, dtype="u1")},
        (CURVE // 257)[RAMP] / 255,
    ),
    "signed LUT": ({"pixels": SIGNED, "VOILUTSequence": lut(CURVE, first=-2048)}, FULL**2),
    "LUT signed by the rescale, implicit VR": (
        {
            "RescaleSlope": 1,
            "RescaleIntercept": -2048,
            "VOILUTSequence": lut(CURVE, first=-2048),
            "syntax": uid.ImplicitVRLittleEndian,
        },
        FULL**2,
    ),
    "whole signed range": (
        {"pixels": SIGNED * 16, "bits": 16},
        FULL,
    ),
    "padding": (
        {"PixelPaddingValue": 0, "PixelPaddingRangeLimit": 999},
        np.clip((RAMP - 1000.0) / 3095, 0, 1),
    ),
    "overlay in unused bits": ({"PixelData": (RAMP | (RAMP % 2 << 15)).tobytes()}, FULL),
    "rectangular shutter": (RECTANGLE, FULL * IN_RECTANGLE),
    "two shutters": (
        RECTANGLE
        | {
            "ShutterShape": ["RECTANGULAR", "CIRCULAR"],
            "CenterOfCircularShutter": [21, 11],
            "RadiusOfCircularShutter": 9,
        },
        FULL * IN_RECTANGLE * ((ROW - 20) ** 2 + (COLUMN - 10) ** 2 <= 81),
    ),
    "polygonal shutter": (
        {"ShutterShape": "POLYGONAL", "VerticesOfThePolygonalShutter": [1, 1, 1, 64, 64, 64]},
        FULL * (ROW <= COLUMN),
    ),
    "shutter without edges": ({"ShutterShape": "RECTANGULAR"}, FULL),
    "no preamble": ({"bare": True}, FULL),
    "deflated": ({"syntax": uid.DeflatedExplicitVRLittleEndian}, FULL),
    "spacing 0": ({"PixelSpacing": [0, 0]}, FULL),
    "laterality": ({"Laterality": "L", "PatientOrientation": ["R", "F"]}, FULL),
}


def test_values_in_the_high_bits_are_refused_and_not_scrambled():
    with pytest.raises(InputError, match="outdated"):
        decode(dicom(PixelData=(RAMP << 4).tobytes(), HighBit=15))


def test_a_window_with_a_decimal_comma_counts_as_none():
    content = dicom(WindowCenter=1000, WindowWidth="50.5").replace(b"50.5", b"50,5")
    np.testing.assert_allclose(brightness(content), FULL, atol=0.0006)


def test_signed_padding_written_as_unsigned():
    dataset = pydicom.dcmread(io.BytesIO(dicom(np.array([[-2000, 0, 50, 100]], np.int16), 16)))
    dataset.add_new("PixelPaddingValue", "US", 63536)
    dataset.save_as(file := io.BytesIO())
    np.testing.assert_allclose(brightness(file.getvalue()), [[0, 0, 0.5, 1]], atol=0.0006)


@pytest.mark.parametrize("trap", TRAPS)
def test_grey_levels_follow_the_standard(trap):
    options, expected = TRAPS[trap]
    np.testing.assert_allclose(brightness(dicom(**options)), expected, atol=0.0006)


def test_no_level_inside_the_window_is_lost():
    for width in (800, 4096, 20000):
        shown = brightness(dicom(WindowCenter=2048, WindowWidth=width))
        assert len(np.unique(shown)) == min(width, 4096)


def test_a_window_that_misses_the_picture_is_dropped_with_a_note():
    picture, notes = decode(dicom(WindowCenter=30000, WindowWidth=100))
    assert np.array_equal(picture.levels, RAMP)
    assert "window" in notes[0]


@pytest.mark.parametrize("cut", [128, 132])
def test_a_stripped_preamble_changes_nothing(cut):
    np.testing.assert_array_equal(brightness(dicom()[cut:]), FULL)


@pytest.mark.parametrize(
    ("tags", "shape"),
    [
        ({"PixelSpacing": [0.2, 0.1]}, (128, 64)),
        ({"PixelSpacing": [0, 0], "ImagerPixelSpacing": [0.1, 0.15]}, (64, 96)),
        ({"PixelAspectRatio": [1, 2]}, (64, 128)),
    ],
)
def test_pixels_are_made_square(tags, shape):
    shown = brightness(dicom(**tags))
    assert shown.shape == shape
    assert shown.mean() == pytest.approx(0.5, abs=1e-3)


def test_only_the_first_frame_is_used_and_that_is_said():
    picture, notes = decode(dicom(np.stack([RAMP, RAMP[::-1]])))
    assert np.array_equal(picture.levels, RAMP)
    assert notes == ("only the first of its 2 frames is used",)


def compressed(pixels, bits):
    unsigned = pixels.view(f"u{pixels.itemsize}") & (2**bits - 1)
    return {
        uid.JPEGLosslessSV1: imagecodecs.jpeg8_encode(unsigned, lossless=True, bitspersample=bits),
        uid.JPEGLSLossless: imagecodecs.jpegls_encode(pixels.view(unsigned.dtype)),
        uid.JPEG2000Lossless: imagecodecs.jpeg2k_encode(pixels, level=0, codecformat="j2k"),
    }


@pytest.mark.parametrize("pixels", [RAMP, SIGNED])
def test_compression_changes_nothing(pixels):
    for syntax, frame in compressed(pixels, 12).items():
        np.testing.assert_array_equal(brightness(dicom(pixels, syntax=syntax, frame=frame)), FULL)


def test_a_stream_cut_short_or_of_another_size_is_damaged():
    for syntax, frame in compressed(RAMP, 12).items():
        for wrong in ({"frame": frame[: len(frame) // 2]}, {"Rows": 32, "Columns": 128}):
            with pytest.raises(InputError, match="damaged"):
                decode(dicom(syntax=syntax, **{"frame": frame, **wrong}))


def test_a_file_cut_short_is_damaged_wherever_it_ends():
    syntax = uid.JPEGLSLossless
    for content in (dicom(), dicom(syntax=syntax, frame=compressed(RAMP, 12)[syntax])):
        for length in (140, 300, 420, len(content) - 100):
            with pytest.raises(InputError, match="cut short"):
                decode(content[:length])


def test_colour_stays_colour():
    colours = noise(1, (2, 2, 3)).repeat(32, axis=0).repeat(32, axis=1)
    j2k = imagecodecs.jpeg2k_encode(colours, level=0, codecformat="j2k", mct=True)
    jpeg = imagecodecs.jpeg8_encode(colours, level=100, subsampling="444")
    planes = colours.transpose(2, 0, 1).tobytes()
    for options in (
        {},
        {"PlanarConfiguration": 1, "PixelData": planes},
        {"syntax": uid.JPEG2000Lossless, "frame": j2k, "PhotometricInterpretation": "YBR_RCT"},
        {"syntax": uid.JPEGLSLossless, "frame": imagecodecs.jpegls_encode(colours)},
        {"syntax": uid.JPEGBaseline8Bit, "frame": jpeg, "PhotometricInterpretation": "YBR_FULL"},
    ):
        shown = brightness(dicom(colours, 8, "RGB", **options))
        np.testing.assert_allclose(shown * 255, colours, atol=2)


def test_a_palette_is_looked_up():
    index, palette = noise(2), noise(3, (256, 3), np.uint16)
    tags = {}
    for channel, name in enumerate(["Red", "Green", "Blue"]):
        tags[f"{name}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        tags[f"{name}PaletteColorLookupTableData"] = palette[:, channel].tobytes()
    shown = brightness(dicom(index, 8, "PALETTE COLOR", **tags))
    np.testing.assert_array_equal(shown, palette[index] / 65535)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"Rows": 60000, "Columns": 60000}, "limit"),
        ({"PixelSpacing": [1, 1e-6]}, "limit"),
        ({"syntax": uid.MPEG4HP41, "frame": b"film"}, "MPEG-4"),
    ],
)
def test_what_cannot_be_shown_is_refused_with_the_reason(options, reason):
    with pytest.raises(InputError, match=reason):
        decode(dicom(**options))
