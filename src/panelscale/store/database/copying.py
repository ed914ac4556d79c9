"""Copying all records, as they stand at one moment, into an empty database of either kind."""

from itertools import islice

from django.core.management.color import no_style
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from panelscale.store.database.connection import Database

# Few, as a server's other threads wait while one batch is converted.
ROWS_AT_ONCE = 200


def copy_records(source: Database, target: Database) -> None:
    """Writers to `source` carry on meanwhile. The copy keeps its format, however old."""
    if source.connection.vendor == target.connection.vendor == "sqlite":
        source.connection.ensure_connection()
        target.connection.ensure_connection()
        # In one step, so that it reads one snapshot and no write makes it start again.
        with source.connection.wrap_database_errors:
            source.connection.connection.backup(target.connection.connection, pages=-1)
        return
    stored, _ = source.formats()
    target.migrate(stored)
    tables = MigrationLoader(None).project_state(stored).apps.get_models(include_auto_created=True)
    with target.transaction(), source.transaction():
        if source.connection.vendor == "postgresql":
            source.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for table in tables:
            _copy_table(table, target)
        for statement in target.connection.ops.sequence_reset_sql(no_style(), tables):
            target.execute(statement)


def _copy_table(table: type[Model], target: Database) -> None:
    connection, fields = target.connection, table._meta.concrete_fields
    name = connection.ops.quote_name(table._meta.db_table)
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    insert = f"INSERT INTO {name} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    rows = (
        # Numbers and texts are alike in both databases; times and JSON are not.
        [
            value if type(value) in (int, str) else field.get_db_prep_save(value, connection)
            for field, value in zip(fields, row, strict=True)
        ]
        for row in table._base_manager.values_list().iterator(ROWS_AT_ONCE)
    )
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {name}")  # what the migrations put there
        while some := list(islice(rows, ROWS_AT_ONCE)):
            cursor.executemany(insert, some)
