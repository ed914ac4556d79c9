"""What an import learns of a case, who set its side, and a sign that pictures have changed."""

from collections import Counter
from typing import Any

from django.db import migrations, models


def find_sides_set_by_hand(apps: Any, editor: Any) -> None:
    entries = apps.get_model("store", "AuditEntry").objects.filter(action__startswith="side set")
    for detail in entries.values_list("detail", flat=True):
        codes = detail.partition(". Reason: ")[0].split(", ")
        apps.get_model("store", "Case").objects.filter(code__in=codes).update(side_by_hand=True)


def number_sources(apps: Any, editor: Any) -> None:
    """Two uploads could leave cases with the same source and file."""
    uses: Counter[tuple[str, str]] = Counter()
    for case in apps.get_model("store", "Case").objects.order_by("pk"):
        uses[case.source, case.file] += 1
        if (number := uses[case.source, case.file]) > 1:
            case.source += f" ({number})"
            case.save()


class Migration(migrations.Migration):
    dependencies = (("store", "0002_first_row_and_guards"),)
    operations = (
        migrations.AddField("state", "last_edit", models.TextField(default="")),
        migrations.AddField("case", "copies", models.JSONField(default=list)),
        migrations.AddField("case", "marks", models.JSONField(default=list)),
        migrations.AddField("case", "side_by_hand", models.BooleanField(default=False)),
        migrations.RunPython(find_sides_set_by_hand),
        migrations.RunPython(number_sources),
    )
