"""Putting a backup in place. What it replaces is kept, and no mask or revocation is undone."""

import errno
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from django.db import DatabaseError

from panelscale.errors import InputError, list_some
from panelscale.store import layout, locks
from panelscale.store.backups.hidden import Hidden
from panelscale.store.backups.saving import (
    automatic_backups,
    keep_records,
    require_intact,
    scratch_folder,
)
from panelscale.store.cases.pictures import has_picture, picture_names
from panelscale.store.database import postgresql
from panelscale.store.database.connection import Database, NewerFormat, sqlite
from panelscale.store.database.copying import copy_records
from panelscale.store.files import make_private_folder, remove_folder, writing_private
from panelscale.store.models import Answer, Case, View
from panelscale.store.places import require_unsynchronised
from panelscale.store.study import audit, explaining_failures, find_database

_SQLITE_FILES = (layout.SQLITE, *layout.JOURNALS)
_ESSENTIAL = {layout.PROTOCOL, layout.SECRET_KEY, layout.SQLITE}
# RuntimeError is zipfile's word for a password or a method that it lacks.
_DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, DatabaseError)


@dataclass
class Restored:
    cases: int = 0
    answers: int = 0
    notes: list[str] = field(default_factory=list)


def restore(folder: Path, backup: Path) -> Restored:
    """Restore into a new folder, or over the same study while nothing is using it."""
    folder, backup, restored = folder.resolve(), backup.resolve(), Restored()
    require_unsynchronised(folder)
    key = _read_key(backup)
    _require_room(folder, key)
    make_private_folder(folder)
    with explaining_failures(folder), locks.lock(folder, "opening"):
        if locks.computers_using(folder):
            raise InputError(f"{folder} is in use. Stop its server, or restore into a new folder.")
        present = find_database(folder)
        with _unpacked(backup, folder) as (unpacked, records):
            kept = _keep(folder, present) if present else None
            # An automatic backup leaves its pictures in the study that it was taken from.
            origins = [each for each in (folder, backup.parent.parent) if _holds(each, key)]
            with records.transaction():
                if origins:
                    _carry_over(origins[0], folder, unpacked, restored)
                _gather_pictures(folder, [*origins, unpacked], restored)
                audit("restored from a backup")
                restored.cases, restored.answers = Case.objects.count(), Answer.objects.count()
            _install(folder, unpacked, records, kept, restored)
    return restored


def _read_key(backup: Path) -> bytes:
    if backup.is_dir():
        raise InputError(f"{backup} is a folder. Name the backup's zip file.")
    with backup.open("rb") as file, _reading(backup):
        if file.read(2) != b"PK" and not is_zipfile(file):
            raise InputError(f"{backup} is not a backup of a study: it is not a zip file.")
        archive = ZipFile(file)
        if lacking := sorted(_ESSENTIAL - set(archive.namelist())):
            raise InputError(f"{backup} is not a backup of a study: it lacks {list_some(lacking)}.")
        return archive.read(layout.SECRET_KEY)


@contextmanager
def _reading(backup: Path) -> Iterator[None]:
    try:
        yield
    except NewerFormat as error:
        raise InputError(f"{backup} cannot be restored. {error}") from None
    except InputError:
        raise
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # a seek to nowhere
            raise
        raise InputError(
            f"{backup} is damaged or incomplete ({error}). Nothing was changed. Try another backup."
        ) from None


def _holds(folder: Path, key: bytes) -> bool:
    path = folder / layout.SECRET_KEY
    return os.access(path, os.R_OK) and path.read_bytes() == key


def _require_room(folder: Path, key: bytes) -> None:
    # All that `study init`, or an attempt that failed, leaves behind.
    ours = {layout.PROTOCOL, layout.BACKUPS, layout.PICTURES}
    others = {path.name for path in folder.glob("[!.]*")} - ours
    if others and not _holds(folder, key):
        raise InputError(
            f"{folder} holds something other than the study in this backup. "
            "Restore into a new folder."
        )


@contextmanager
def _unpacked(backup: Path, folder: Path) -> Iterator[tuple[Path, Database]]:
    """The backup's files, and its records in this release's format."""
    with scratch_folder(folder) as scratch:
        with _reading(backup), ZipFile(backup) as archive:
            archive.extractall(scratch)
        with sqlite(scratch / layout.SQLITE) as records:
            with _reading(backup):
                require_intact(records)
                if not records.formats()[0]:
                    raise DatabaseError("it holds no records")
            records.migrate()
            yield scratch, records


