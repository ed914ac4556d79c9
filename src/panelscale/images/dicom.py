"""A frame of a DICOM file, as a viewer would show it."""

import io
import logging
import warnings
import zlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pydicom
from PIL import Image
from pydicom import Dataset, uid
from pydicom.multival import MultiValue
from pydicom.pixels import apply_color_lut, as_pixel_options

from panelscale.errors import InputError
from panelscale.images.codecs import decoder_for
from panelscale.images.greys import element, grey_picture
from panelscale.images.picture import MOST_BYTES, Picture, check_bytes, check_pixels, from_levels
from panelscale.images.shutters import close_shutters

# pydicom quotes every irregular tag in a warning and in its log, and tags name patients.
warnings.filterwarnings("ignore", module=r"pydicom\.")
logging.getLogger("pydicom").propagate = False

_PIXEL_ELEMENTS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_SYNTAX_BY_ENCODING = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


def is_dicom(content: bytes) -> bool:
    """Without the preamble, a file starts with its marker or with a tag of group 2 or 8."""
    starts = (b"DICM", b"\x02\x00", b"\x08\x00", b"\x00\x08")
    return content[128:132] == b"DICM" or content.startswith(starts)


def decode_dicom(content: bytes) -> tuple[Picture, list[str]]:
    dataset = read_dataset(content)
    picture, notes = show_frame(dataset, 0, grey_picture)
    if (frames := as_pixel_options(dataset)["number_of_frames"]) > 1:
        notes.append(f"only the first of its {frames} frames is used")
    return picture, notes


def show_frame(
    dataset: Dataset, frame: int, greys: Callable[[np.ndarray, Dataset], tuple[Picture, list[str]]]
) -> tuple[Picture, list[str]]:
    """The picture and notes on it. `greys` makes both of stored values that are not colours."""
    check_pixels(dataset.Columns, dataset.Rows)
    _require_low_bits(dataset)
    stored, kind = read_frame(dataset, frame)
    if kind in ("MONOCHROME1", "MONOCHROME2") and stored.ndim == 2:
        picture, notes = greys(stored, dataset)
    elif kind == "PALETTE COLOR":
        colours = apply_color_lut(stored, dataset)[..., :3]
        picture, notes = from_levels(colours, 255 if colours.max() < 256 else 65535), []
    elif kind == "RGB" and stored.ndim == 3 and dataset.BitsStored <= 16:
        picture, notes = from_levels(stored, 2 ** max(dataset.BitsStored, 8) - 1), []
    else:
        raise InputError("its kind of colour cannot be read; export it as grey or RGB")
    if dataset.get("BurnedInAnnotation") == "YES":
        notes.append("its tags say that it has text burned in")
    if is_unprocessed(dataset):
        notes.append("it is a raw picture (for processing), and may look unlike the others")
    notes += _orientation_notes(dataset)
    aspect, spacing = pixel_shape(dataset, frame)
    picture, about_shutters = close_shutters(picture, dataset, aspect)
    return replace(_square_pixels(picture, aspect), spacing=spacing), notes + about_shutters


def is_unprocessed(dataset: Dataset) -> bool:
    kind = uid.UID(dataset.get("SOPClassUID") or "").name
    return dataset.get("PresentationIntentType") == "FOR PROCESSING" or "For Processing" in kind


def _orientation_notes(dataset: Dataset) -> list[str]:
    """The tag, which can be wrong, gives the patient's direction along rows and down columns."""
    directions = dataset.get("PatientOrientation")
    along, down, *_ = [*directions, ""] if isinstance(directions, MultiValue) else ("", "")
    if down.startswith("H"):
        return ["its tags say that it is upside down"]
    return ["its tags say that it lies on its side"] if along.startswith(("H", "F")) else []


