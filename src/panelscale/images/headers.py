"""What a file says of itself before its pixels: which other files it belongs with, and where."""

import hashlib
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from pydicom import Dataset

from panelscale.images.dicom import is_dicom, is_unprocessed, pixel_shape, read_tags
from panelscale.images.greys import element, possible_values
from panelscale.images.raster import count_slices, is_raster, is_tiff, open_raster
from panelscale.images.sources import Reader

_START_BYTES = 2**15
_OF_AN_EXPOSURE = (
    *("StudyInstanceUID", "AcquisitionDate", "AcquisitionTime", "AcquisitionDateTime"),
    *("BodyPartExamined", "ViewPosition", "Laterality", "ImageLaterality"),
)
_RADIOGRAPHS = ("CR", "DX", "MG", "RF", "XA")
_OF_A_PHASE = ("AcquisitionNumber", "EchoNumbers", "TemporalPositionIdentifier")
# A proposed name is one of our own words, as a tag's text could name the patient or the side.
_SCANS = {"CT": "CT", "MR": "MRI", "PT": "PET"}
_PROJECTIONS = {"AP": "AP", "PA": "PA", "CC": "CC", "MLO": "MLO"}
_PROJECTIONS |= dict.fromkeys(["LL", "RL", "LAT", "LATERAL", "ML", "LM"], "lateral")
_PROJECTIONS |= dict.fromkeys(["LLO", "RLO", "OBL", "OBLIQUE"], "oblique")
# By the patient's axis that crosses them.
PLANES = ("sagittal", "coronal", "axial")


class Slice(NamedTuple):
    file: str
    frame: int = 0
    # Its rows and columns, and what else must be alike throughout a stack.
    size: tuple = (0, 0)
    number: int | None = None
    # In the patient's coordinates (PS3.3, C.7.6.2.1.1): at right angles to it, and a point in it.
    normal: tuple[float, ...] = ()
    position: tuple[float, ...] = ()
    phase: tuple[str, ...] = ()
    values: tuple[float, float] = (0, 0)

    @property
    def plane(self) -> str:
        return PLANES[max(range(3), key=lambda axis: abs(self.normal[axis]))] if self.normal else ""


class Header(NamedTuple):
    """`study` and `series` are digests. A raw picture shares one of its `signs` with its twin."""

    slices: tuple[Slice, ...] = ()
    study: str = ""
    series: str = ""
    view: str = ""
    is_raw: bool = False
    signs: frozenset[str] = frozenset()
    is_raster: bool = False


def read_header(name: str, read: Reader) -> Header:
    """A file that cannot be read has an empty one. Decoding it says what is wrong."""
    with suppress(Exception):  # the readers raise anything for an odd tag, and these are optional
        if is_dicom(start := read(_START_BYTES)):
            try:
                tags = read_tags(start)
            except Exception:
                tags = read_tags(read())
            return _describe(name, tags)
        if is_tiff(start) and (pages := count_slices(tiff := open_raster(read()))) > 1:
            return Header(tuple(Slice(name, page, tiff.size[::-1]) for page in range(pages)))
        return Header(is_raster=is_raster(start))
    return Header()


def _digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode(errors="replace")).hexdigest()[:24]


def _describe(name: str, tags: Dataset) -> Header:
    study, scan = tags.get("StudyInstanceUID"), _SCANS.get(tags.get("Modality", ""), "")
    side = tags.get("ImageLaterality") or tags.get("Laterality")
    header = Header(study=_digest(study, tags.get("PatientID"), side or "") if study else "")
    frames = _whole_number(tags, "NumberOfFrames") or 1
    is_placed = "ImagePositionPatient" in tags and tags.get("Modality") not in _RADIOGRAPHS
    if frames > 1 or scan or is_placed:
        # More than any stack may have need not be looked at one by one.
        listed = len(tags.get("PerFrameFunctionalGroupsSequence") or [None])
        slices = [_slice(name, frame, tags) for frame in range(min(frames, listed))]
        slices += [slices[0]._replace(frame=at) for at in range(len(slices), min(frames, 10**5))]
        folder = PurePosixPath(name).parent, tags.get("SeriesNumber")
        series = _digest(study, tags.get("PatientID"), tags.get("SeriesInstanceUID") or folder)
        view = f"{scan} {slices[0].plane}".strip()
        return header._replace(slices=tuple(slices), series=series * (frames == 1), view=view)
    is_raw, signs = is_unprocessed(tags), [tags.get("IrradiationEventUID")]
    if is_raw:
        signs.append(tags.get("SOPInstanceUID"))
    else:
        signs += [
            it.get("ReferencedSOPInstanceUID") for it in tags.get("SourceImageSequence") or []
        ]
    if study:
        signs.append([str(tags.get(keyword) or "") for keyword in _OF_AN_EXPOSURE])
    view = _PROJECTIONS.get(str(tags.get("ViewPosition")).upper(), "")
    return header._replace(view=view, is_raw=is_raw, signs=frozenset(map(str, filter(None, signs))))


def _whole_number(tags: Dataset, keyword: str) -> int | None:
    with suppress(TypeError, ValueError):
        return int(tags.get(keyword))
    return None


def _slice(name: str, frame: int, tags: Dataset) -> Slice:
    shape = (round(each, 3) for each in pixel_shape(tags, frame))
    size = tags.Rows, tags.Columns, tags.get("SamplesPerPixel"), *shape
    phase = tuple(str(tags.get(keyword)) for keyword in _OF_A_PHASE)
    number = _whole_number(tags, "InstanceNumber")
    found = Slice(name, frame, size, number, phase=phase, values=possible_values(tags, frame))
    with suppress(TypeError, ValueError):
        axes = element(tags, "PlaneOrientationSequence", "ImageOrientationPatient", frame)
        x, y, z = map(float, element(tags, "PlanePositionSequence", "ImagePositionPatient", frame))
        a, b, c, d, e, f = map(float, axes)
        normal = b * f - c * e, c * d - a * f, a * e - b * d
        if any(normal) and np.isfinite(sum(normal) + x + y + z):
            return found._replace(normal=normal, position=(x, y, z))
    return found
