"""Which DICOM files come from one exposure. A system may export its raw picture beside the one
that it made from that for viewing."""

from contextlib import suppress
from typing import NamedTuple

from panelscale.images.dicom import is_dicom, is_unprocessed, read_dataset

_OF_AN_EXPOSURE = (
    *("StudyInstanceUID", "AcquisitionDate", "AcquisitionTime", "AcquisitionDateTime"),
    *("BodyPartExamined", "ViewPosition", "Laterality", "ImageLaterality"),
)


class Exposure(NamedTuple):
    """A raw picture and its twin have one of their `signs` in common."""

    is_raw: bool = False
    signs: frozenset[str] = frozenset()


def read_exposure(content: bytes) -> Exposure:
    with suppress(Exception):  # pydicom raises anything for an odd tag, and these are optional
        if is_dicom(content):
            dataset = read_dataset(content)
            is_raw, signs = is_unprocessed(dataset), [dataset.get("IrradiationEventUID")]
            if is_raw:
                signs.append(dataset.get("SOPInstanceUID"))
            else:
                sources = dataset.get("SourceImageSequence") or []
                signs += [each.get("ReferencedSOPInstanceUID") for each in sources]
            if dataset.get("StudyInstanceUID"):
                signs.append([str(dataset.get(keyword) or "") for keyword in _OF_AN_EXPOSURE])
            return Exposure(is_raw, frozenset(map(str, filter(None, signs))))
    return Exposure()
