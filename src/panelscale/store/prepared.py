"""Queries that run for every answer, for which building and planning them is most of the work."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.backends.utils import CursorWrapper
from django.db.models import Expression, QuerySet


class _Argument(Expression):
    def __init__(self, position: int) -> None:
        super().__init__()
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple]:
        return "%s", (self,)


def _cursor() -> CursorWrapper:
    """PostgreSQL keeps a query's plan only if its values come apart, which Django's do not."""
    if connection.vendor != "postgresql":
        return connection.cursor()
    from psycopg import Cursor

    connection.ensure_connection()
    with connection.wrap_database_errors:
        return connection.make_cursor(Cursor(connection.connection))  # type: ignore[arg-type]


def prepared(query: Callable[..., QuerySet]) -> Callable[..., list[tuple]]:
    """Build `query` once, and run it for its rows. Its arguments must be numbers or texts."""

    @cache
    def build(vendor: str, arguments: int) -> tuple[str, tuple, Callable]:
        compiler = query(*map(_Argument, range(arguments))).query.get_compiler(DEFAULT_DB_ALIAS)
        sql, values = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        return sql, values, partial(compiler.apply_converters, converters=converters)

    def run(*arguments: int | str | None) -> list[tuple]:
        sql, values, convert = build(connection.vendor, len(arguments))
        filled = [arguments[v.position] if isinstance(v, _Argument) else v for v in values]
        with _cursor() as cursor:
            cursor.execute(sql, filled)
            return [tuple(row) for row in convert(cursor.fetchall())]

    return run
