"""Changing a folder in one step, so that a kill leaves it as it was or as it is meant to be."""

import ctypes
import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from shutil import copystat, copytree, rmtree
from tempfile import gettempdir
from typing import TypeVar

from filelock import FileLock

Outcome = TypeVar("Outcome")
_AT_FDCWD, _EXCHANGE, _ACCESS_LIST = -100, 2, 4


def change_at_once(folder: Path, change: Callable[[Path], Outcome]) -> Outcome:
    """`change` moves files about in a twin of the folder, which then takes the folder's place.

    Where that cannot be, it is given the folder itself.
    """
    folder = folder.resolve()
    # A second run would clear away the first one's twin, which may hold the user's own files.
    user = "" if sys.platform == "win32" else os.getuid()  # others may share the temporary folder
    name = hashlib.sha256(os.fsencode(f"{user}{folder}")).hexdigest()[:24]
    with FileLock(Path(gettempdir(), f"panelscale-{name}.lock")):
        return _change(folder, change)


def _change(folder: Path, change: Callable[[Path], Outcome]) -> Outcome:
    if not _is_only_for_results(folder):
        return change(folder)
    twin = folder.with_name(f".{folder.name}.unfinished")
    rmtree(twin, ignore_errors=True)
    try:
        try:
            _make_alike(twin, folder)
            copytree(folder, twin, symlinks=True, copy_function=os.link, dirs_exist_ok=True)
        except OSError:  # no room for a twin, or a disk without hard links
            return change(folder)
        outcome = change(twin)
        try:
            _exchange(twin, folder)
        except OSError:  # a mount point, or on Windows a file that is open
            return change(folder)
        return outcome
    finally:
        rmtree(twin, ignore_errors=True)


def recover(folder: Path) -> None:
    """Put back the folder that was set aside, if a kill came before its twin took its place."""
    if not folder.exists():
        with suppress(OSError):
            _aside(folder.resolve()).rename(folder)


def _is_only_for_results(folder: Path) -> bool:
    """Not one in which a terminal, or a program with folders of its own, would be stranded."""
    inside = {path.name for path in folder.iterdir() if path.is_dir()} - {"figures"}
    in_use = Path.cwd().resolve().is_relative_to(folder)
    return not in_use and all(name.startswith(".unfinished-") for name in inside)


def _make_alike(twin: Path, folder: Path) -> None:
    """With the folder's own rules on who may read it, as it may hold patients' pictures."""
    status = folder.stat()
    twin.mkdir(status.st_mode & 0o777)
    if sys.platform == "win32":
        windows, size = ctypes.windll.advapi32, ctypes.c_ulong(2**16)
        rules = ctypes.create_string_buffer(size.value)
        read = windows.GetFileSecurityW(str(folder), _ACCESS_LIST, rules, size, ctypes.byref(size))
        if not (read and windows.SetFileSecurityW(str(twin), _ACCESS_LIST, rules)):
            raise ctypes.WinError()
    else:
        os.chown(twin, status.st_uid, status.st_gid)
        copystat(folder, twin)


def _aside(folder: Path) -> Path:
    return folder.parent / f".{folder.name}.replaced"


def _exchange(twin: Path, folder: Path) -> None:
    if _exchange_atomically(os.fsencode(twin), os.fsencode(folder)):
        return
    rmtree(aside := _aside(folder), ignore_errors=True)
    folder.rename(aside)
    try:
        twin.rename(folder)
    finally:
        recover(folder)
    rmtree(aside, ignore_errors=True)


def _exchange_atomically(one: bytes, other: bytes) -> bool:
    """Linux and macOS can, on most disks, but Python has no word for it."""
    with suppress(AttributeError):
        if sys.platform == "linux":
            return ctypes.CDLL(None).renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE) == 0
        if sys.platform == "darwin":
            return ctypes.CDLL(None).renamex_np(one, other, _EXCHANGE) == 0
    return False
