"""From stored values to brightness, by the greyscale pipeline of DICOM PS3.3 section C.11.

pydicom's own functions fail on empty elements, wrap around in a 16-bit index, and scale a
window's output by the rescale slope, so the three formulas are written out here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.multival import MultiValue
from pydicom.tag import Tag

from panelscale.images.brightness import brightest
from panelscale.images.picture import Picture, from_levels

Curve = Callable[[np.ndarray], np.ndarray]
# For each frame, and for all.
_FUNCTIONAL_GROUPS = (Tag(0x52009230), Tag(0x52009229))


def element(dataset: Dataset, group: str, keyword: str, frame: int = 0) -> Any:
    """A frame's value of an element, or None if it is absent or empty.

    Enhanced multi-frame files keep it in a functional group, for each frame or for all.
    """
    own, shared = (dataset.get(tag) for tag in _FUNCTIONAL_GROUPS)
    groups = [*(own.value[frame : frame + 1] if own else ()), *(shared.value if shared else ())]
    places = [item for each in groups for item in each.get(group) or []]
    for place in [*places, dataset]:
        if keyword in place and not place[keyword].is_empty:
            return place[keyword].value
    return None


def grey_picture(stored: np.ndarray, dataset: Dataset) -> tuple[Picture, list[str]]:
    """Apply the modality LUT, the VOI LUT or window, and the inversion; also return notes."""
    if stored.dtype.kind == "f" or stored.itemsize > 2:
        values, index = np.unique(np.nan_to_num(stored, posinf=0, neginf=0), return_inverse=True)
    else:  # work on each possible value once, and look the pixels up afterwards
        lowest = stored.min()
        values = np.arange(int(lowest), int(stored.max()) + 1)
        index = (stored - lowest).view(f"u{stored.itemsize}")
    measured = modality(dataset)(values.astype(float))
    window = _voi_lut(dataset) or _window(dataset)
    brightness, notes = window(measured) if window else None, []
    if brightness is not None and len(values) > 1 and np.ptp(brightness) < 1 / 255:
        brightness, notes = None, ["its window hides everything, so its whole range is shown"]
    if brightness is None:
        counts = np.bincount(index.ravel(), minlength=len(values)) * ~_is_padding(values, dataset)
        brightness = (
            _ramp(measured, *_whole_range(measured, counts)) if counts.any() else 0 * measured
        )
    if is_inverted(dataset):
        brightness = 1 - brightness
    white = _white_for(brightness)
    table = np.rint(brightness * white).astype(np.min_scalar_type(white))
    return from_levels(table[index], white), notes


def is_inverted(dataset: Dataset) -> bool:
    """Files that follow the standard state the inversion in both elements, and mean it once."""
    inverse = dataset.get("PresentationLUTShape") == "INVERSE"
    return inverse or dataset.PhotometricInterpretation == "MONOCHROME1"


def _whole_range(measured: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest value, less a label that would take up most of the range."""
    low, high = measured[counts > 0].min(), measured[counts > 0].max()
    from_low, from_high = brightest(measured - low, counts), brightest(high - measured, counts)
    half = (high - low) / 2
    return (
        high - from_high if from_high < half else low,
        low + from_low if from_low < half else high,
    )


def _is_padding(values: np.ndarray, dataset: Dataset) -> np.ndarray:
    """Padding fills the corners around the picture proper and must not stretch its range."""
    start, limit = dataset.get("PixelPaddingValue"), dataset.get("PixelPaddingRangeLimit")
    ends = [end for end in (start, limit) if isinstance(end, int)]
    if dataset.get("PixelRepresentation") == 1:  # some files write them unsigned all the same
        ends = [(end + 2**15) % 2**16 - 2**15 for end in ends]
    return (min(ends) <= values) & (values <= max(ends)) if ends else np.zeros(len(values), bool)


def _white_for(brightness: np.ndarray) -> int:
    """The fewest bits, from 8 to 16, that lose no depth and keep stored values apart."""
    steps = np.abs(np.diff(brightness))
    steps = steps[steps > 0][1:-1]  # where a window cuts in and out there is only part of a step
    needed = np.log2(max(1 / steps.min(initial=1) + 1, len(brightness)))
    return 2 ** int(np.clip(np.ceil(needed - 1e-6), 8, 16)) - 1


