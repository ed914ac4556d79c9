"""A pydicom decoding plugin that hands the JPEG family to imagecodecs.

pydicom's own plugins either refuse 12-bit JPEG, which is common in radiographs, or are GPL.
"""

import io
from functools import cache
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import Decoder, DecodeRunner

from panelscale.errors import InputError

_END_OF_PICTURE = b"\xff\xd9"


@cache
def decoder_for(syntax: uid.UID) -> Decoder:
    """A decoder of our own where we have a plugin, so that pydicom's stay as other code expects."""
    if is_available(syntax):
        decoder = Decoder(syntax)
        decoder.add_plugin("imagecodecs", (__name__, "decode_frame"))
        return decoder
    try:
        return get_decoder(syntax)
    except NotImplementedError:
        raise InputError(
            f"its compression ({syntax.name}) cannot be read; export it uncompressed"
        ) from None


def is_available(syntax: str) -> bool:
    families = uid.JPEGTransferSyntaxes, uid.JPEGLSTransferSyntaxes, uid.JPEG2000TransferSyntaxes
    return any(syntax in family for family in families)


def decode_frame(frame: bytes, runner: DecodeRunner) -> bytes:
    shape = (runner.rows, runner.columns)
    # The codecs fill in the missing part of a stream without complaint.
    if _END_OF_PICTURE not in frame.rstrip(b"\0\xff")[-256:]:
        raise ValueError("the compressed pixels are cut short")
    # A stream that claims more pixels than the header does must not get the memory for them.
    room: Any = bytearray(2 * runner.rows * runner.columns * runner.samples_per_pixel)
    if runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        if Image.open(io.BytesIO(frame), formats=["JPEG2000"]).size != shape[::-1]:
            raise ValueError("the compressed pixels are not of the stated size")
        pixels = imagecodecs.jpeg2k_decode(frame)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    elif runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(frame, out=room)
    else:
        # Naming one colour space for both ends leaves the conversion to pydicom.
        space = "RGB" if runner.samples_per_pixel == 3 else None
        pixels = imagecodecs.jpeg8_decode(frame, colorspace=space, outcolorspace=space, out=room)
    if pixels.shape[:2] != shape:
        raise ValueError("the compressed pixels are not of the stated size")
    if runner.samples_per_pixel > 1:
        runner.set_option("planar_configuration", 0)
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    return np.ascontiguousarray(pixels).tobytes()
