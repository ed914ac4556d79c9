# ruff: noqa: RUF012
import django.utils.timezone
from django.db import migrations, models

import panelscale.store.models


def _id() -> tuple[str, models.Field]:
    return "id", models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Assignment",
            fields=[
                _id(),
                ("question", models.TextField()),
                ("planned", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                _id(),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.TextField()),
                ("action", models.TextField()),
                ("detail", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                _id(),
                ("code", models.TextField(unique=True)),
                ("source", models.TextField()),
                ("file", models.TextField()),
                ("fingerprint", models.TextField(unique=True)),
                ("text", models.TextField(default="")),
                ("picture", models.TextField(default="")),
                ("side", models.CharField(default="", max_length=5)),
                ("mirrored", models.BooleanField(default=False)),
                ("checked", models.BooleanField(default=False)),
                ("excluded", models.BooleanField(default=False)),
                ("details", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="ProtocolVersion",
            fields=[
                _id(),
                ("text", models.TextField()),
                ("reason", models.TextField(default="")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Rater",
            fields=[
                _id(),
                ("name", models.TextField(unique=True)),
                ("group", models.TextField(default="")),
                ("excluded", models.BooleanField(default=False)),
                ("excluded_for", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Stop",
            fields=[
                _id(),
                ("question", models.TextField(unique=True)),
                ("reliability", models.FloatField()),
                ("answers", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                _id(),
                (
                    "key",
                    models.CharField(
                        default=panelscale.store.models.random_key, max_length=24, unique=True
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("role", models.CharField(default="main", max_length=10)),
                ("pairing", models.CharField(default="random", max_length=10)),
                ("stage", models.CharField(default="waiting", max_length=10)),
                ("issued_at", models.DateTimeField(null=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=models.PROTECT,
                        related_name="items",
                        to="store.assignment",
                    ),
                ),
                (
                    "left",
                    models.ForeignKey(on_delete=models.PROTECT, related_name="+", to="store.case"),
                ),
                (
                    "right",
                    models.ForeignKey(
                        null=True, on_delete=models.PROTECT, related_name="+", to="store.case"
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=models.PROTECT,
                        related_name="items",
                        to="store.rater",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="rater",
            field=models.ForeignKey(
                on_delete=models.PROTECT, related_name="assignments", to="store.rater"
            ),
        ),
        migrations.CreateModel(
            name="State",
            fields=[
                _id(),
                ("phase", models.CharField(default="draft", max_length=10)),
                ("simulated", models.BooleanField(default=False)),
                (
                    "version",
                    models.ForeignKey(
                        null=True, on_delete=models.PROTECT, to="store.protocolversion"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consensus",
            fields=[
                _id(),
                ("question", models.TextField()),
                ("value", models.TextField()),
                ("among", models.JSONField(default=dict)),
                (
                    "case",
                    models.ForeignKey(on_delete=models.PROTECT, related_name="+", to="store.case"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("question", "case"), name="settled_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                _id(),
                ("key", models.CharField(max_length=64, unique=True)),
                ("value", models.TextField()),
                ("reason", models.TextField(default="")),
                ("seconds", models.FloatField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone", models.BooleanField(default=False)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=models.PROTECT, related_name="answers", to="store.item"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("undone", False)), fields=("item",), name="one_answer"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                _id(),
                (
                    "key",
                    models.CharField(
                        default=panelscale.store.models.random_key, max_length=24, unique=True
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("revoked", models.BooleanField(default=False)),
                (
                    "rater",
                    models.ForeignKey(
                        null=True, on_delete=models.PROTECT, related_name="links", to="store.rater"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("revoked", False)), fields=("rater",), name="one_link"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["rater", "stage", "assignment", "position"], name="queue"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("assignment", "position"), name="in_turn"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("rater", "question"), name="asked_once"),
        ),
    ]
