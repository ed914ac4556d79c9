"""Putting results into a folder without harm to what is there.

summary.json lists the SHA-256 of every other file written. Only a file that still matches that
list is ever replaced or removed.
"""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from secrets import token_hex
from shutil import rmtree
from typing import Any

from panelscale import __version__
from panelscale.analysis.swapping import change_at_once, recover
from panelscale.errors import InputError, list_some
from panelscale.progress import say

_SUMMARY, _REPORT, _PROGRAM = "summary.json", "report.html", "panelscale"
_REMEDY = "Choose another folder with --out."


def check_destination(folder: Path, command: str, names: Collection[str]) -> None:
    """Raise InputError unless `command` may write files with these names there."""
    recover(folder)
    if (other := _read_summary(folder).get("command", command)) != command:
        raise InputError(f"{folder} holds the results of `panelscale {other}`. {_REMEDY}")
    earlier = _earlier(folder)
    if taken := [n for n in (*names, _SUMMARY) if n not in earlier and (folder / n).exists()]:
        raise InputError(
            f"The folder {folder} already holds {list_some(taken)}, which panelscale did not "
            f"write and will not replace. {_REMEDY}"
        )
    for place in (folder, folder / "figures"):
        nearest = next((p for p in (place, *place.absolute().parents) if p.exists()), place)
        try:
            with _scratch(nearest):
                pass
        except OSError as error:
            message = f"Results cannot be written to {place} ({error.strerror}). {_REMEDY}"
            raise InputError(message) from error
    for name in earlier:
        try:
            (folder / name).open("r+b").close()
        except PermissionError as error:
            raise InputError(
                f"{folder / name} cannot be replaced: it is read-only, or open in another program "
                "such as Excel. Close it, or choose another folder with --out."
            ) from error


def save_results(
    folder: Path,
    command: str,
    files: Mapping[str, bytes],
    summary: Mapping[str, object],
    private: bool = False,
) -> None:
    """Write `files` and summary.json in place of what `command` wrote there before.

    A new folder is for its owner alone if `private`, as for a study or patients' pictures.
    """
    check_destination(folder, command, files)
    folder.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    files = with_summary(command, files, summary)
    edited = change_at_once(folder, lambda place: _replace(place, files))
    for name, kept in edited.items():
        say(f"{name} had been edited, so it was kept as {kept}.")


def with_summary(
    command: str, files: Mapping[str, bytes], summary: Mapping[str, object]
) -> dict[str, bytes]:
    maker = {"program": _PROGRAM, "version": __version__, "command": command}
    listing = {"files": {name: _fingerprint(content) for name, content in files.items()}}
    text = json.dumps(maker | dict(summary) | listing, indent=2)
    return {**files, _SUMMARY: f"{text}\n".encode()}


def _replace(folder: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Afterwards the folder holds all the new files, or else all the earlier ones.

    A kill leaves some of one run's files, with their summary.json and no report, which the next
    run clears up. Returns the names under which edited files are kept.
    """
    for left_by_a_kill in folder.glob(".unfinished-*"):
        rmtree(left_by_a_kill, ignore_errors=True)
    earlier = _earlier(folder)
    edited = {name: _free_name(folder / name) for name in files if earlier.get(name) is False}
    going = [name for name in sorted(earlier, key=_turn, reverse=True) if earlier[name]]
    with _scratch(folder) as scratch:
        moves = [(folder / name, path) for name, path in edited.items()]
        moves += [(folder / name, scratch / f"old-{number}") for number, name in enumerate(going)]
        for number, name in enumerate(sorted(files, key=_turn)):
            (scratch / f"new-{number}").write_bytes(files[name])
            moves.append((scratch / f"new-{number}", folder / name))
        _move_all(moves)
    return {name: path.name for name, path in edited.items()}


def _turn(name: str) -> int:
    return (name == _REPORT) - (name == _SUMMARY)


def _fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """Not from `tempfile`: on Windows, files moved out of its folders stay private."""
    scratch = folder / f".unfinished-{token_hex(6)}"
    scratch.mkdir()
    try:
        yield scratch
    finally:
        rmtree(scratch)


def _read_summary(folder: Path) -> dict[str, Any]:
    """Empty unless the folder has a summary.json of ours."""
    try:
        summary = json.loads((folder / _SUMMARY).read_bytes())
    except (OSError, ValueError):
        return {}
    return summary if isinstance(summary, dict) and summary.get("program") == _PROGRAM else {}


def _earlier(folder: Path) -> dict[str, bool]:
    """The files here that an earlier run wrote, and whether each is still as it was written."""
    listed = _read_summary(folder).get("files")
    if listed is None:
        return {}
    present = {
        path.relative_to(folder).as_posix(): path
        for path in (*folder.glob("*"), *folder.glob("figures/*"))
        if path.is_file()
    }
    ours = sorted(present.keys() & listed.keys())
    intact = {name: _fingerprint(present[name].read_bytes()) == listed[name] for name in ours}
    return intact | {_SUMMARY: True}


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """All or none: a workbook that is open in Excel cannot be moved, and Ctrl-C may come."""
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(exist_ok=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise
