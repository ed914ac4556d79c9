"""Where a study's records are kept: SQLite in its folder, or a schema on a PostgreSQL server."""

import os
from pathlib import Path
from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from panelscale.errors import InputError

SQLITE_NAME = "study.sqlite3"
URL_VARIABLE = "PANELSCALE_DATABASE_URL"


def database_settings(folder: Path, schema: str) -> dict[str, Any]:
    url = os.environ.get(URL_VARIABLE)
    return {"CONN_MAX_AGE": None} | (_postgresql(url, schema) if url else _sqlite(folder))


def _sqlite(folder: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / SQLITE_NAME,
        "OPTIONS": {
            # FULL: an acknowledged answer is on the disk, even if the power fails.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
        },
    }


def _postgresql(url: str, schema: str) -> dict[str, Any]:
    try:
        from psycopg import ProgrammingError
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise InputError(f'{URL_VARIABLE} needs: pip install "panelscale[postgres]"') from None
    try:
        options = conninfo_to_dict(url)
        name = options.pop("dbname")
    except (ProgrammingError, KeyError):
        raise InputError(
            f"{URL_VARIABLE} must look like postgresql://user:password@host/database."
        ) from None
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": name,
        "OPTIONS": options | {"options": f"{options.get('options', '')} -c search_path={schema}"},
    }


def create_database(schema: str) -> None:
    if connection.vendor == "sqlite":
        # SQLite gives its journal files the permissions of this one.
        Path(connection.settings_dict["NAME"]).touch(mode=0o600)
    else:
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")


def database_exists() -> bool:
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    return bool(connection.introspection.table_names())


def migrate() -> None:
    """Bring the connected database to this version's format."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if set(executor.loader.applied_migrations) - set(graph.nodes):
        raise InputError("This study was written by a newer panelscale. Upgrade to open it.")
    if executor.migration_plan(graph.leaf_nodes()):
        executor.migrate(graph.leaf_nodes())
