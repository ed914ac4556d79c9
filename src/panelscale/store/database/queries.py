"""The queries that run for every answer and every picture.

They are SQL because the ORM takes ten times as long to build them as the database to run them,
which would leave a server time for 70 answers a second where it needs 200.
"""

import json
from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from django.db import connections, router
from django.utils import timezone

from panelscale.store.models import Item, Link, Phase, ProtocolVersion, State, View


class Screen(NamedTuple):
    """An item, as far as a rater's page needs it."""

    key: str
    position: int
    question: str
    planned: int
    round: int
    left: int
    right: int | None


# An item of a question on another's screen is never shown by itself.
_SHOWABLE = """
    FROM store_item item
    JOIN store_assignment assignment ON assignment.id = item.assignment_id
    JOIN store_case one ON one.id = item.left_id
    LEFT JOIN store_case other ON other.id = item.right_id
    WHERE item.rater_id = %s AND NOT one.excluded AND other.excluded IS NOT TRUE
    AND lead_id IS NULL
"""
_SCREEN = "item.key, position, question, planned, round, left_id, right_id"


def _rows(statement: str, *values: int | str | None) -> list[tuple]:
    with connections[router.db_for_read(Item)].cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


def read_state() -> State:
    ((phase, simulated, last_edit, pk, text),) = _rows(
        "SELECT phase, simulated, last_edit, version_id, text FROM store_state"
        " LEFT JOIN store_protocolversion version ON version.id = version_id"
    )
    version = pk and ProtocolVersion(pk, text)
    return State(phase=phase, simulated=simulated, last_edit=last_edit, version=version)


def working_link(key: str, hold: bool = False) -> Link | None:
    """`hold` locks it until the transaction ends. On SQLite, every transaction locks all."""
    lock = hold and connections[router.db_for_write(Link)].features.has_select_for_update
    statement = "SELECT id, rater_id FROM store_link WHERE key = %s AND NOT revoked"
    rows = _rows(statement + " FOR UPDATE" * lock, key)
    return next((Link(pk, key, rater_id=rater) for pk, rater in rows), None)


def items_ahead(rater: int, count: int) -> list[tuple[int, bool, Screen]]:
    """Each one's number, whether it has been issued, and what is shown of it."""
    rows = _rows(
        f"SELECT item.id, issued_at IS NOT NULL, {_SCREEN} {_SHOWABLE} AND stage = %s"
        f" ORDER BY assignment_id, position LIMIT {count:d}",
        *(rater, Item.Stage.WAITING),
    )
    return [(pk, issued, Screen(*shown)) for pk, issued, *shown in rows]


def mark_issued(item: int) -> None:
    now = connections[router.db_for_write(Item)].ops.adapt_datetimefield_value(timezone.now())
    _rows("UPDATE store_item SET issued_at = %s WHERE id = %s", now, item)


def mark_answered(item: int) -> None:
    _rows("UPDATE store_item SET stage = %s WHERE id = %s", Item.Stage.ANSWERED, item)


def shown_item(rater: int, item: int) -> Screen | None:
    rows = _rows(f"SELECT {_SCREEN} {_SHOWABLE} AND item.id = %s", rater, item)
    return next((Screen(*row) for row in rows), None)


def visible_item(rater: int, key: str) -> Screen | None:
    """If this rater may see it now."""
    rows = _rows(
        f"SELECT {_SCREEN} {_SHOWABLE} AND item.key = %s"
        " AND issued_at IS NOT NULL AND (SELECT phase FROM store_state) = %s",
        *(rater, key, Phase.OPEN),
    )
    return next((Screen(*row) for row in rows), None)


def views_of(cases: Collection[int]) -> list[View]:
    """In the order that they are shown, and with only the fields that showing needs."""
    plain = ("case_id", "name", "position", "fingerprint", "text", "picture")
    rows = _rows(
        f"SELECT conditions, display, {', '.join(plain)} FROM store_view"
        f" WHERE case_id IN ({', '.join(['%s'] * len(cases)) or 'NULL'})",
        *cases,
    )
    views = (
        View(
            conditions=json.loads(conditions),
            display=json.loads(display),
            **dict(zip(plain, rest, strict=True)),
        )
        for conditions, display, *rest in rows
    )
    return sorted(views, key=lambda view: view.rank)


def issued_item(rater: int, key: str) -> tuple[int, str, str, datetime] | None:
    """Its number, its stage, its question, and when it was issued."""
    rows = _rows(
        "SELECT item.id, stage, question, issued_at FROM store_item item"
        " JOIN store_assignment assignment ON assignment.id = assignment_id"
        " WHERE item.rater_id = %s AND key = %s AND issued_at IS NOT NULL",
        *(rater, key),
    )
    return next(((pk, stage, name, at.replace(tzinfo=UTC)) for pk, stage, name, at in rows), None)


def stored_answer(key: str) -> tuple[int, str] | None:
    """Its item and its value."""
    return next(iter(_rows("SELECT item_id, value FROM store_answer WHERE key = %s", key)), None)
