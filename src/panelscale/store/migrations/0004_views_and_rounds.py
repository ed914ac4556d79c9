"""A case's content becomes its first view. Assignments get rounds, and raters experience."""

import tomllib
from typing import Any

import numpy as np
from django.core.management.color import no_style
from django.db import migrations, models

from panelscale.design.schedule import late_pairs

MOVED = (
    "source",
    "file",
    "fingerprint",
    "text",
    "picture",
    "mirrored",
    "checked",
    "copies",
    "marks",
)


def make_views(apps: Any, editor: Any) -> None:
    view = apps.get_model("store", "View")
    rows = apps.get_model("store", "Case").objects.order_by("pk").values("pk", *MOVED)
    view.objects.bulk_create((view(case_id=row["pk"], **row) for row in rows), batch_size=500)
    for statement in editor.connection.ops.sequence_reset_sql(no_style(), [view]):
        editor.execute(statement)


def complete_schedules(apps: Any, editor: Any) -> None:
    """A case that was included again did not reach the schedules made while it was excluded."""
    state, entry, case, assignment, item, stop = (
        apps.get_model("store", name)
        for name in ("State", "AuditEntry", "Case", "Assignment", "Item", "Stop")
    )
    entries = entry.objects.filter(action="cases included again").values_list("detail", flat=True)
    named = "".join(f", {detail.partition('. Reason: ')[0]}, " for detail in entries)
    included = dict(case.objects.filter(excluded=False).order_by("pk").values_list("pk", "code"))
    returned = [pk for pk, code in included.items() if f", {code}, " in named]
    if not (returned and (version := state.objects.get().version)):
        return
    questions = {each["name"].strip(): each for each in tomllib.loads(version.text)["question"]}
    for each in assignment.objects.order_by("pk"):
        items, question = item.objects.filter(assignment=each), questions[each.question]
        scheduled = {
            pk for pair in items.filter(role="main").values_list("left", "right") for pk in pair
        }
        if not (late := [pk for pk in returned if pk not in scheduled]):
            continue
        rng = np.random.default_rng(each.pk)
        shown: list = [(pk, None) for pk in rng.permutation(late).tolist()]
        if question["kind"] == "pair":
            shown = late_pairs(late, list(included), question.get("per_case", 3), rng)
        start = items.aggregate(last=models.Max("position", default=-1))["last"] + 1
        stopped = stop.objects.filter(question=each.question).exists()
        own = {"rater_id": each.rater_id, "assignment": each}
        own["stage"] = "withdrawn" if stopped else "waiting"
        item.objects.bulk_create(
            item(position=position, left_id=left, right_id=right, **own)
            for position, (left, right) in enumerate(shown, start)
        )
        if not stopped:
            each.planned = start + len(shown)
            each.save()


def check_constraints(apps: Any, editor: Any) -> None:
    """PostgreSQL alters no table while checks on new rows are pending."""
    editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = (("store", "0003_edits_and_marks"),)
    operations = (
        migrations.CreateModel(
            "View",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("case", models.ForeignKey("store.case", models.CASCADE, related_name="views")),
                ("name", models.TextField(default="")),
                ("conditions", models.JSONField(default=list)),
                ("position", models.PositiveIntegerField(default=0)),
                ("source", models.TextField()),
                ("file", models.TextField()),
                ("fingerprint", models.TextField(unique=True)),
                ("text", models.TextField(default="")),
                ("picture", models.TextField(default="")),
                ("display", models.JSONField(default=dict)),
                ("mirrored", models.BooleanField(default=False)),
                ("checked", models.BooleanField(default=False)),
                ("copies", models.JSONField(default=list)),
                ("marks", models.JSONField(default=list)),
                ("doubtful", models.BooleanField(default=False)),
                ("origin", models.JSONField(default=dict)),
            ],
        ),
        migrations.RunPython(make_views),
        migrations.RunPython(complete_schedules),
        migrations.RunPython(check_constraints),
        *(migrations.RemoveField("case", name) for name in MOVED),
        migrations.AddField("rater", "experience", models.FloatField(null=True)),
        migrations.AddField("rater", "order", models.PositiveIntegerField(null=True)),
        migrations.RemoveConstraint("assignment", "asked_once"),
        migrations.AddField("assignment", "round", models.PositiveIntegerField(default=0)),
        migrations.AddField("assignment", "reading", models.PositiveIntegerField(default=1)),
        migrations.AddField(
            "assignment",
            "lead",
            models.ForeignKey("store.assignment", models.PROTECT, null=True, related_name="+"),
        ),
        migrations.AddConstraint(
            "assignment",
            models.UniqueConstraint(fields=["rater", "question", "reading"], name="asked_once"),
        ),
    )
