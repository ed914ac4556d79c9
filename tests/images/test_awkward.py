"""Files that are odd in ways that could change a case's brightness, or pass unremarked."""

import io
import logging
import shutil

import numpy as np
import pydicom
import pytest
from PIL import Image, ImageDraw, TiffImagePlugin

from panelscale.images.decoding import decode
from panelscale.images.importing import Imported
from panelscale.images.picture import Picture
from tests.images.made_up import PATIENT, RAMP, dicom, import_all, item, raster

BONE = np.random.default_rng(0).beta(4, 4, (200, 200))


@pytest.fixture
def pictures(reference_data):
    return reference_data / "pictures"


def greys(content):
    picture, _ = decode(content)
    return 255 * (picture.levels / picture.white)


@pytest.mark.parametrize(
    ("odd", "twin"),
    [
        ("voi_lut_12bit_declared_16.dcm", "voi_lut_12bit_declared_12.dcm"),
        ("png16_one_pixel_2048.png", "png16_max2046.png"),
        ("png12_with_white_label.png", "png16_max2046.png"),
    ],
)
def test_an_odd_file_looks_like_its_twin(pictures, odd, twin):
    difference = greys((pictures / odd).read_bytes()) - greys((pictures / twin).read_bytes())
    assert np.quantile(abs(difference), 0.99) < 1


@pytest.mark.parametrize("name", ["thumbnail_first_as_in_dng.tif", "jpeg_lossless_padded.dcm"])
def test_the_full_picture_is_read(pictures, name):
    picture = greys((pictures / name).read_bytes())
    assert (picture.shape, picture.std() > 30) == ((440, 440), True)


def test_a_preview_may_also_be_the_first_of_several_pages():
    full, file = Image.fromarray(RAMP), io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as pages:
        for image, kind in [(Image.new("L", (8, 8)), 1), (full, 0)]:
            image.save(pages, "TIFF", tiffinfo={254: kind})
            pages.newFrame()
    assert np.array_equal(decode(file.getvalue())[0].levels, RAMP)


def test_a_slightly_stronger_exposure_is_never_shown_much_darker():
    tops = np.geomspace(300, 65535, 200)
    shown = [greys(raster(np.rint(BONE[:60] * top).astype(np.uint16))).mean() for top in tops]
    assert abs(np.diff(np.log(shown))).max() < 0.1


@pytest.mark.parametrize(
    "save",
    [
        raster,
        lambda pixels: raster(pixels.astype(np.float32) / 7, "TIFF"),
        lambda pixels: dicom(pixels, bits=16),
        lambda pixels: dicom(~pixels, bits=16, kind="MONOCHROME1"),
    ],
    ids=["png", "fractions", "dicom", "inverted dicom"],
)
def test_a_smoothed_white_label_leaves_the_brightness_alone(save):
    label = Image.new("L", BONE.shape)
    ImageDraw.Draw(label).text((5, 5), "L", fill=255, font_size=40)
    ink = np.asarray(label) / 255
    plain, labelled = (
        np.rint(4000 * BONE * (1 - i) + 65535 * i).astype(np.uint16) for i in (0, ink)
    )
    assert greys(save(labelled))[60:].mean() == pytest.approx(
        greys(save(plain))[60:].mean(), rel=0.06
    )


def test_a_raw_picture_gives_way_to_its_twin_and_is_else_marked(pictures, reference_data, tmp_path):
    shutil.copy(pictures / "for_processing.dcm", tmp_path / "a")
    other = pydicom.dcmread(reference_data / "data/images/dicom/RG3_J2KR.dcm")
    other.ViewPosition = "LL"
    other.save_as(tmp_path / "b")
    marked = {each.name: each for each in import_all(tmp_path)}["a"]
    assert "for processing" in marked.notes[0]
    shutil.copy(pictures / "voi_lut_12bit_declared_12.dcm", tmp_path / "c")
    left_out = {each.name: each for each in import_all(tmp_path)}["a"]
    assert left_out.reason == "it is the raw picture (for processing) of c"


def test_a_twin_is_also_known_by_its_reference(tmp_path):
    (tmp_path / "a").write_bytes(
        dicom(PresentationIntentType="FOR PROCESSING", SOPInstanceUID="1.2")
    )
    source = [item(ReferencedSOPInstanceUID="1.2")]
    (tmp_path / "b").write_bytes(dicom(RAMP.T.copy(), SourceImageSequence=source))
    assert [each.name for each in import_all(tmp_path) if isinstance(each, Imported)] == ["b"]


def test_a_picture_that_is_not_upright_is_marked(pictures):
    assert "upside down" in decode((pictures / "orientation_L_H.dcm").read_bytes())[1][0]
    assert "on its side" in decode(dicom(PatientOrientation=["F", "R"]))[1][0]
    for upright in (["L", "F"], ["A", "FR"], ["P", "L"], ""):
        assert not decode(dicom(PatientOrientation=upright))[1]


@pytest.mark.filterwarnings("ignore")
def test_no_tag_reaches_the_log():
    content, log = dicom(SpecificCharacterSet="ISO_IR 100"), io.StringIO()
    logging.getLogger().addHandler(handler := logging.StreamHandler(log))
    try:
        decode(content.replace(b"ISO_IR 100", PATIENT[:10].encode()))
    finally:
        logging.getLogger().removeHandler(handler)
    assert not log.getvalue()


def test_a_deep_picture_is_known_again_by_studies_that_hold_it_already():
    pixels = np.rint(3000 * BONE).astype(np.uint16)
    assert decode(raster(pixels))[0].fingerprint == Picture(pixels, 4095).fingerprint
