"""A connection to a study's records, and the format that they are in."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import Any, Self

from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.utils import ConnectionHandler
from django.utils.connection import ConnectionDoesNotExist

from panelscale.errors import InputError

# The last migration applied, as Django names it.
Format = tuple[str, str]

PATIENCE_SECONDS = 20

_connected: ContextVar[str] = ContextVar("connected")
_numbers = count()


class NewerFormat(InputError):
    pass


class Router:
    """Sends each query to the database that its thread is `connected` to."""

    def db_for_read(self, model: type, **hints: object) -> str | None:
        return _connected.get(None)

    db_for_write = db_for_read


class Database:
    """Each thread gets a connection of its own. Leaving `with` closes them."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.alias = f"study {next(_numbers)}"
        ours = {"default": {}, self.alias: settings | {"CONN_MAX_AGE": None}}
        self._create = ConnectionHandler(ours).create_connection
        self._in_use: dict[threading.Thread, BaseDatabaseWrapper] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.disconnect()
        # A server's threads end without closing theirs, and Windows cannot delete an open file.
        for thread, connection in self._in_use.copy().items():
            thread.join(1)
            if not thread.is_alive():
                connection.inc_thread_sharing()
                connection.close()

    @property
    def connection(self) -> BaseDatabaseWrapper:
        try:
            connection = connections[self.alias]
        except ConnectionDoesNotExist:
            connection = connections[self.alias] = self._create(self.alias)
        self._in_use[threading.current_thread()] = connection
        return connection

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Point the models, in this thread, at this database."""
        before = _connected.set(self.connection.alias)
        try:
            yield
        finally:
            _connected.reset(before)

    def disconnect(self) -> None:
        """Close this thread's connection. It opens again when needed."""
        self.connection.close()
        del self._in_use[threading.current_thread()]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.connected(), transaction.atomic(self.alias):
            yield

    def execute(self, statement: str, *values: str) -> list[tuple]:
        with self.connection.cursor() as cursor:
            cursor.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    def formats(self) -> tuple[Format | None, Format]:
        """The format of the records, if there are any, and the one that this release writes."""
        with self.connected():
            loader = MigrationExecutor(self.connection).loader
        if set(loader.applied_migrations) - set(loader.graph.nodes):
            raise NewerFormat(
                "This study was written by a newer release of panelscale. "
                "To open it, run: pip install --upgrade panelscale"
            )
        (newest,) = loader.graph.leaf_nodes()
        return max(loader.applied_migrations, default=None), newest

    def migrate(self, to: Format | None = None) -> None:
        with self.connected():
            MigrationExecutor(self.connection).migrate([to or self.formats()[1]])


def sqlite(path: Path) -> Database:
    """The database in the file at `path`, which is made if there is none."""
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its journal files the same permissions
    # An acknowledged answer is on the disk even if the power fails; macOS needs fullfsync for that.
    pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON"
    options = {
        "init_command": pragmas,
        "transaction_mode": "IMMEDIATE",
        "timeout": PATIENCE_SECONDS,
    }
    return Database({"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options})
