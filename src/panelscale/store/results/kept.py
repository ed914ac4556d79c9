"""Results computed in the background, kept in the study's folder until they are void.

A report holds pixels, so editing a picture deletes the whole folder, and backups leave it out.
"""

import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.utils import timezone

from panelscale.errors import InputError
from panelscale.store import layout
from panelscale.store.files import erase, make_private_folder, write_private
from panelscale.store.results.stamps import Stamp, read_stamp
from panelscale.store.study import Study


@dataclass(frozen=True)
class Result:
    """A zip of files as of `at`, `done` later; or the `failure` that says why there are none."""

    archive: bytes
    at: datetime
    done: datetime
    stamp: Stamp
    current: bool
    failure: str

    def read(self, name: str) -> bytes:
        return ZipFile(io.BytesIO(self.archive)).read(name)


def _path(study: Study, name: str) -> Path:
    return study.folder / layout.REPORTS / f"{name}.zip"


def read_result(study: Study, name: str) -> Result | None:
    """None if there is none, or if the organiser has since decided anything that bears on it."""
    try:
        archive = _path(study, name).read_bytes()
        at, done, stamp, failure = json.loads(ZipFile(io.BytesIO(archive)).comment)
    except (FileNotFoundError, BadZipFile):  # one that was held open has been emptied
        return None
    then, now = Stamp(*stamp), read_stamp(study)
    if then.decisions != now.decisions:
        return None
    at, done = map(datetime.fromisoformat, (at, done))
    return Result(archive, at, done, then, then == now, failure)


def remove_void_results(study: Study) -> None:
    """Hold the "pictures" lock."""
    for path in (study.folder / layout.REPORTS).glob("*"):
        if read_result(study, path.stem) is None:
            erase(path)


def compute_result(study: Study, name: str, compute: Callable[[], Mapping[str, bytes]]) -> None:
    """Keep the files that `compute` gives, starting again if a decision voids them meanwhile."""
    while True:
        at, stamp = timezone.now(), read_stamp(study)
        try:
            files, failure = compute(), ""
        except InputError as error:
            files, failure = {}, str(error)
        except FileNotFoundError:  # an edit has replaced a picture
            if read_stamp(study).decisions == stamp.decisions:
                raise
            continue
        if _keep(study, name, files, at, stamp, failure):
            return


def record_failure(study: Study, name: str, failure: str) -> None:
    _keep(study, name, {}, timezone.now(), read_stamp(study), failure)


def _keep(
    study: Study, name: str, files: Mapping[str, bytes], at: datetime, stamp: Stamp, failure: str
) -> bool:
    packed, times = io.BytesIO(), [at.isoformat(), timezone.now().isoformat()]
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        archive.comment = json.dumps([*times, stamp, failure[:2000]]).encode()
        for file, content in files.items():
            archive.writestr(file, content)
    # No picture can be masked between the check and the writing.
    with study.lock("pictures"):
        if read_stamp(study).decisions != stamp.decisions:
            return False
        make_private_folder(_path(study, name).parent)
        write_private(_path(study, name), packed.getvalue())
    return True