def _keep(folder: Path, present: Database) -> Path | None:
    """Back up the records that are about to be replaced, if they can still be read."""
    with present, suppress(DatabaseError, NewerFormat):
        if present.formats()[0]:
            if schema := postgresql.read_schema(folder):
                postgresql.claim(present, folder, schema)
            return keep_records(folder, present, "before-restore")
    return None


def _carry_over(origin: Path, folder: Path, unpacked: Path, restored: Restored) -> None:
    """Keep hidden what has been hidden since, going by the study's latest sound backup."""
    for latest in automatic_backups(origin):
        with suppress(InputError), _unpacked(latest, folder) as (_, later), later.connected():
            hidden = Hidden.read(origin)
            break
    else:
        return
    known = set(View.objects.values_list("fingerprint", flat=True))
    added = sum(bool(view.picture) for key, view in hidden.views.items() if key not in known)
    if added and origin == folder:
        raise InputError(
            f"{folder} has {added:,} pictures that were imported after this backup and would "
            "be lost. Restore into a new folder."
        )
    restored.notes += hidden.apply(unpacked)


def _gather_pictures(folder: Path, sources: list[Path], restored: Restored) -> None:
    make_private_folder(folder / layout.PICTURES)
    lost = []
    for view in View.objects.exclude(picture="").select_related("case"):
        # One stem always has the same pixels, and the backup's copy has passed its checksum.
        if source := next((each for each in sources[::-1] if has_picture(each, view)), None):
            _copy(source, folder, picture_names(view))
        else:
            lost.append(view.case.code)
    for source in sources:
        examples = (source / layout.PICTURES).glob("example-*")
        _copy(source, folder, [path.relative_to(source).as_posix() for path in examples])
    if lost:
        codes = list_some(sorted(set(lost)), len(lost))
        restored.notes.append(
            f"The pictures of {codes} are not in this backup or in {folder}. "
            "Restore a backup made by `panelscale study backup` first, and then this one."
        )


def _copy(source: Path, folder: Path, names: list[str]) -> None:
    for name in names if source != folder else []:
        make_private_folder((folder / name).parent)
        with (source / name).open("rb") as original, writing_private(folder / name) as file:
            shutil.copyfileobj(original, file)


def _install(
    folder: Path, unpacked: Path, records: Database, kept: Path | None, restored: Restored
) -> None:
    """The new records are complete before the old ones make way."""
    old_schema = postgresql.read_schema(folder)
    if postgresql.is_chosen():
        home, schema = layout.SCHEMA, postgresql.create_schema()
        with postgresql.connect(schema) as database:
            copy_records(records, database)
        postgresql.write_schema(unpacked, schema)
    else:
        home = layout.SQLITE
    records.disconnect()  # which folds its journal into the file

    if kept:
        restored.notes.append(f"The records that were replaced are kept in {kept}.")
    elif aside := _set_aside(folder):
        restored.notes.append(f"What was replaced is kept, as it was, in {aside}.")
    files = [path.relative_to(unpacked) for path in unpacked.rglob("*") if path.is_file()]
    rest = {path.as_posix() for path in files if path.parts[0] != layout.PICTURES}
    # The key first: with it, a restore that is interrupted here can be repeated.
    _copy(unpacked, folder, [layout.SECRET_KEY, *sorted(rest - {*_SQLITE_FILES, layout.SCHEMA})])
    for journal in layout.JOURNALS:
        (folder / journal).unlink(missing_ok=True)  # SQLite would replay it into the new file
    _copy(unpacked, folder, [home])
    remove_folder(folder / layout.REPORTS)
    if kept and old_schema:
        postgresql.drop_schema(old_schema)


def _set_aside(folder: Path) -> Path | None:
    names = [
        name
        for name in (*_SQLITE_FILES, layout.SCHEMA, layout.PROTOCOL)
        if (folder / name).exists()
    ]
    aside = folder / layout.BACKUPS / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S.%f}-replaced"
    _copy(folder, aside, names)
    return aside if names else None
