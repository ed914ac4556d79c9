"""One study: its folder, its secret key and its database."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.db import DatabaseError, OperationalError
from filelock import FileLock, Timeout

from panelscale.errors import InputError, list_some
from panelscale.progress import say
from panelscale.store import layout, locks
from panelscale.store.backups.saving import keep_records, remove_killed_backup
from panelscale.store.database import postgresql
from panelscale.store.database.connection import PATIENCE_SECONDS, Database, sqlite
from panelscale.store.database.queries import read_state
from panelscale.store.files import make_private_folder, write_private
from panelscale.store.models import AuditEntry, State
from panelscale.store.protocol.reading import parse_protocol, read_protocol_text
from panelscale.store.protocol.schema import Protocol


class Study:
    """Get one from `open_study`. Models reach its database inside `connected`."""

    def __init__(self, folder: Path, database: Database, opened_alone: bool) -> None:
        self.folder, self.database, self.opened_alone = folder, database, opened_alone
        self.pictures = folder / layout.PICTURES
        self.secret_key = (folder / layout.SECRET_KEY).read_text("ascii")
        self.connected = database.connected
        self.disconnect = database.disconnect
        # Up to 3.51.2, SQLite can lose commits if one connection writes while another, which has
        # just committed, copies the journal into the file. So writers queue for both steps.
        on_sqlite = database.connection.vendor == "sqlite"
        self._writing = self.lock("writing") if on_sqlite else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                if self._writing:
                    stack.enter_context(self._writing.acquire(PATIENCE_SECONDS, 0.002))
            except Timeout:
                raise OperationalError("database is locked") from None
            with self.database.transaction():
                yield

    @contextmanager
    def change(self) -> Iterator[State]:
        """A transaction for the organiser's changes, which happen one at a time."""
        with self.transaction():
            yield State.objects.select_for_update().get()

    def lock(self, job: str) -> FileLock:
        """Keeps other processes from the same long job on the folder."""
        return locks.lock(self.folder, job)

    def state(self) -> State:
        """For reading only; `change` yields the one to save."""
        with self.connected():
            return read_state()

    def written_protocol(self) -> Protocol:
        """What `study.toml` says now. Once the study is open, only its `public_url` counts."""
        return parse_protocol(read_protocol_text(self.folder), str(self.folder / layout.PROTOCOL))

    def protocol(self) -> Protocol:
        """The protocol in force."""
        version = self.state().version
        return version.protocol if version else self.written_protocol()


@contextmanager
def open_study(folder: Path) -> Iterator[Study]:
    """Connect to the study in `folder`, creating its database on first use."""
    read_protocol_text(folder)
    folder = folder.resolve()
    with explaining_failures(folder), ExitStack() as stack:
        with locks.lock(folder, "opening"):
            others = locks.computers_using(folder)
            _require_one_computer(folder, others)
            stack.enter_context(locks.using(folder))
            database = stack.enter_context(find_database(folder) or _create_database(folder))
            _prepare(folder, database, others)
        remove_killed_backup(folder)
        with database.connected():
            yield Study(folder, database, opened_alone=not others)


def is_storage_failure(error: BaseException) -> bool:
    """A full disk, a damaged file or a lost connection, as opposed to a fault in a query."""
    return type(error) in (OperationalError, DatabaseError)


@contextmanager
def explaining_failures(folder: Path) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        if not is_storage_failure(error):
            raise
        raise InputError(
            f"The database of {folder} cannot be used: {str(error).strip()}\nCheck that it can be "
            "reached and that its disk has room. If it is damaged, see: panelscale study restore"
        ) from error


def find_database(folder: Path) -> Database | None:
    """A study's records have one home, so the environment can never give it a second."""
    variable = postgresql.URL_VARIABLE
    if schema := postgresql.read_schema(folder):
        if not postgresql.is_chosen():
            raise InputError(
                f"The records of {folder} are on PostgreSQL, but {variable} is not set."
            )
        return postgresql.connect(schema)
    if not (folder / layout.SQLITE).exists():
        return None
    if postgresql.is_chosen():
        raise InputError(
            f"The records of {folder} are in its own {layout.SQLITE}, but {variable} is set. "
            "Unset it. To move the study to PostgreSQL, back it up without the variable, and "
            "restore it into a new folder with it."
        )
    return sqlite(folder / layout.SQLITE)


def _create_database(folder: Path) -> Database:
    if (folder / layout.SECRET_KEY).exists():
        raise _missing(folder, f"it has neither {layout.SQLITE} nor {layout.SCHEMA}")
    if not postgresql.is_chosen():
        return sqlite(folder / layout.SQLITE)
    schema = postgresql.create_schema()
    postgresql.write_schema(folder, schema)
    return postgresql.connect(schema)


def _missing(folder: Path, why: str) -> InputError:
    return InputError(
        f"The database of {folder} is missing: {why}. If it is lost, see: panelscale study restore"
    )


def _require_one_computer(folder: Path, others: set[str]) -> None:
    """SQLite's processes share memory, so two computers on one network drive would corrupt it."""
    if (folder / layout.SQLITE).exists() and (elsewhere := others - {locks.HERE}):
        raise InputError(
            f"{folder} is in use on {list_some(elsewhere)}. Using it from two computers at once "
            "would damage it. Run this command there, or use the organiser's link."
        )


def _prepare(folder: Path, database: Database, others: set[str]) -> None:
    key_file, schema = folder / layout.SECRET_KEY, postgresql.read_schema(folder)
    stored, newest = database.formats()
    if not stored and key_file.exists():
        where = f"the database in {postgresql.URL_VARIABLE} has no schema {schema}"
        raise _missing(folder, where if schema else f"{layout.SQLITE} is empty")
    make_private_folder(folder)
    make_private_folder(folder / layout.PICTURES)
    if stored and stored != newest and key_file.exists():
        if others:
            raise InputError(f"An older panelscale is using {folder}. Stop it, and try again.")
        kept = keep_records(folder, database, "before-upgrade")
        say(f"Note: upgrading the study's format. Its records as they were are kept in {kept}.")
    if stored != newest:
        database.migrate()
    if schema:
        postgresql.claim(database, folder, schema)
    if not key_file.exists():
        (folder / layout.PROTOCOL).chmod(0o600)
        # Written last, so that its presence means that the database is complete.
        write_private(key_file, secrets.token_urlsafe(48).encode())


def audit(action: str, detail: str = "", actor: str = "organiser") -> None:
    """Record a change, inside the transaction that makes it."""
    AuditEntry.objects.create(actor=actor, action=action, detail=detail)
