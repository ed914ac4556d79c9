import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from panelscale.errors import InputError
from panelscale.images.decoding import decode, read_picture
from tests.images.made_up import RAMP, noise, raster


def levels(content):
    return decode(content)[0].levels


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(24, 32), (24, 32, 3)])
def test_every_level_survives(kind, dtype, shape):
    pixels = noise(0, shape, dtype)
    picture, _ = decode(bytes(getattr(imagecodecs, f"{kind.lower()}_encode")(pixels)))
    assert np.array_equal(picture.levels, pixels)
    assert picture.white == np.iinfo(dtype).max


def test_real_sixteen_bit_knees_are_not_clipped(reference_data):
    folder = reference_data / "data" / "images"
    grey = read_picture(folder / "knees_awkward" / "k62.png")
    assert (grey.levels.max(), grey.white) == (52707, 65535)
    assert len(np.unique(read_picture(folder / "knees_awkward" / "k61.png").levels)) > 256
    assert read_picture(folder / "knees" / "k01.png").levels.shape == (162, 300)


def test_twelve_bits_in_a_sixteen_bit_file_are_not_nearly_black():
    assert decode(raster(RAMP))[0].white == 4095


def test_fractions_and_negative_values_span_black_to_white():
    picture, _ = decode(raster(RAMP.astype(np.float32) / 1000 - 2, "TIFF"))
    np.testing.assert_allclose(picture.levels / picture.white, RAMP / 4095, atol=1e-4)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_tiff_in_which_zero_is_white_is_inverted_once(dtype):
    pixels = noise(1, dtype=dtype)
    content = bytes(imagecodecs.tiff_encode(pixels, photometric="miniswhite"))
    assert np.array_equal(levels(content), ~pixels)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    plain = Image.open(io.BytesIO(raster(noise(2), kind)))
    plain = Image.fromarray(np.asarray(plain))
    plain.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(plain))
    assert np.array_equal(levels(raster(noise(2), kind, exif=exif)), expected)


def test_what_is_transparent_stays_hidden():
    for dtype in (np.uint8, np.uint16):
        pixels = noise(3, (8, 8, 4), dtype)
        pixels[:4, :, 3], pixels[4:, :, 3] = 0, np.iinfo(dtype).max
        shown = levels(bytes(imagecodecs.png_encode(pixels)))
        assert not shown[:4].any()
        assert np.array_equal(shown[4:], pixels[4:, :, :3])


def test_palettes_and_print_colours_become_rgb():
    image = Image.fromarray(noise(4, (8, 8, 3)))
    for other, kind in ((image.quantize(), "PNG"), (image.convert("CMYK"), "TIFF")):
        assert np.array_equal(levels(raster(other, kind)), other.convert("RGB"))


def test_a_colour_profile_goes_into_the_pixels():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = (
        srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    )
    pixels = noise(5, (8, 8, 3))
    shown = levels(raster(pixels, icc_profile=red_for_blue))
    np.testing.assert_allclose(shown.astype(int), pixels[..., ::-1], atol=2)
    assert np.array_equal(levels(raster(pixels, icc_profile=b"nonsense")), pixels)


def test_further_pages_and_blank_pictures_are_noted():
    pages = raster(noise(6), "TIFF", save_all=True, append_images=[Image.fromarray(noise(7))])
    picture, notes = decode(pages)
    assert np.array_equal(picture.levels, noise(6))
    assert "first of its 2" in notes[0]
    assert "blank" in decode(raster(np.full((4, 4), 9, np.uint8)))[1][0]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
def test_a_file_cut_short_is_named(kind, tmp_path):
    content = raster(noise(8, (64, 64)), kind)
    (tmp_path / "knee").write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match=r"knee cannot be used.*cut short"):
        read_picture(tmp_path / "knee")


@pytest.mark.parametrize("side", [9000, 14000])
def test_too_many_pixels_are_refused_before_decoding(side):
    with pytest.raises(InputError, match="limit"):
        decode(raster(Image.new("1", (side, side)), compress_level=1))
