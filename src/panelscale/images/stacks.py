"""A stack's slices on one scale of greys, so that a window means the same in all of them."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import IO

import numpy as np
from PIL import Image
from pydicom import Dataset

from panelscale.errors import InputError
from panelscale.images.decoding import reading_pixels
from panelscale.images.dicom import is_dicom, read_dataset, read_frame, show_frame
from panelscale.images.edits import Edit
from panelscale.images.encoding import (
    Display,
    Encoded,
    encode_stack,
)
from panelscale.images.greys import Rescale, is_inverted, modality, stated_window
from panelscale.images.headers import Slice
from panelscale.images.picture import Picture, from_levels, refuse_stack
from panelscale.images.raster import open_raster, read_page
from panelscale.images.sources import Reader

# In Hounsfield units: the lowest that is kept, and the window for a file that states none.
AIR, SOFT_TISSUE = -1024, (40, 400)


@dataclass(frozen=True)
class Greys:
    """The measured value `low` becomes black, and `high` becomes the level `white`."""

    low: float
    high: float
    white: int
    hounsfield: bool = False

    @classmethod
    def choose(cls, slices: Sequence[Slice], dataset: Dataset, frame: int) -> "Greys":
        ends, bits = np.array([each.values for each in slices]), dataset.get("BitsStored") or 32
        low, high = ends.min(), ends.max()
        if dataset.get("Modality") == "CT" and 8 < bits <= 16 and not is_inverted(dataset):
            white = int(np.clip(high - AIR, 4095, 65535))
            return cls(AIR, AIR + white, white, hounsfield=True)
        if bits > 16:  # far more than are used, so go by one slice, with room to spare
            values = modality(dataset, frame)(np.nan_to_num(read_frame(dataset, frame)[0] * 1.0))
            return cls(values.min(), values.max() + 3 * np.ptp(values) or 1, 65535)
        return cls(low, high, 65535 if np.ptp(ends, axis=0).any() else 2 ** max(bits, 8) - 1)

    def apply(self, frame: int, stored: np.ndarray, dataset: Dataset) -> tuple[Picture, list[str]]:
        measure, gain = modality(dataset, frame), self.white / (self.high - self.low)
        is_shifted = isinstance(measure, Rescale) and measure.slope == gain == 1
        zero = self.low - measure(np.zeros(1))[0]
        if is_shifted and stored.dtype in ("i2", "u2") and zero.is_integer():
            # Nearly every CT, in a tenth of the time.
            levels: np.ndarray = stored.clip(int(zero), int(zero) + self.white).view(np.uint16)
            levels -= int(zero) % 2**16
        else:
            levels = (measure(np.nan_to_num(stored).astype(np.float32)) - self.low) * gain
            np.rint(levels.clip(0, self.white, out=levels), out=levels)
        return from_levels(self.white - levels if is_inverted(dataset) else levels, self.white), []

    def window(self, dataset: Dataset, frame: int) -> tuple[float, float] | None:
        stated = stated_window(dataset, frame) or (SOFT_TISSUE if self.hounsfield else None)
        if stated is None:
            return None
        level, width = (stated[0] - self.low) / (span := self.high - self.low), stated[1] / span
        return float(1 - level if is_inverted(dataset) else level), float(width)


def _opening_window(middle: Picture, stated: tuple[float, float] | None) -> tuple[float, float]:
    """The file's own, unless that would hide everything."""
    low, high = middle.levels.min() / middle.white, middle.levels.max() / middle.white
    if stated and stated[0] - stated[1] / 2 < high and low < stated[0] + stated[1] / 2:
        return stated
    if middle.white == 255 or low == high:
        return 0.5, 1
    return float(low + high) / 2, float(high - low)


@contextmanager
def _naming(each: Slice) -> Iterator[None]:
    try:
        with reading_pixels():
            yield
    except InputError as error:
        raise InputError(f"its stack cannot be used, because of {each.file}: {error}") from error


def import_stack(
    slices: Sequence[Slice], files: Mapping[str, Reader], mirror: bool, spool: IO[bytes]
) -> tuple[Encoded, str, list[str]]:
    """The stack, its fingerprint before any mirroring, and notes."""

    @lru_cache(1)
    def opened(file: str) -> Dataset | Image.Image:
        return (read_dataset if is_dicom(content := files[file]()) else open_raster)(content)

    def fetch(each: Slice) -> Callable[[], tuple[Picture, list[str]]]:
        """Files are read on this thread, and what is returned can run on another."""
        with _naming(each):
            if isinstance(source := opened(each.file), Dataset):
                return partial(show_frame, source, each.frame, partial(greys.apply, each.frame))
            page = read_page(source, each.frame)
        return lambda: (page, [])

    def finish(each: Slice, show: Callable[[], tuple[Picture, list[str]]]) -> Picture:
        with _naming(each):
            picture, said = show()
            if (picture.levels.shape[:2], picture.white) != (shown.levels.shape[:2], shown.white):
                raise InputError("it differs in size or depth from the other slices")
        checksums[each] = zlib.crc32(picture.levels.data)
        notes.update(said)
        return edit.apply(picture)

    middle, greys, stated = slices[len(slices) // 2], Greys(0, 1, 255), None
    with _naming(middle):
        if isinstance(source := opened(middle.file), Dataset) and _is_grey(source):
            greys = Greys.choose(slices, source, middle.frame)
            stated = greys.window(source, middle.frame)
    show = fetch(middle)
    with _naming(middle):
        shown = show()[0]
    if refusal := refuse_stack(len(slices), shown.height, shown.width):
        raise InputError(refusal)
    sagittal = middle.plane == "sagittal"
    edit = Edit.other_side(sagittal) if mirror else Edit()
    window = _opening_window(shown, stated)
    display = Display(0, 0, len(slices), shown.white, window, greys.hounsfield, sagittal)
    checksums, notes = dict.fromkeys(slices, 0), set[str]()
    jobs = (partial(finish, each, fetch(each)) for each in slices[:: -1 if edit.reverse else 1])
    encoded = encode_stack(jobs, display, spool)
    content = f"{shown.fingerprint} {list(checksums.values())}"
    return encoded, hashlib.sha256(content.encode()).hexdigest(), sorted(notes)


def _is_grey(dataset: Dataset) -> bool:
    return dataset.PhotometricInterpretation.startswith("MONOCHROME")
