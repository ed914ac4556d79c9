"""Storing and undoing answers. Sending either twice does no more than sending it once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from panelscale.store.models import Answer, Item, Link, Phase
from panelscale.store.protocol.schema import Protocol
from panelscale.store.rating.items import SHOWABLE, SHOWN, issue_items
from panelscale.store.study import Study, audit

Key = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{16,64}$")]
Reason = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=500, pattern=r"^[^\x00]*$")
]
PACE_SAMPLE = 30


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
    phase: str
    protocol: Protocol

    def next_items(self) -> list[dict]:
        return issue_items(self.rater_id) if self.phase == Phase.OPEN else []

    def answer(self, sent: Submission) -> None:
        issued = Item.objects.filter(key=sent.item, rater=self.rater_id, issued_at__isnull=False)
        found = issued.values_list("pk", "stage", "issued_at", "assignment__question")
        if not found:
            raise Refused("That item is not one of yours.")
        ((item, stage, issued_at, name),) = found
        if stored := list(Answer.objects.filter(key=sent.key).values_list("item", "value")):
            if stored != [(item, sent.value)]:
                raise Refused("Another answer was saved under the same key.")
            return
        self._require_open()
        if stage != Item.Stage.WAITING:
            raise Refused("That item had been answered in another window. The first answer stands.")
        question = self.protocol.question(name)
        if not (sent.value == "" if sent.reason else sent.value in question.answers):
            raise Refused("That is not one of the possible answers.")
        seconds = min(sent.seconds, max((timezone.now() - issued_at).total_seconds(), 0))
        if seconds < question.lock_seconds:
            raise Refused("That answer came too soon. Please look again.")
        Answer.objects.create(
            key=sent.key, item_id=item, value=sent.value, reason=sent.reason, seconds=seconds
        )
        Item.objects.filter(pk=item).update(stage=Item.Stage.ANSWERED)

    def undo(self, key: str) -> None:
        if Answer.objects.filter(key=key, item__rater_id=self.rater_id, undone=True).exists():
            return
        self._require_open()
        last = next(iter(self._latest_answers(1)), None)
        if last is None or last.key != key:
            raise Refused("Only your last answer can be undone.")
        Answer.objects.filter(pk=last.pk).update(undone=True)
        Item.objects.filter(pk=last.item_id).update(stage=Item.Stage.WAITING)
        item = last.item
        audit("undone", f"{item.assignment.question}, item {item.position + 1}", item.rater.name)

    def history(self) -> tuple[list[float], tuple[str, dict] | None]:
        """The latest viewing times; and the key and item of the answer that can be undone."""
        latest = self._latest_answers(PACE_SAMPLE)
        seconds = [answer.seconds for answer in reversed(latest)]
        if not latest or latest[0].undone or self.phase != Phase.OPEN:
            return seconds, None
        item = Item.objects.filter(SHOWABLE, pk=latest[0].item_id).values(*SHOWN).first()
        return seconds, (latest[0].key, dict(item)) if item else None

    def _latest_answers(self, count: int) -> list[Answer]:
        return list(Answer.objects.filter(item__rater_id=self.rater_id).order_by("-pk")[:count])

    def _require_open(self) -> None:
        if self.phase != Phase.OPEN:
            raise Refused("The study has closed, so your last answer was not saved.")


def hold_raters() -> None:
    """Wait for the sittings under way, and hold up new ones until this transaction ends."""
    list(Link.objects.select_for_update().filter(revoked=False).order_by("pk"))


@contextmanager
def sit(study: Study, link: Link) -> Iterator[Sitting]:
    """A rater's transaction. Their other tabs, a revocation and closing the study wait for it."""
    with study.transaction():
        held = Link.objects.select_for_update().filter(pk=link.pk, revoked=False)
        rater_id = held.values_list("rater", flat=True).first()
        if rater_id is None:
            raise Revoked
        state = study.state()
        protocol = state.version.protocol if state.version else study.written_protocol()
        yield Sitting(rater_id, state.phase, protocol)
