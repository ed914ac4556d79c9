"""The forms in which a picture is stored and sent. Each is built from pixels alone.

The full-depth form is gzip around four little-endian uint32 (width, height, channels, white),
the low byte of every sample and then, if white is over 255, the high byte of every sample.
A sample is stored as its difference from the one above, wrapping around. A browser can undo
that in one loop, whereas a canvas cannot read a 16-bit PNG.
"""

import gzip
import io
import struct
from dataclasses import dataclass

import imagecodecs
import numpy as np
from PIL import Image

from panelscale.images.picture import Picture

SCREEN_SIDE = 1600
THUMBNAIL_SIDE = 256
_HEADER = struct.Struct("<4I")


@dataclass(frozen=True)
class Encoded:
    """Two JPEGs, and the lossless full-depth form."""

    screen: bytes
    thumbnail: bytes
    full: bytes


def encode(picture: Picture) -> Encoded:
    image = _eight_bit(picture)
    screen = _shrink_to_jpeg(image, SCREEN_SIDE)
    thumbnail = _shrink_to_jpeg(image, THUMBNAIL_SIDE, quality=85)
    return Encoded(screen, thumbnail, encode_full(picture))


def encode_screen(picture: Picture, side: int = SCREEN_SIDE) -> bytes:
    return _shrink_to_jpeg(_eight_bit(picture), side)


def encode_full(picture: Picture) -> bytes:
    levels = picture.levels
    differences = levels.copy()
    differences[1:] -= levels[:-1]
    planes = [(differences >> 8 * byte).astype(np.uint8) for byte in range(levels.itemsize)]
    header = _HEADER.pack(picture.width, picture.height, levels[0, 0].size, picture.white)
    return bytes(imagecodecs.gzip_encode(b"".join([header, *(p.data for p in planes)]), level=1))


def decode_full(full: bytes) -> Picture:
    content = gzip.decompress(full)
    width, height, channels, white = _HEADER.unpack_from(content)
    shape = (height, width) if channels == 1 else (height, width, channels)
    planes = np.frombuffer(content, np.uint8, offset=_HEADER.size).reshape(-1, *shape)
    differences = planes[0] if white == 255 else planes[0] | planes[1].astype(np.uint16) << 8
    return Picture(np.cumsum(differences, axis=0, dtype=differences.dtype), white)


def to_png(picture: Picture) -> bytes:
    """The picture at 8 bits, as a file that any program can open."""
    return bytes(imagecodecs.png_encode(np.asarray(_eight_bit(picture)), level=1))


def _eight_bit(picture: Picture) -> Image.Image:
    if picture.white == 255:
        return Image.fromarray(picture.levels)
    scaled = picture.levels * np.float32(255 / picture.white)
    scaled += 0.5
    return Image.fromarray(scaled.astype(np.uint8))


def _shrink_to_jpeg(image: Image.Image, side: int, quality: int = 95) -> bytes:
    """Shrinks `image` itself, so that a smaller copy can start from this one."""
    image.thumbnail((side, side), Image.Resampling.BICUBIC)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality, subsampling="4:4:4")
    return file.getvalue()
