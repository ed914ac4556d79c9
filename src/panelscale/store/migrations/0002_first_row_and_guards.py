"""The state's one row, and triggers that keep the audit log and the answers from being lost."""

from typing import Any

from django.db import migrations

FORBIDDEN = [
    ("UPDATE", "store_auditentry"),
    ("DELETE", "store_auditentry"),
    ("DELETE", "store_answer"),
]
MESSAGE = "'These records are kept for good.'"


def set_up(apps: Any, editor: Any) -> None:
    apps.get_model("store", "State").objects.create()
    action = f"BEGIN SELECT RAISE(ABORT, {MESSAGE}); END"
    if editor.connection.vendor == "postgresql":
        editor.execute(
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE EXCEPTION {MESSAGE}; END $$"
        )
        action = "EXECUTE FUNCTION refuse()"
    for verb, table in FORBIDDEN:
        editor.execute(
            f"CREATE TRIGGER no_{verb}_{table} BEFORE {verb} ON {table} FOR EACH ROW {action}"
        )


class Migration(migrations.Migration):
    dependencies = (("store", "0001_initial"),)
    operations = (migrations.RunPython(set_up),)
