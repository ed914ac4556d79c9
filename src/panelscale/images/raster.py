"""PNG, JPEG and TIFF: upright, at full depth, in sRGB, and on black where transparent."""

import io
from dataclasses import replace
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageSequence, UnidentifiedImageError

from panelscale.errors import InputError
from panelscale.images.brightness import brightest
from panelscale.images.picture import MOST_PIXELS, Picture, check_pixels, from_levels

_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# EXIF orientation: whether to swap rows and columns, then the step through rows and columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_Tag = ExifTags.Base


def is_raster(content: bytes) -> bool:
    return content.startswith(_SIGNATURES)


def decode_raster(content: bytes) -> tuple[Picture, list[str]]:
    try:
        image = open_raster(content)
        if _is_preview(image):
            content = _lead_with_full_picture(image, content)
            image = Image.open(io.BytesIO(content), formats=["TIFF"])
    except Image.DecompressionBombError:
        raise InputError(
            f"it is over the limit of {MOST_PIXELS:,} pixels; save a smaller copy"
        ) from None
    check_pixels(*image.size)
    # The further pictures in a phone's JPEG (MPO) are previews and depth maps.
    frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    notes = [f"only the first of its {frames} frames is used"] if frames > 1 else []
    tiff_tags = dict(getattr(image, "tag_v2", {}))
    is_deep_grey = image.mode.startswith(("I", "F"))
    deep = np.asarray(image) if is_deep_grey else _deep_colour(image, content, tiff_tags)
    levels, white = (_eight_bit(image), 255) if deep is None else _whole_numbers(deep)
    # Only now: when Pillow loads a TIFF, it turns it upright itself and drops the tag.
    swap, down, across = _UPRIGHT.get(image.getexif().get(_Tag.Orientation, 1), (False, 1, 1))
    upright = (levels.swapaxes(0, 1) if swap else levels)[::down, ::across]
    stored = from_levels(upright, white)
    if deep is None:
        return stored, notes
    shown = _set_white(stored)
    # Pillow inverts only up to 8 bits.
    if is_deep_grey and tiff_tags.get(_Tag.PhotometricInterpretation) == 0:
        stored, shown = (Picture(each.white - each.levels, each.white) for each in (stored, shown))
    return replace(shown, identity=stored.fingerprint), notes


def open_raster(content: bytes) -> Image.Image:
    return Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "TIFF"])


def is_tiff(content: bytes) -> bool:
    return is_raster(content) and content.startswith((b"II", b"MM"))


def count_slices(tiff: Image.Image) -> int:
    """Its pages are a stack if they are all alike. Others may be previews, or a pyramid."""
    pages = [(page.size, page.mode, _is_preview(page)) for page in ImageSequence.Iterator(tiff)]
    return len(pages) if set(pages) == {(tiff.size, tiff.mode, False)} else 1


def read_page(image: Image.Image, page: int) -> Picture:
    """As stored, since the slices of a stack must share their black and white."""
    image.seek(page)
    check_pixels(*image.size)
    if image.mode.startswith("I;16"):
        levels = np.asarray(image)
        inverted = getattr(image, "tag_v2", {}).get(_Tag.PhotometricInterpretation) == 0
        return from_levels(~levels if inverted else levels, 65535)
    if image.mode in ("I", "F"):
        raise InputError("it has signed or fractional values; export it as DICOM or with 16 bits")
    return from_levels(_eight_bit(image), 255)


def _is_preview(image: Image.Image) -> bool:
    return bool(getattr(image, "tag_v2", {}).get(_Tag.NewSubfileType, 0) & 1)


def _lead_with_full_picture(preview: Any, content: bytes) -> bytes:
    """A TIFF's header says where its first picture is: among the later pages, or the children."""
    places = list(preview.tag_v2.get(_Tag.SubIFDs, ()))
    for page in range(1, preview.n_frames):
        preview.seek(page)
        places.append(preview.tag_v2.offset)
    size = 8 if b"+" in content[2:4] else 4  # BigTIFF's
    for place in places:
        pointer = place.to_bytes(size, "little" if content.startswith(b"II") else "big")
        candidate = content[:size] + pointer + content[2 * size :]
        try:
            if not _is_preview(Image.open(io.BytesIO(candidate), formats=["TIFF"])):
                return candidate
        except UnidentifiedImageError:
            raise InputError("only its preview can be read; export it as TIFF or PNG") from None
    return content


def _whole_numbers(values: np.ndarray) -> tuple[np.ndarray, int]:
    """The levels, and the largest that the bits in use can hold."""
    if values.dtype.kind in "ui" and values.min() >= 0 and values.max() <= 65535:
        return values, 2 ** max(int(values.max()).bit_length(), 8) - 1
    known = np.isfinite(values)
    low, high = float(values[known].min()), float(values[known].max())
    return np.rint((np.where(known, values, low) - low) * (65535 / (high - low or 1))), 65535


def _set_white(picture: Picture) -> Picture:
    """Scanners put 10 to 15 bits in 16-bit files, so there white is the picture's brightest."""
    counts = np.bincount(picture.levels.ravel())
    top = brightest(np.arange(len(counts)), counts)
    # A file that fills its 16 bits is shown as it is, like one of 8. Between the two there is no
    # step, or a slightly stronger exposure would be shown half as bright.
    white = max(round(np.interp(top, [0, 2**15, 1.25 * 2**15], [0, 2**15, 65535])), 255)
    return from_levels(np.minimum(picture.levels, white), white)


def _deep_colour(image: Image.Image, content: bytes, tags: dict[int, Any]) -> np.ndarray | None:
    """Pixels of 16 bits in several channels, which Pillow would cut to 8."""
    if image.format == "PNG" and content[24] == 16:
        values = imagecodecs.png_decode(content)
    elif image.mode.startswith("RGB") and 16 in tags.get(_Tag.BitsPerSample, ()):
        values = imagecodecs.tiff_decode(content, index=0)
        if tags.get(_Tag.PlanarConfiguration) == 2:
            values = np.moveaxis(values, 0, -1)
    else:
        return None
    colour = values[..., :3] if values.shape[2] > 2 else values[..., [0, 0, 0]]
    if image.mode.endswith("A"):
        return np.rint(colour * (values[..., -1:] / np.float32(65535))).astype(np.uint16)
    return colour


def _eight_bit(image: Image.Image) -> np.ndarray:
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile and image.mode != "L":
        image = _to_srgb(image, profile)
    return np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """The profile is dropped with all other metadata, so its colours go into the pixels."""
    try:
        srgb = ImageCms.createProfile("sRGB")
        return (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    except ImageCms.PyCMSError:  # browsers, too, ignore a profile that does not fit
        return image
