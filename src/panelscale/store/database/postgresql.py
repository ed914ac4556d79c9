"""Records on a PostgreSQL server, where each study has a schema of its own."""

import os
import re
import secrets
from pathlib import Path

from panelscale.errors import InputError
from panelscale.store import layout
from panelscale.store.database.connection import Database
from panelscale.store.files import write_private

URL_VARIABLE = "PANELSCALE_DATABASE_URL"
# PostgreSQL keeps a query's plan, which is half of its work, only if the values come apart.
_DEFAULTS = {"connect_timeout": 10, "server_side_binding": True, "prepare_threshold": 1}


def is_chosen() -> bool:
    return bool(os.environ.get(URL_VARIABLE))


def connect(schema: str) -> Database:
    options = _read_url()
    # Whatever the server's default, an acknowledged answer must be on its disk.
    ours = f"-c search_path={schema} -c synchronous_commit=on"
    return Database(
        {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": options.pop("dbname"),
            "OPTIONS": _DEFAULTS | options | {"options": f"{options.get('options', '')} {ours}"},
        }
    )


def _read_url() -> dict[str, object]:
    try:
        from psycopg import ProgrammingError
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise InputError(f'{URL_VARIABLE} needs: pip install "panelscale[postgres]"') from None
    try:
        options = dict[str, object](conninfo_to_dict(os.environ[URL_VARIABLE]))
    except (ProgrammingError, UnicodeError):  # their messages may quote the password
        options = {}
    # A bare @ or / in a password spills the rest of it into these, which errors quote.
    spilled = any("@" in str(options.get(part)) for part in ("host", "port", "dbname"))
    if spilled or "dbname" not in options:
        raise InputError(
            f"{URL_VARIABLE} must look like postgresql://user:password@host/database. "
            "In the password, write @ as %40, / as %2F and % as %25."
        )
    return options


def create_schema() -> str:
    schema = f"study_{secrets.token_hex(8)}"
    with connect(schema) as database:
        ((encoding, may_create),) = database.execute(
            "SELECT current_setting('server_encoding'),"
            " has_database_privilege(current_database(), 'CREATE')"
        )
        if encoding != "UTF8" or not may_create:
            raise InputError(
                f"The database in {URL_VARIABLE} must have the encoding UTF8, and its user must "
                "be allowed to create schemas in it."
            )
        database.execute(f"CREATE SCHEMA {schema}")
    return schema


def drop_schema(schema: str) -> None:
    with connect(schema) as database:
        database.execute(f"DROP SCHEMA {schema} CASCADE")


def write_schema(folder: Path, schema: str) -> None:
    write_private(folder / layout.SCHEMA, schema.encode())


def read_schema(folder: Path) -> str | None:
    path = folder / layout.SCHEMA
    if not path.is_file():
        return None
    schema = path.read_text("ascii", "replace").strip()
    if not re.fullmatch(r"study_[0-9a-f]{16}", schema):
        raise InputError(f"{path} is damaged: it should hold the name of the study's schema.")
    return schema


def claim(database: Database, folder: Path, schema: str) -> None:
    """Note which folder the schema belongs to. It may move, but a copy must not share it."""
    ((noted,),) = database.execute("SELECT obj_description(%s::regnamespace)", schema)
    owner = Path(noted) if noted and os.access(noted, os.R_OK) else None
    if owner and owner.samefile(folder):
        return
    if owner and read_schema(owner) == schema:
        raise InputError(
            f"{folder} is a copy of {owner}, and would change that study's records on PostgreSQL. "
            "For a separate copy, back the study up and restore it into a new folder."
        )
    ((text,),) = database.execute("SELECT quote_literal(%s)", str(folder))
    database.execute(f"COMMENT ON SCHEMA {schema} IS {text}")
