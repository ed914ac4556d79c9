"""The forms in which a picture is stored and sent. Each is built from pixels alone.

The full-depth form is gzip around four little-endian uint32 (width, height, channels, white),
the low byte of every sample and then, if white is over 255, the high byte of every sample.
A sample is stored as its difference from the one above, wrapping around. A browser can undo
that in one loop, whereas a canvas cannot read a 16-bit PNG.

A stack has the forms of its middle slice, and one more: every slice at full depth, each after its
length as a little-endian uint32.
"""

import gzip
import io
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

import imagecodecs
import numpy as np
from PIL import Image

from panelscale.images.edits import Edit
from panelscale.images.picture import Picture, in_parallel

SCREEN_SIDE = 1600
THUMBNAIL_SIDE = 256
_HEADER = struct.Struct("<4I")
_LENGTH = struct.Struct("<I")


@dataclass(frozen=True)
class Display:
    """What a page must know of a picture besides its pixels."""

    width: int = 0
    # A pixel's side in millimetres, or 0 if that is not known.
    spacing: float = 0
    slices: int = 1
    white: int = 255
    # The level and the width that it opens with, as shares of `white`.
    window: tuple[float, float] = (0.5, 1)
    # Whether the levels are Hounsfield units plus 1024.
    hounsfield: bool = False
    sagittal: bool = False


AS_IT_IS = Display()


@dataclass(frozen=True)
class Encoded:
    """Two JPEGs, the lossless full-depth form and, for a stack, the file with its slices."""

    screen: bytes
    thumbnail: bytes
    full: bytes
    display: Display
    slices: IO[bytes] | None = None


def encode(picture: Picture, display: Display = AS_IT_IS) -> Encoded:
    image = _eight_bit(picture, display)
    screen = _shrink_to_jpeg(image, SCREEN_SIDE)
    thumbnail = _shrink_to_jpeg(image, THUMBNAIL_SIDE, quality=85)
    spacing = picture.spacing or display.spacing
    display = replace(display, width=picture.width, white=picture.white, spacing=spacing)
    return Encoded(screen, thumbnail, encode_full(picture), display)


def encode_stack(
    slices: Iterable[Callable[[], Picture]], display: Display, file: IO[bytes]
) -> Encoded:
    """Each slice is made when it is needed and written to `file`, so few are in memory."""

    def pack(make: Callable[[], Picture]) -> tuple[Picture, bytes]:
        return (picture := make()), encode_full(picture)

    for place, (picture, full) in enumerate(in_parallel(partial(pack, each) for each in slices)):
        file.writelines([_LENGTH.pack(len(full)), full])
        if place == display.slices // 2:
            middle = encode(picture, display)
    return replace(middle, slices=file)


def edit_stack(file: IO[bytes], edit: Edit, display: Display, spool: IO[bytes]) -> Encoded:
    def redraw(place: int, full: bytes) -> Picture:
        return edit.for_slice(place).apply(decode_full(full))

    offsets = list(enumerate(slice_offsets(file)[:-1]))[:: -1 if edit.reverse else 1]
    jobs = (partial(redraw, place, read_slice(file, offset)) for place, offset in offsets)
    return encode_stack(jobs, display, spool)


def slice_offsets(file: IO[bytes]) -> list[int]:
    """Where each slice begins, and then where the last one ends."""
    offsets = [file.seek(0)]
    while length := file.read(_LENGTH.size):
        offsets.append(file.seek(_LENGTH.unpack(length)[0], io.SEEK_CUR))
    return offsets


def read_slice(file: IO[bytes], offset: int) -> bytes:
    file.seek(offset)
    return file.read(_LENGTH.unpack(file.read(_LENGTH.size))[0])


def encode_screen(picture: Picture, side: int = SCREEN_SIDE, display: Display = AS_IT_IS) -> bytes:
    return _shrink_to_jpeg(_eight_bit(picture, display), side)


def encode_full(picture: Picture) -> bytes:
    levels = picture.levels
    differences = np.empty_like(levels)
    differences[0] = levels[0]
    np.subtract(levels[1:], levels[:-1], out=differences[1:])
    content = bytearray(_HEADER.size + levels.nbytes)
    _HEADER.pack_into(content, 0, picture.width, picture.height, levels[0, 0].size, picture.white)
    planes = np.frombuffer(content, np.uint8, offset=_HEADER.size).reshape(-1, *levels.shape)
    for byte, plane in enumerate(planes):
        np.right_shift(differences, 8 * byte, out=plane, casting="unsafe")
    return bytes(imagecodecs.gzip_encode(content, level=1))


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


def _eight_bit(picture: Picture, display: Display = AS_IT_IS) -> Image.Image:
    level, width = display.window
    if (level, width) != AS_IT_IS.window:
        shades = ((np.arange(picture.white + 1) / picture.white - level) / width + 0.5).clip(0, 1)
        return Image.fromarray(np.rint(255 * shades).astype(np.uint8)[picture.levels])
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
