"""Queries that run for every answer, for which building the SQL is most of the work."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Expression, QuerySet


class _Argument(Expression):
    def __init__(self, position: int) -> None:
        super().__init__()
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list]:
        return "%s", [self]


def prepared(query: Callable[..., QuerySet]) -> Callable[..., list[tuple]]:
    """Build `query` once, and run it for its rows. Its arguments must be numbers or texts."""

    @cache
    def build(vendor: str, arguments: int) -> tuple[Any, str, tuple]:
        compiler = query(*map(_Argument, range(arguments))).query.get_compiler(DEFAULT_DB_ALIAS)
        return compiler, *compiler.as_sql()

    def run(*arguments: int | str | None) -> list[tuple]:
        compiler, sql, values = build(connection.vendor, len(arguments))
        filled = [arguments[v.position] if isinstance(v, _Argument) else v for v in values]
        with connection.cursor() as cursor:
            cursor.execute(sql, filled)
            return list(compiler.results_iter([cursor.fetchall()], tuple_expected=True))

    return run
