"""The queries that run for every answer and every picture.

They are SQL because the ORM takes ten times as long to build them as the database to run them,
which would leave a server time for 70 answers a second where it needs 200.
"""

from datetime import UTC, datetime

from django.db import connections, router
from django.utils import timezone

from panelscale.store.models import Item, Link, Phase, ProtocolVersion, State

# What a rater's page is told of an item.
SHOWN = ("key", "position", "question", "planned", "left_text", "right_text")
_SHOWABLE = """
    FROM store_item item
    JOIN store_assignment assignment ON assignment.id = item.assignment_id
    JOIN store_case one ON one.id = item.left_id
    LEFT JOIN store_case other ON other.id = item.right_id
    WHERE item.rater_id = %s AND NOT one.excluded AND other.excluded IS NOT TRUE
"""
_SHOWN = "item.key, position, question, planned, one.text, other.text"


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


def items_ahead(rater: int, count: int) -> list[tuple[int, bool, dict]]:
    """Each one's number, whether it has been issued, and what is shown of it."""
    rows = _rows(
        f"SELECT item.id, issued_at IS NOT NULL, {_SHOWN} {_SHOWABLE} AND stage = %s"
        f" ORDER BY assignment_id, position LIMIT {count:d}",
        *(rater, Item.Stage.WAITING),
    )
    return [(pk, issued, dict(zip(SHOWN, shown, strict=True))) for pk, issued, *shown in rows]


def mark_issued(item: int) -> None:
    now = connections[router.db_for_write(Item)].ops.adapt_datetimefield_value(timezone.now())
    _rows("UPDATE store_item SET issued_at = %s WHERE id = %s", now, item)


def mark_answered(item: int) -> None:
    _rows("UPDATE store_item SET stage = %s WHERE id = %s", Item.Stage.ANSWERED, item)


def shown_item(rater: int, item: int) -> dict | None:
    rows = _rows(f"SELECT {_SHOWN} {_SHOWABLE} AND item.id = %s", rater, item)
    return next((dict(zip(SHOWN, row, strict=True)) for row in rows), None)


def issued_pictures(rater: int, item_key: str) -> tuple[str | None, str | None]:
    """The left and the right picture of an item, if this rater may see them now."""
    rows = _rows(
        f"SELECT one.picture, other.picture {_SHOWABLE} AND item.key = %s"
        " AND issued_at IS NOT NULL AND (SELECT phase FROM store_state) = %s",
        *(rater, item_key, Phase.OPEN),
    )
    return rows[0] if rows else (None, None)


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
