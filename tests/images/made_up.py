"""Picture files made from scratch, with a fictional patient in their metadata."""

import io

import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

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
