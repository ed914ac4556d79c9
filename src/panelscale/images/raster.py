"""PNG, JPEG and TIFF: upright, at full depth, in sRGB, and on black where transparent."""

import io
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageCms

from panelscale.errors import InputError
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
        image = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "TIFF"])
    except Image.DecompressionBombError:
        raise InputError(
            f"it is over the limit of {MOST_PIXELS:,} pixels; save a smaller copy"
        ) from None
    check_pixels(*image.size)
    # The further pictures in a phone's JPEG (MPO) are previews and depth maps.
    frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    notes = [f"only the first of its {frames} frames is used"] if frames > 1 else []
    tiff_tags = dict(getattr(image, "tag_v2", {}))
    if image.mode.startswith(("I", "F")):
        levels, white = _deep(np.asarray(image))
        if tiff_tags.get(_Tag.PhotometricInterpretation) == 0:  # Pillow inverts only up to 8 bits
            levels = white - levels
    elif (colour := _deep_colour(image, content, tiff_tags)) is not None:
        levels, white = _deep(colour)
    else:
        levels, white = _eight_bit(image), 255
    # Only now: when Pillow loads a TIFF, it turns it upright itself and drops the tag.
    swap, down, across = _UPRIGHT.get(image.getexif().get(_Tag.Orientation, 1), (False, 1, 1))
    upright = (levels.swapaxes(0, 1) if swap else levels)[::down, ::across]
    return from_levels(upright, white), notes


def _deep(values: np.ndarray) -> tuple[np.ndarray, int]:
    """Scanners put 10 to 14 bits in 16-bit files, so white is set by the bits in use."""
    if values.dtype.kind in "ui" and values.min() >= 0 and values.max() <= 65535:
        return values, 2 ** max(int(values.max()).bit_length(), 8) - 1
    known = np.isfinite(values)
    low, high = float(values[known].min()), float(values[known].max())
    return np.rint((np.where(known, values, low) - low) * (65535 / (high - low or 1))), 65535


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
