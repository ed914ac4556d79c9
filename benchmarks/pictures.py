"""`study import` against the bare decoding and encoding of the same files, and its memory."""

import io
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import get_frame

from benchmarks.measure import state
from panelscale.cli.app import main as panelscale
from panelscale.images.encoding import SCREEN_SIDE, THUMBNAIL_SIDE
from panelscale.images.synthetic import draw_knee
from tests.images.made_up import dicom

SIDE, FILES = 2200, 24
# A child's own peak; the one that getrusage reports may be inherited from this process.
PEAK = """import sys, pathlib; from panelscale.cli.app import main; main()
print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"""


def write_radiographs(folder, count, compressed, side=SIDE):
    """Drawn 12-bit knees of a radiograph's size, with noise like a detector's."""
    folder.mkdir()
    knee = 15 * draw_knee(0, 0, side).levels.astype(np.uint16)
    noise = np.random.default_rng(0).integers(30, size=knee.shape, dtype=np.uint16)
    for number in range(count):
        pixels = knee + np.roll(noise, number)
        options = {"WindowCenter": 2048, "WindowWidth": 4096}
        if compressed:
            frame = imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12)
            options |= {"syntax": uid.JPEGLosslessSV1, "frame": frame}
        (folder / f"IM{number:04}").write_bytes(dicom(pixels, **options))
    return folder


def bare(folder):
    """The same codecs at the same settings, with no grey-level pipeline, checks or storing."""
    for path in folder.iterdir():
        dataset = pydicom.dcmread(path)
        if dataset.file_meta.TransferSyntaxUID.is_compressed:
            pixels = imagecodecs.jpeg8_decode(get_frame(dataset.PixelData, 0, number_of_frames=1))
        else:
            pixels = dataset.pixel_array
        image = Image.fromarray((pixels >> 4).astype(np.uint8))
        for side, quality in ((SCREEN_SIDE, 95), (THUMBNAIL_SIDE, 85)):
            image.thumbnail((side, side))
            image.save(io.BytesIO(), "JPEG", quality=quality)
        differences = np.diff(pixels, axis=0).view(np.uint8)
        imagecodecs.gzip_encode(differences.reshape(-1, 2).T.tobytes(), level=1)


def study_command(*arguments):
    with redirect_stdout(io.StringIO()):
        assert panelscale(["study", *map(str, arguments)]) == 0


def seconds(work, *arguments):
    """On the clock, and of the processor."""
    start = time.perf_counter(), time.process_time()
    work(*arguments)
    return np.subtract((time.perf_counter(), time.process_time()), start)


def new_study(parent):
    shutil.rmtree(parent / "study", ignore_errors=True)
    study_command("init", parent / "study")
    return parent / "study"


def peak_megabytes(parent, folder):
    command = [sys.executable, "-c", PEAK, "study", "import", new_study(parent), folder]
    return int(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1]) / 1e3


def main():
    with tempfile.TemporaryDirectory() as name:
        parent = Path(name)
        for kind, count, side in (
            ("small crops", 20 * FILES, 400),
            ("uncompressed", FILES, SIDE),
            ("lossless JPEG", FILES, SIDE),
        ):
            folder = write_radiographs(parent / kind, count, kind == "lossless JPEG", side)
            runs = [
                (seconds(bare, folder), seconds(study_command, "import", new_study(parent), folder))
                for _ in range(3)
            ]
            plain, ours = np.min(runs, axis=0)
            state(f"{kind}: importing a {side} × {side} picture, s", ours[0] / count)
            state(f"{kind}: time against bare work on one core", ours[0] / plain[0], at_most=1.5)
            state(f"{kind}: processor time against bare work", ours[1] / plain[1], at_most=1.5)
        if sys.platform == "linux":
            peaks = {
                count: peak_megabytes(
                    parent, write_radiographs(parent / f"{count}", count, True, 1200)
                )
                for count in (50, 500)
            }
            for count, peak in peaks.items():
                state(f"peak memory for {count} pictures of 1200 × 1200, MB", peak)


if __name__ == "__main__":
    main()
