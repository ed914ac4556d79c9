import gzip
import io
import struct

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from panelscale.errors import InputError
from panelscale.images.decoding import decode
from panelscale.images.edits import Box, Edit
from panelscale.images.encoding import decode_full, encode, to_png
from panelscale.images.picture import Picture
from panelscale.images.synthetic import draw_knee
from tests.images.made_up import PATIENT, dicom, noise, raster


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (5, 7, 3)])
def test_the_full_form_is_lossless(shape, dtype):
    picture = Picture(noise(0, shape, dtype), np.iinfo(dtype).max)
    assert decode_full(encode(picture).full).fingerprint == picture.fingerprint


def test_the_full_form_is_laid_out_as_browsers_expect():
    picture = Picture(np.array([[1, 258], [0, 1023]], np.uint16), 1023)
    low, high = bytes([1, 2, 255, 253]), bytes([0, 1, 255, 2])
    assert gzip.decompress(encode(picture).full) == struct.pack("<4I", 2, 2, 1, 1023) + low + high


def test_the_jpegs_show_the_same_brightness_at_their_sizes():
    encoded = encode(Picture(np.tile(np.arange(2000, dtype=np.uint16), (500, 1)), 2047))
    for content, size in ((encoded.screen, (1600, 400)), (encoded.thumbnail, (256, 64))):
        image = Image.open(io.BytesIO(content))
        assert image.size == size
        np.testing.assert_allclose(np.asarray(image)[9], np.linspace(0, 249, size[0]), atol=2)


def test_no_metadata_survives():
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x010E] = PATIENT
    text.add_text("Comment", PATIENT)
    for content in (
        dicom(),
        raster(noise(1), "JPEG", exif=exif, comment=PATIENT, xmp=PATIENT.encode()),
        raster(noise(1), "PNG", pnginfo=text),
        raster(noise(1), "TIFF", description=PATIENT),
    ):
        assert PATIENT.encode() in content
        encoded = encode(decode(content)[0])
        assert PATIENT.encode() not in encoded.screen + encoded.thumbnail
        assert PATIENT.encode() not in gzip.decompress(encoded.full)
        assert encoded.full[3:8] == bytes(5)  # gzip's own name flag and time
        assert [name for name, _ in Image.open(io.BytesIO(encoded.screen)).applist] == ["APP0"]


def test_boxes_refer_to_the_unedited_picture_and_mirroring_comes_last():
    levels = np.arange(1, 10001, dtype=np.uint16).reshape(100, 100)
    edit = Edit(Box(0, 0.07, 0.5, 1), (Box(0, 0, 0.101, 0.2),), mirror=True)
    expected = levels.copy()
    expected[:20, :11] = 0
    assert np.array_equal(edit.apply(Picture(levels, 16383)).levels, expected[7:, :50][:, ::-1])
    assert levels.all()


@pytest.mark.parametrize("box", [(0, 0, 0, 1), (0.6, 0, 0.5, 1), (0, 0, 2, 1), (0, np.nan, 1, 1)])
def test_an_impossible_box_is_refused(box):
    with pytest.raises(InputError, match="Draw it again"):
        Box(*box)


def test_drawn_knees_are_seeded_and_their_joint_space_narrows():
    assert decode(to_png(draw_knee(0, 1)))[0].fingerprint == draw_knee(0, 1).fingerprint
    assert draw_knee(0, 1).fingerprint != draw_knee(0, 2).fingerprint
    for seed in range(3):
        inner_joint = [draw_knee(s, seed).levels[220:310, 315:350] for s in (-2, -1, 0, 1, 2)]
        assert np.all(np.diff([(joint < 100).mean() for joint in inner_joint]) < 0)
