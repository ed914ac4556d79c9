"""Picture files made from scratch, with a fictional patient in their metadata."""

import io

import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

from panelscale.images.importing import Skipped, import_pictures
from panelscale.images.series import sort_files
from panelscale.images.sources import open_files

PATIENT = "Testpatient^Fictional"
RAMP = np.arange(4096, dtype=np.uint16).reshape(64, 64)


def item(**elements):
    dataset = Dataset()
    dataset.update(elements)
    return dataset


def dicom(pixels=RAMP, bits=12, kind="MONOCHROME2", syntax=None, frame=None, bare=False, **tags):
    """The bytes of a DICOM file. `frame` is the compressed stream, if `syntax` needs one."""
    dataset = item(SOPClassUID=uid.ComputedRadiographyImageStorage, PatientName=PATIENT)
    dataset.set_pixel_data(pixels, kind, bits)
    dataset.file_meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian
    if frame is not None:
        dataset.PixelData = encapsulate([bytes(frame)])
        dataset["PixelData"].VR = "OB"
    dataset.update(tags)
    file = io.BytesIO()
    if bare:
        dataset.file_meta = FileMetaDataset()
        dataset.save_as(file, implicit_vr=True, little_endian=True)
    else:
        dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def lut(entries, first=0, bits=16, dtype="<u2"):
    table = Dataset()
    table.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(entries) % 2**16, first, bits])
    table.add_new("LUTData", "OW", np.asarray(entries, dtype).tobytes())
    return [table]


def raster(pixels, kind="PNG", **options):
    file = io.BytesIO()
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(file, kind, **options)
    return file.getvalue()


def noise(seed, shape=(24, 32), dtype=np.uint8):
    return np.random.default_rng(seed).integers(np.iinfo(dtype).max + 1, size=shape, dtype=dtype)


AXIAL, SAGITTAL = [1, 0, 0, 0, 1, 0], [0, 1, 0, 0, 0, -1]


def scan_slice(units, place, series=1, plane=AXIAL, **tags):
    """A CT slice of these Hounsfield units, the `place`th in anatomical order."""
    depth = 2.5 * place
    known = {
        "SOPClassUID": uid.CTImageStorage,
        "Modality": "CT",
        "StudyInstanceUID": f"1.2.3.{series}",
        "SeriesInstanceUID": f"1.2.4.{series}",
        "ImageOrientationPatient": plane,
        "ImagePositionPatient": [depth, 0, 0] if plane == SAGITTAL else [0, 0, -depth],
        "PixelSpacing": [0.5, 0.5],
        "RescaleIntercept": -1024,
        "RescaleSlope": 1,
    }
    return dicom((np.asarray(units) + 1024).astype(np.uint16), **known | tags)


def write_series(folder, places, series=1, size=16, **tags):
    """Each slice is flat at 10 units for each place, but for one pixel. Names are in no order."""
    folder.mkdir(parents=True, exist_ok=True)
    for place in places:
        units = np.full((size, size), 10 * place)
        units[0, 0] = 1000 + series
        content = scan_slice(units, place, series, **tags)
        (folder / f"IM{series}-{place * 7919 % 10007}").write_bytes(content)
    return folder


def import_all(source, leave_out=(), **options):
    with open_files(source, leave_out) as files:
        sorting = sort_files(files)
        yield from import_pictures(sorting, **options)
        yield from (Skipped(*each) for each in sorting.skipped)