def _ramp(values: np.ndarray, black: float, white: float) -> np.ndarray:
    if white == black:
        return (values > black).astype(float)
    return np.clip((values - black) / (white - black), 0, 1)


def _first_number(value: Any) -> float | None:
    first = value[0] if isinstance(value, MultiValue) else value
    return None if first in (None, "") else float(first)


@dataclass(frozen=True)
class Rescale:
    slope: float
    intercept: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values * self.slope + self.intercept


def modality(dataset: Dataset, frame: int = 0) -> Curve:
    group = "PixelValueTransformationSequence"
    sequence = element(dataset, group, "ModalityLUTSequence")
    if lookup := _lookup(sequence, dataset, signed=dataset.get("PixelRepresentation") == 1):
        return lookup[0]
    slope = _first_number(element(dataset, group, "RescaleSlope", frame)) or 1
    intercept = _first_number(element(dataset, group, "RescaleIntercept", frame)) or 0
    return Rescale(slope, intercept)


def possible_values(dataset: Dataset, frame: int = 0) -> tuple[float, float]:
    """The lowest and the highest that the stored bits can stand for."""
    bits, signed = dataset.get("BitsStored") or 16, dataset.get("PixelRepresentation") == 1
    ends = modality(dataset, frame)(np.array([0.0, 2**bits - 1]) - signed * 2 ** (bits - 1))
    return float(ends.min()), float(ends.max())


def _voi_lut(dataset: Dataset) -> Curve | None:
    sequence = element(dataset, "FrameVOILUTSequence", "VOILUTSequence")
    if not sequence:
        return None
    lookup = _lookup(sequence, dataset, signed=possible_values(dataset)[0] < 0)
    return (lambda values: lookup[0](values) / lookup[1]) if lookup else None


def _lookup(sequence: Any, dataset: Dataset, signed: bool) -> tuple[Curve, int] | None:
    """The first table of a LUT sequence, and its largest possible entry (C.11.1.1, C.11.2.1.1)."""
    if not sequence or not sequence[0].get("LUTDescriptor") or not sequence[0].get("LUTData"):
        return None
    # An implicit VR file does not say whether these are signed; only the second can be.
    count, first, bits = (number % 2**16 for number in sequence[0].LUTDescriptor)
    count = count or 2**16
    if first >= 2**15 and (signed or sequence[0].LUTDescriptor[1] < 0):
        first -= 2**16
    entries = sequence[0].LUTData
    if isinstance(entries, bytes):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        entries = np.frombuffer(entries, f"{order}u2")
    entries = np.asarray(entries).astype("<u2")
    if bits == 8 and len(entries) < count:  # two entries to a word
        entries = entries.view(np.uint8)
    table = entries[:count].astype(float)
    # Some systems state 16 bits for entries of 12, so viewers take the depth from the table.
    largest = 2 ** max(8, int(table.max()).bit_length()) - 1
    return lambda values: np.interp(values, first + np.arange(count), table), largest


def stated_window(dataset: Dataset, frame: int = 0) -> tuple[float, float] | None:
    """The centre and width of the first, unless it is missing, unreadable or impossible."""
    try:
        centre, width = (
            _first_number(element(dataset, "FrameVOILUTSequence", keyword, frame))
            for keyword in ("WindowCenter", "WindowWidth")
        )
    except ValueError:
        return None
    if centre is None or width is None or not (width > 0 and np.isfinite(centre + width)):
        return None
    return centre, width


def _window(dataset: Dataset) -> Curve | None:
    """C.11.2.1.2 and 3."""
    if not (stated := stated_window(dataset)):
        return None
    centre, width = stated
    function = element(dataset, "FrameVOILUTSequence", "VOILUTFunction")
    if function == "SIGMOID":
        return lambda values: (1 + np.tanh(2 * (values - centre) / width)) / 2
    black = centre - width / 2
    white = black + width - (0 if function == "LINEAR_EXACT" else 1)
    return (lambda values: _ramp(values, black, white)) if white >= black else None
