"""Locks between the processes on one study. The system frees those of a process that dies."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock, Timeout

from panelscale.store import layout


def lock(folder: Path, job: str) -> FileLock:
    (folder / layout.LOCKS).mkdir(mode=0o700, exist_ok=True)
    return FileLock(folder / layout.LOCKS / job, mode=0o600, is_singleton=True)


@contextmanager
def using(folder: Path) -> Iterator[None]:
    """Tell others that the study is open here. Enter it while holding the "opening" lock."""
    mark = lock(folder, f"user+{quote(socket.gethostname(), safe='')}+{secrets.token_hex(8)}")
    try:
        with mark:
            yield
    finally:
        _remove(Path(mark.lock_file))


def computers_using(folder: Path) -> set[str]:
    """Where the study is open now. Hold the "opening" lock, so that nobody joins them."""
    computers = set()
    for path in (folder / layout.LOCKS).glob("user+*"):
        try:
            with FileLock(path, mode=0o600, blocking=False):
                pass
        except Timeout:
            computers.add(unquote(path.name.split("+")[1]))
        else:
            _remove(path)
    return computers


def _remove(mark: Path) -> None:
    # Windows refuses while another process is looking at it, and that one then removes it.
    with suppress(FileNotFoundError, PermissionError):
        mark.unlink()
