"""Files that only their owner can read, and that are never seen half written.

Windows neither deletes nor replaces a file that is open, be it for a moment in another thread or
for an hour in Excel.
"""

import glob
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from panelscale.errors import InputError

_PAUSES = (0.01, 0.04, 0.15, 0.3)


class HeldOpen(InputError):
    pass


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)


def _patiently(action: Callable[[], object]) -> None:
    for pause in _PAUSES:
        with suppress(PermissionError):
            action()
            return
        time.sleep(pause)
    action()


def erase(path: Path) -> None:
    """A file that is held open is emptied, if even that is allowed. Erase it again later."""
    try:
        _patiently(lambda: path.unlink(missing_ok=True))
    except PermissionError:
        with suppress(OSError):
            os.truncate(path, 0)


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for parent, _, names in os.walk(folder):
        for name in names:
            erase(Path(parent, name))
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def writing_private(path: Path) -> Iterator[IO[bytes]]:
    """The file takes the place of `path` once all of it is on the disk."""
    descriptor, draft = tempfile.mkstemp(".part", f"{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            _patiently(lambda: Path(draft).replace(path))
        except PermissionError:
            raise HeldOpen(
                f"{path} cannot be replaced while it is open in another program, such as Excel."
            ) from None
    finally:
        erase(Path(draft))


def write_private(path: Path, content: bytes) -> None:
    with writing_private(path) as file:
        file.write(content)


def remove_drafts(path: Path) -> None:
    """Those that were left when a process was killed while it wrote `path`."""
    for draft in path.parent.glob(f"{glob.escape(path.name)}.????????.part"):
        erase(draft)
