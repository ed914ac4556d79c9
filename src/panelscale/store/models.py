"""What a study stores. The constraints here hold even with several servers on one database."""

import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone

from panelscale.data.spelling import fold
from panelscale.store.protocol.reading import parse_protocol
from panelscale.store.protocol.schema import Protocol


def random_key() -> str:
    return secrets.token_hex(12)


class ProtocolVersion(models.Model):
    """The protocol as frozen at opening, or as amended for `reason`."""

    text = models.TextField()
    reason = models.TextField(default="")
    at = models.DateTimeField(default=timezone.now)

    @property
    def protocol(self) -> Protocol:
        return parse_protocol(self.text)


class Phase(models.TextChoices):
    DRAFT = "draft"
    OPEN = "open"
    CLOSED = "closed"


class State(models.Model):
    """The one row that says where the study stands. The organiser's changes queue on its lock."""

    phase = models.CharField(max_length=10, default=Phase.DRAFT)
    version = models.ForeignKey(ProtocolVersion, models.PROTECT, null=True)
    simulated = models.BooleanField(default=False)
    # New whenever a picture is edited or excluded, so that pages drop those that they have loaded.
    last_edit = models.TextField(default="")


class Case(models.Model):
    """What is judged. `code` is its id in exports."""

    code = models.TextField(unique=True)
    side = models.CharField(max_length=5, default="")
    # Set on the contact sheet, which no table of cases overrules.
    side_by_hand = models.BooleanField(default=False)
    excluded = models.BooleanField(default=False)
    # The other columns of the organiser's table of cases, as text: patient and truth among them.
    details = models.JSONField(default=dict)

    views: "models.Manager[View]"


class View(models.Model):
    """One of a case's pictures, stacks or texts. `source` and `file` stay in the study."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="views")
    name = models.TextField(default="")
    # Those under which it is shown; none stands for all.
    conditions = models.JSONField(default=list)
    position = models.PositiveIntegerField(default=0)
    source = models.TextField()
    # For a stack, the first of its files.
    file = models.TextField()
    # Of the content as imported, so that a picture is known again after it has been edited.
    fingerprint = models.TextField(unique=True)
    text = models.TextField(default="")
    # The stem of the picture's files, new after every edit; empty for a text.
    picture = models.TextField(default="")
    # The fields of `images.encoding.Display`.
    display = models.JSONField(default=dict)
    mirrored = models.BooleanField(default=False)
    checked = models.BooleanField(default=False)
    # The other files that had the same content, by which a table may name it.
    copies = models.JSONField(default=list)
    # What the organiser should look at on the contact sheet; and must, if it is `doubtful`.
    marks = models.JSONField(default=list)
    doubtful = models.BooleanField(default=False)
    # From its DICOM tags: digests of the `study` and the `series`, and a `name` to propose.
    origin = models.JSONField(default=dict)

    case_id: int

    @property
    def is_stack(self) -> bool:
        return self.display.get("slices", 1) > 1

    @property
    def is_flipped(self) -> bool:
        """A mirrored stack of slices from the side has only been put in reverse order."""
        return self.mirrored and not self.display.get("sagittal")

    @property
    def rank(self) -> tuple:
        """For its place on the screen, which must not tell the order of importing."""
        return self.position, not self.picture, self.is_stack, fold(self.name), self.fingerprint

    def is_shown_under(self, condition: str) -> bool:
        return not (condition and self.conditions) or fold(condition) in map(fold, self.conditions)


class Rater(models.Model):
    name = models.TextField(unique=True)
    group = models.TextField(default="")
    experience = models.FloatField(null=True)  # in years
    # Which of the counterbalanced orders of the conditions they were given.
    order = models.PositiveIntegerField(null=True)
    excluded = models.BooleanField(default=False)
    excluded_for = models.TextField(default="")

    links: "models.Manager[Link]"
    assignments: "models.Manager[Assignment]"


class Link(models.Model):
    """A way in for a rater or, without one, the organiser. A rater's writes queue on its lock."""

    # Not secret: it is part of each address, and keeps apart two people who share a browser.
    key = models.CharField(max_length=24, unique=True, default=random_key)
    digest = models.CharField(max_length=64, unique=True)
    rater = models.ForeignKey(Rater, models.PROTECT, null=True, related_name="links")
    revoked = models.BooleanField(default=False)

    rater_id: int | None

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["rater"], condition=Q(revoked=False), name="one_link"),
        )


class Assignment(models.Model):
    """One question put to one rater, who works through assignments in the order of their ids."""

    rater = models.ForeignKey(Rater, models.PROTECT, related_name="assignments")
    question = models.TextField()
    planned = models.PositiveIntegerField()
    # The rater's rounds count from 0. Each has one condition and one reading, 1 or 2.
    round = models.PositiveIntegerField(default=0)
    reading = models.PositiveIntegerField(default=1)
    # For a question on another's screen: its items are answered with those at the same positions.
    lead = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")

    rater_id: int
    lead_id: int | None
    items: "models.Manager[Item]"

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["rater", "question", "reading"], name="asked_once"),
        )


class Item(models.Model):
    """One screen for one rater: a pair, or a single case in `left`."""

    class Stage(models.TextChoices):
        WAITING = "waiting"
        ANSWERED = "answered"
        WITHDRAWN = "withdrawn"  # not asked, while its question has a Stop

    key = models.CharField(max_length=24, unique=True, default=random_key)
    rater = models.ForeignKey(Rater, models.PROTECT, db_index=False, related_name="items")
    assignment = models.ForeignKey(Assignment, models.PROTECT, db_index=False, related_name="items")
    position = models.PositiveIntegerField()
    left = models.ForeignKey(Case, models.PROTECT, related_name="+")
    right = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    role = models.CharField(max_length=10, default="main")  # warm_up, main or repeat
    pairing = models.CharField(max_length=10, default="random")
    stage = models.CharField(max_length=10, default=Stage.WAITING)
    issued_at = models.DateTimeField(null=True)

    left_id: int
    right_id: int | None
    answers: "models.Manager[Answer]"

    class Meta:
        indexes = (models.Index(fields=["rater", "stage", "assignment", "position"], name="queue"),)
        constraints = (models.UniqueConstraint(fields=["assignment", "position"], name="in_turn"),)


class Answer(models.Model):
    """Never deleted. `value` is empty where the rater could not assess the item, for `reason`."""

    # Chosen by the browser, so that an answer sent twice is known for the same one.
    key = models.CharField(max_length=64, unique=True)
    item = models.ForeignKey(Item, models.PROTECT, related_name="answers")
    value = models.TextField()
    reason = models.TextField(default="")
    seconds = models.FloatField()
    at = models.DateTimeField(default=timezone.now)
    undone = models.BooleanField(default=False)

    item_id: int

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["item"], condition=Q(undone=False), name="one_answer"),
        )


class Consensus(models.Model):
    """The settled answer for a case on which raters disagreed. Their own answers stay."""

    question = models.TextField()
    case = models.ForeignKey(Case, models.PROTECT, related_name="+")
    value = models.TextField()
    # The answer of each rater, by name, as the organiser saw them when settling.
    among = models.JSONField(default=dict)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["question", "case"], name="settled_once"),)


class Stop(models.Model):
    """An adaptive question that is no longer asked, as it reached its target `reliability`."""

    question = models.TextField(unique=True)
    reliability = models.FloatField()
    answers = models.PositiveIntegerField()


class AuditEntry(models.Model):
    """The database refuses to change or delete these. They are exported, so name no files."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    action = models.TextField()
    detail = models.TextField(default="")
