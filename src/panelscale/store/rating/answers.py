"""Storing and undoing answers. Sending either twice does no more than sending it once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from panelscale.store.database import queries
from panelscale.store.models import Answer, Item, Link, Phase, State
from panelscale.store.protocol.schema import Protocol
from panelscale.store.rating.items import SHOWABLE, issue_items
from panelscale.store.study import Study, audit

Key = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{16,64}$")]
Reason = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=500, pattern=r"^[^\x00]*$")
]
PACE_SAMPLE = 30
# How many answers a page is told of that its rater can go back through.
UNDO_DEPTH = 10


class Refused(Exception):
    """Nothing was stored, and sending it again will not help. The message is for the rater."""


class Revoked(Exception):
    """The link was revoked while its request waited."""


class Submission(BaseModel):
    """A `value`, or the `reason` why the item cannot be assessed."""

    model_config = ConfigDict(strict=True, extra="forbid")

    key: Key
    item: Key
    value: str = ""
    reason: Reason = ""
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Retraction(BaseModel):
    undo: Key


@dataclass(frozen=True)
class Sitting:
    """What one rater may do, inside one transaction."""

    rater_id: int
    state: State
    protocol: Protocol

    @property
    def is_open(self) -> bool:
        return self.state.phase == Phase.OPEN

    def next_items(self) -> list[dict]:
        return issue_items(self.rater_id) if self.is_open else []

    def answer(self, sent: Submission) -> None:
        if not (issued := queries.issued_item(self.rater_id, sent.item)):
            raise Refused("The item is not one of yours.")
        item, stage, name, issued_at = issued
        if stored := queries.stored_answer(sent.key):
            if stored != (item, sent.value):
                raise Refused("Another answer was saved under the same key.")
            return
        self._require_open()
        if stage != Item.Stage.WAITING:
            raise Refused("You had answered in another window, and the first answer stands.")
        question = self.protocol.question(name)
        if not (sent.value == "" if sent.reason else sent.value in question.answers):
            raise Refused("That is not one of the possible answers.")
        seconds = min(sent.seconds, max((timezone.now() - issued_at).total_seconds(), 0))
        # A picture that does not load can be passed over unseen.
        if sent.value and seconds < question.lock_seconds:
            raise Refused("That came too soon. Please look again.")
        Answer.objects.create(
            key=sent.key, item_id=item, value=sent.value, reason=sent.reason, seconds=seconds
        )
        queries.mark_answered(item)

    def undo(self, key: str) -> None:
        if self._answers().filter(key=key, undone=True).exists():
            return
        self._require_open()
        last = self._standing().first()
        if last is None or last.key != key:
            raise Refused("Answers can be undone only from the last one backwards.")
        Answer.objects.filter(pk=last.pk).update(undone=True)
        Item.objects.filter(pk=last.item_id).update(stage=Item.Stage.WAITING)
        item = last.item
        audit("undone", f"{item.assignment.question}, item {item.position + 1}", item.rater.name)

    def viewing_times(self) -> list[float]:
        """The latest, oldest first."""
        return list(self._answers().values_list("seconds", flat=True)[:PACE_SAMPLE])[::-1]

    def undoable(self) -> list[tuple[str, dict | None]]:
        """The key and the item of each answer that can be undone, oldest first."""
        latest = self._standing().values_list("key", "item")[:UNDO_DEPTH] if self.is_open else []
        return [(key, queries.shown_item(self.rater_id, item)) for key, item in latest][::-1]

    def _answers(self) -> QuerySet[Answer]:
        return Answer.objects.filter(item__rater=self.rater_id).order_by("-pk")

    def _standing(self) -> QuerySet[Answer]:
        shown = Item.objects.filter(SHOWABLE, rater=self.rater_id)
        return self._answers().filter(undone=False, item__in=shown)

    def _require_open(self) -> None:
        if not self.is_open:
            raise Refused("The study has closed.")


def hold_raters() -> None:
    """Wait for the sittings under way, and hold up new ones until this transaction ends."""
    list(Link.objects.select_for_update().filter(revoked=False).order_by("pk"))


@contextmanager
def sit(study: Study, link: Link) -> Iterator[Sitting]:
    """A rater's transaction. Their other tabs, a revocation and closing the study wait for it."""
    with study.transaction():
        held = queries.working_link(link.key, hold=True)
        if held is None or held.rater_id is None:
            raise Revoked
        state = study.state()
        protocol = state.version.protocol if state.version else study.written_protocol()
        yield Sitting(held.rater_id, state, protocol)
