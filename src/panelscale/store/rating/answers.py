"""Storing and undoing answers. Sending either twice does no more than sending it once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from panelscale.store.database import queries
from panelscale.store.database.queries import Screen
from panelscale.store.models import Answer, Item, Link, Phase, State, random_key
from panelscale.store.protocol.schema import Protocol
from panelscale.store.rating.items import SHOWABLE, issue_items
from panelscale.store.rating.rounds import round_reached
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
    """A `value`, and `others` for further questions on its screen. Any that are empty cannot be
    assessed, for `reason`."""

    model_config = ConfigDict(strict=True, extra="forbid")

    key: Key
    item: Key
    value: str = ""
    others: list[str] = []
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

    def next_items(self) -> list[Screen]:
        return issue_items(self.rater_id, self.protocol) if self.is_open else []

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
        screen = self.protocol.screen_of(self.protocol.question(name))
        values = [sent.value, *(sent.others or [""] * (len(screen) - 1))]
        possible = len(values) == len(screen) and bool(sent.reason) != all(values)
        if not possible or any(v and not q.allows(v) for q, v in zip(screen, values, strict=True)):
            raise Refused("That is not one of the possible answers.")
        seconds = min(sent.seconds, max((timezone.now() - issued_at).total_seconds(), 0))
        # A picture that does not load can be passed over unseen.
        if any(values) and seconds < screen[0].lock_seconds:
            raise Refused("That came too soon. Please look again.")
        items = [item, *(_beside(item) if len(screen) > 1 else ())]
        for pk, value in zip(items, values, strict=True):
            key, reason = sent.key if pk == item else random_key(), "" if value else sent.reason
            Answer.objects.create(key=key, item_id=pk, value=value, reason=reason, seconds=seconds)
            queries.mark_answered(pk)

    def undo(self, key: str) -> None:
        if self._answers().filter(key=key, undone=True).exists():
            return
        self._require_open()
        last = self._standing().first()
        if last is None or last.key != key:
            raise Refused("Answers can be undone only from the last one backwards.")
        items = [last.item_id, *_beside(last.item_id)]
        Answer.objects.filter(item__in=items).update(undone=True)
        Item.objects.filter(pk__in=items).update(stage=Item.Stage.WAITING)
        item = last.item
        audit("undone", f"{item.assignment.question}, item {item.position + 1}", item.rater.name)

    def viewing_times(self) -> list[float]:
        """The latest, oldest first."""
        return list(self._answers().values_list("seconds", flat=True)[:PACE_SAMPLE])[::-1]

    def undoable(self) -> list[tuple[str, Screen | None]]:
        """The key and the item of each answer that can be undone, oldest first."""
        latest = self._standing().values_list("key", "item")[:UNDO_DEPTH] if self.is_open else []
        return [(key, queries.shown_item(self.rater_id, item)) for key, item in latest][::-1]

    def _answers(self) -> QuerySet[Answer]:
        """One for each screen."""
        own = Answer.objects.filter(item__rater=self.rater_id, item__assignment__lead=None)
        return own.order_by("-pk")

    def _standing(self) -> QuerySet[Answer]:
        shown = Item.objects.filter(SHOWABLE, rater=self.rater_id)
        if self.protocol.has_rounds:  # what the next round shows must not change the last one
            shown = shown.filter(assignment__round=round_reached(self.rater_id))
        return self._answers().filter(undone=False, item__in=shown)

    def _require_open(self) -> None:
        if not self.is_open:
            raise Refused("The study has closed.")


def _beside(item: int) -> list[int]:
    """The items of the other questions on its screen, in their order."""
    lead, position = Item.objects.values_list("assignment", "position").get(pk=item)
    others = Item.objects.filter(assignment__lead=lead, position=position)
    return list(others.order_by("assignment").values_list("pk", flat=True))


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
