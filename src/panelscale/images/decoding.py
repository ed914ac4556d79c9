"""From a file's bytes to a picture, whatever the file is called."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from panelscale.errors import InputError
from panelscale.images.dicom import decode_dicom, is_dicom
from panelscale.images.encoding import SCREEN_SIDE, encode_screen
from panelscale.images.picture import Picture
from panelscale.images.raster import decode_raster, is_raster
from panelscale.images.sources import read_file


def is_picture(content: bytes) -> bool:
    return is_dicom(content) or is_raster(content)


@contextmanager
def reading_pixels() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the codecs raise anything, and their words may quote a tag
        raise InputError("it is damaged or cut short; copy or export it again") from error


def decode(content: bytes) -> tuple[Picture, tuple[str, ...]]:
    """Return the picture and notes for the organiser, or raise InputError with the reason."""
    if not content:
        raise InputError("it is empty")
    if not is_picture(content):
        raise InputError("it is not a DICOM, PNG, JPEG or TIFF file")
    with reading_pixels():
        # DICOM comes first because its preamble may be a TIFF header.
        picture, notes = (decode_dicom if is_dicom(content) else decode_raster)(content)
    if picture.levels.min() == picture.levels.max():
        notes.append("it is blank: every pixel is the same")
    return picture, tuple(notes)


def read_picture(path: Path) -> Picture:
    try:
        return decode(read_file(path))[0]
    except InputError as error:
        raise InputError(f"{path} cannot be used: {error}.") from error


def read_screen(path: Path, side: int = SCREEN_SIDE) -> bytes:
    """A file's picture as a JPEG that holds nothing but its pixels."""
    return encode_screen(read_picture(path), side)