def _require_low_bits(dataset: Dataset) -> None:
    """pydicom reads each value from the low bits of its word, whatever HighBit says."""
    syntax = dataset.file_meta.TransferSyntaxUID
    in_words = syntax == uid.RLELossless or syntax in uid.UncompressedTransferSyntaxes
    if in_words and (dataset.get("HighBit") or 0) >= (dataset.get("BitsStored") or 64):
        raise InputError("its bits are laid out in an outdated way; export it as PNG or TIFF")


def read_frame(dataset: Dataset, frame: int = 0) -> tuple[np.ndarray, str]:
    """The stored values, and their photometric interpretation."""
    decoder = decoder_for(dataset.file_meta.TransferSyntaxUID)
    stored, properties = decoder.as_array(dataset, index=frame)
    native = stored.astype(stored.dtype.newbyteorder("="), copy=False)
    return native, str(properties["photometric_interpretation"])


def _as_file(content: bytes) -> io.BytesIO:
    if content.startswith(b"DICM") and content[128:132] != b"DICM":
        content = bytes(128) + content
    _check_inflated_size(content)
    return io.BytesIO(content)


def read_tags(start: bytes) -> Dataset:
    """All but the pixels, from the start of a file. Raises an error if it ends before them."""
    dataset = pydicom.dcmread(file := _as_file(start), force=True, stop_before_pixels=True)
    deflated = dataset.file_meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian
    if not deflated and file.read(2) not in (b"\xe0\x7f", b"\x7f\xe0"):
        raise ValueError("the file ends before its pixels")
    return dataset


def read_dataset(content: bytes) -> Dataset:
    dataset = pydicom.dcmread(_as_file(content), force=True)
    if not dataset.file_meta.get("TransferSyntaxUID"):
        implicit, little_endian = map(bool, dataset.original_encoding)
        dataset.file_meta.TransferSyntaxUID = _SYNTAX_BY_ENCODING[implicit, little_endian]
    if any(keyword in dataset for keyword in _PIXEL_ELEMENTS):
        return dataset
    kind = uid.UID(dataset.file_meta.get("MediaStorageSOPClassUID") or "").name
    if "Image Storage" in kind or "Rows" in dataset or not dataset:
        raise ValueError("the file ends before its pixels")
    raise InputError("it is a DICOM file with no pixel data, such as a report or an index")


def _check_inflated_size(content: bytes) -> None:
    """pydicom inflates a deflated file whole, however large that turns out to be."""
    start = 144 + int.from_bytes(content[140:144], "little")  # the end of the file meta group
    if uid.DeflatedExplicitVRLittleEndian.encode() in content[132 : min(start, 4096)]:
        check_bytes(len(zlib.decompressobj(-15).decompress(content[start:], MOST_BYTES + 1)))


def pixel_shape(dataset: Dataset, frame: int = 0) -> tuple[float, float]:
    """A pixel's height over its width, and its shorter side in millimetres, or 0 if unknown."""
    # Each of these gives the vertical size first.
    for keyword in (
        "PixelSpacing",
        "ImagerPixelSpacing",
        "NominalScannedPixelSpacing",
        "PixelAspectRatio",
    ):
        try:
            height, width = map(float, element(dataset, "PixelMeasuresSequence", keyword, frame))
        except (TypeError, ValueError):
            continue
        if 0 < height < np.inf and 0 < width < np.inf:
            return height / width, 0 if keyword == "PixelAspectRatio" else min(height, width)
    return 1, 0


def _square_pixels(picture: Picture, aspect: float) -> Picture:
    """Stretch the coarser direction, so that no detail is lost."""
    size = round(picture.width / min(aspect, 1)), round(picture.height * max(aspect, 1))
    if size == (picture.width, picture.height):
        return picture
    check_pixels(*size)
    channels = [
        Image.fromarray(channel.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
        for channel in np.moveaxis(np.atleast_3d(picture.levels), 2, 0)
    ]
    levels = (
        np.dstack([*map(np.asarray, channels)]) if len(channels) == 3 else np.asarray(channels[0])
    )
    return from_levels(np.rint(levels), picture.white)
