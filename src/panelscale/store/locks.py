"""Locks between the processes on one study. The system frees those of a process that dies."""

import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock, Timeout

from panelscale.store import layout

HERE = "this computer"


def lock(folder: Path, job: str) -> FileLock:
    (folder / layout.LOCKS).mkdir(mode=0o700, exist_ok=True)
    return FileLock(folder / layout.LOCKS / job, mode=0o600, is_singleton=True)


@contextmanager
def using(folder: Path) -> Iterator[None]:
    """Tell others that the study is open here. Enter it while holding the "opening" lock."""
    host = quote(socket.gethostname(), safe="")
    mark = lock(folder, f"user+{host}+{secrets.token_hex(8)}+{_boot_session()}")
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
            host = unquote(path.name.split("+")[1])
            is_here = host == socket.gethostname() or path.name.endswith(f"+{_boot_session()}")
            computers.add(HERE if is_here else host)
        else:
            _remove(path)
    return computers


@cache
def _boot_session() -> str:
    """Tells this computer from others even if a network changes its name, as happens to a Mac."""
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            command = ["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"]
            return subprocess.check_output(command, text=True).strip()
        return Path("/proc/sys/kernel/random/boot_id").read_text("ascii").strip()
    return secrets.token_hex(8)  # on Windows, a new name takes a restart


def _remove(mark: Path) -> None:
    # Windows refuses while another process is looking at it, and that one then removes it.
    with suppress(FileNotFoundError, PermissionError):
        mark.unlink()
