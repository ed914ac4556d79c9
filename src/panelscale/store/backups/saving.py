"""Backups: a zip laid out like a study's folder, with the records always as SQLite.

Automatic backups hold no pixels, so they cannot keep what is masked later.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from django.db import DatabaseError
from filelock import Timeout

from panelscale.errors import InputError
from panelscale.store import layout, locks
from panelscale.store.database.connection import Database, sqlite
from panelscale.store.database.copying import copy_records
from panelscale.store.files import (
    erase,
    make_private_folder,
    remove_drafts,
    write_private,
    writing_private,
)
from panelscale.store.models import Answer, AuditEntry, View

if TYPE_CHECKING:
    from panelscale.store.study import Study

LATEST_KEPT, DAYS_KEPT = 8, 30
_ROUTINE = "automatic"
# Holds the path of the full backup that is being written.
_UNDER_WAY = f"{layout.LOCKS}/backup-under-way"


def backup_name(study: "Study") -> str:
    return f"{study.folder.name}-{datetime.now(UTC):%Y-%m-%d-%H%M%S}.zip"


def save_backup(study: "Study", out: Path) -> Path:
    """Write a backup to the new file `out` or, if that names no file, into the folder `out`."""
    path = out / backup_name(study) if out.is_dir() or not out.suffix else out
    if path.exists():
        raise InputError(f"{path} exists already. Choose another name.")
    if path.resolve().is_relative_to(study.folder):
        raise InputError(f"A backup in {study.folder} would be lost with it. Choose another place.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with study.lock("full-backup"):
        remove_killed_backup(study.folder)
        write_private(study.folder / _UNDER_WAY, os.fsencode(path.resolve()))
        with writing_private(path) as file:
            write_backup(study, file)
        (study.folder / _UNDER_WAY).unlink()
    return path


def remove_killed_backup(folder: Path) -> None:
    """Its part file lies outside the study, where no later mask would reach it."""
    with suppress(Timeout, OSError), locks.lock(folder, "full-backup").acquire(blocking=False):
        remove_drafts(Path(os.fsdecode((folder / _UNDER_WAY).read_bytes())))
        (folder / _UNDER_WAY).unlink()


def write_backup(study: "Study", file: IO[bytes]) -> None:
    """The whole study as it stands now. Raters carry on meanwhile; edits to pictures wait."""
    with study.lock("pictures"), study.connected(), _zip(file) as archive:
        _add_records(archive, study.folder, study.database)
        for path in _picture_files(study):
            archive.write(path, path.relative_to(study.folder), ZIP_STORED)


def _picture_files(study: "Study") -> list[Path]:
    # Only those in use: what an interrupted edit left behind may be unmasked.
    stems = set(View.objects.values_list("picture", flat=True))
    files = [
        path
        for path in study.pictures.iterdir()
        if path.name.partition(".")[0] in stems or path.match("example-*.jpg")
    ]
    with suppress(InputError):  # a slip in study.toml must not stop a backup
        names = [name for question in study.protocol().questions for name in question.examples]
        examples = [(study.folder / name).resolve() for name in names]
        files += [path for path in examples if path.is_relative_to(study.folder) and path.is_file()]
    return sorted(set(files))


def _zip(file: IO[bytes]) -> ZipFile:
    return ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False)


def _add_records(archive: ZipFile, folder: Path, database: Database) -> None:
    with scratch_folder(folder) as scratch:
        with sqlite(scratch / layout.SQLITE) as copy:
            copy_records(database, copy)
            # Or backups of a damaged database would, in time, push out the sound ones.
            require_intact(copy)
        archive.write(scratch / layout.SQLITE, layout.SQLITE)
    for name in (layout.PROTOCOL, layout.SECRET_KEY, layout.CASE_KEY):
        if (folder / name).exists():
            archive.write(folder / name, name)


def require_intact(records: Database) -> None:
    ((verdict,),) = records.execute("PRAGMA integrity_check(1)")
    if verdict != "ok":
        raise DatabaseError(f"the records are damaged ({' '.join(verdict.split())})")


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """Room to work in that is as private as the study. What a killed process left is cleared."""
    with locks.lock(folder, "backups") as held:
        root = folder / layout.BACKUPS / ".unfinished"
        if held.lock_counter == 1:
            shutil.rmtree(root, ignore_errors=True)
        make_private_folder(root.parent)
        make_private_folder(root)
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            yield Path(scratch)


def keep_records(folder: Path, database: Database, occasion: str, mark: bytes = b"") -> Path:
    """An automatic backup: everything but the pixels."""
    with scratch_folder(folder) as scratch:
        with writing_private(scratch / "draft") as file, _zip(file) as archive:
            archive.comment = mark
            _add_records(archive, folder, database)
        name = f"{datetime.now(UTC):%Y-%m-%d-%H%M%S.%f}-{occasion}.zip"
        return (scratch / "draft").rename(folder / layout.BACKUPS / name)


def automatic_backups(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted((folder / layout.BACKUPS).glob("????-??-??-*.zip"), reverse=True)


def back_up_changes(study: "Study", patience: float = 0) -> None:
    """Make an automatic backup if anything has changed. New answers wait `patience` seconds."""
    with study.lock("backups"), study.connected():
        # After an edit, only a new backup knows the names of the pictures' files.
        pictures = f"{study.pictures.stat().st_mtime_ns} ".encode()
        counts = (Answer.objects.count(), AuditEntry.objects.count())
        mark = pictures + f"{counts} {(study.folder / layout.PROTOCOL).stat().st_mtime_ns}".encode()
        last_mark, age = _last_backup(study.folder)
        if mark != last_mark and (age >= patience or not last_mark.startswith(pictures)):
            keep_records(study.folder, study.database, _ROUTINE, mark)
            _thin_out(study.folder)


def _last_backup(folder: Path) -> tuple[bytes, float]:
    """Its mark, and its age in seconds."""
    for path in automatic_backups(folder)[:1]:
        with suppress(BadZipFile), ZipFile(path) as archive:
            return archive.comment, abs(datetime.now(UTC).timestamp() - path.stat().st_mtime)
    return b"", 0


def _thin_out(folder: Path) -> None:
    """Keep the latest few, and the last of each day on which the study changed."""
    routine = [path for path in automatic_backups(folder) if path.stem.endswith(_ROUTINE)]
    daily = {path.name[:10]: path for path in reversed(routine)}
    for path in set(routine[LATEST_KEPT:]) - set(list(daily.values())[-DAYS_KEPT:]):
        erase(path)
