"""One study: its folder, its secret key and its connection to its database."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import DatabaseError, connections, transaction
from django.db.utils import ConnectionHandler
from filelock import FileLock

from panelscale.errors import InputError
from panelscale.store import database
from panelscale.store.files import make_private_folder, write_private
from panelscale.store.models import AuditEntry, State
from panelscale.store.protocol import FILE_NAME, Protocol, parse_protocol, read_protocol_text


class Study:
    """Get one from `open_study`. Models reach its database inside `connected`."""

    def __init__(self, folder: Path, secret_key: str) -> None:
        self.folder = folder
        self.pictures = folder / "stored-pixels"
        self.secret_key = secret_key
        self.schema = "study_" + hashlib.sha256(secret_key.encode()).hexdigest()[:16]
        self._connections = ConnectionHandler(
            {"default": database.database_settings(folder, self.schema)}
        )

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Point the models, in this thread, at this study."""
        previous = connections["default"]
        connections["default"] = self._connections["default"]
        try:
            yield
        finally:
            connections["default"] = previous

    def disconnect(self) -> None:
        """Close this thread's connection. It opens again when needed."""
        self._connections.close_all()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.connected(), transaction.atomic():
            yield

    @contextmanager
    def change(self) -> Iterator[State]:
        """A transaction for the organiser's changes, which happen one at a time."""
        with self.transaction():
            yield State.objects.select_for_update().get()

    def lock(self, job: str) -> FileLock:
        """Keeps other processes from the same long job on the folder."""
        return FileLock(self.folder / f".{job}.lock", mode=0o600, is_singleton=True)

    def state(self) -> State:
        with self.connected():
            return State.objects.select_related("version").get()

    def written_protocol(self) -> Protocol:
        """What `study.toml` says now. Once the study is open, only its `public_url` counts."""
        return parse_protocol(read_protocol_text(self.folder), str(self.folder / FILE_NAME))

    def protocol(self) -> Protocol:
        """The protocol in force."""
        version = self.state().version
        return version.protocol if version else self.written_protocol()


@contextmanager
def open_study(folder: Path) -> Iterator[Study]:
    """Connect to the study in `folder`, creating its database on first use."""
    read_protocol_text(folder)
    with FileLock(folder / ".opening.lock", mode=0o600):
        study = _prepare(folder.resolve())
    try:
        with study.connected():
            yield study
    finally:
        study.disconnect()


def _prepare(folder: Path) -> Study:
    key_file = folder / "secret.key"
    is_new = not key_file.exists()
    study = Study(folder, secrets.token_urlsafe(48) if is_new else key_file.read_text("ascii"))
    try:
        with study.connected():
            if is_new:
                make_private_folder(folder)
                make_private_folder(study.pictures)
                (folder / FILE_NAME).chmod(0o600)
                database.create_database(study.schema)
            elif not database.database_exists():
                raise InputError(
                    f"The database of {folder} is missing. Set {database.URL_VARIABLE} as it was "
                    f"when the study began or, if it was not set, put {database.SQLITE_NAME} back."
                )
            database.migrate()
    except DatabaseError as error:
        raise InputError(f"The database of {folder} cannot be opened: {error}") from error
    finally:
        study.disconnect()
    if is_new:
        # Written last, so that its presence means that the database is complete.
        write_private(key_file, study.secret_key.encode())
    return study


def audit(action: str, detail: str = "", actor: str = "organiser") -> None:
    """Record a change, inside the transaction that makes it."""
    AuditEntry.objects.create(actor=actor, action=action, detail=detail)
