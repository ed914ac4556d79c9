"""Adaptive pairs in a running study.

Every rater has a whole random schedule. A fit in the background puts better pairs in the places
just ahead of them, so one who outruns it gets random pairs and never waits.
"""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Max, Q

from panelscale.design.schedule import rest_between
from panelscale.store.models import Assignment, Item, Link, Stop
from panelscale.store.protocol.schema import Question
from panelscale.store.rating.answers import hold_raters
from panelscale.store.rating.items import SHOWABLE
from panelscale.store.study import Study, audit


class Pair(NamedTuple):
    left: int
    right: int
    pairing: str

    @property
    def cases(self) -> frozenset[int]:
        return frozenset(self[:2])


def positions_reached(question: Question) -> dict[int, int]:
    """By assignment, the last position that has been issued to a rater who counts."""
    issued = Item.objects.filter(assignment__question=question.name, issued_at__isnull=False)
    reached = issued.filter(rater__excluded=False).values_list("assignment")
    return dict(reached.annotate(Max("position")))


def promised_pairs(question: Question, due: Collection[int]) -> list[tuple[str, str]]:
    """The pairs that will be answered whatever is chosen now for the assignments in `due`."""
    waiting = Item.objects.filter(assignment__question=question.name, stage=Item.Stage.WAITING)
    promised = Q(issued_at__isnull=False) | (Q(pairing="adaptive") & ~Q(assignment__in=due))
    return list(waiting.filter(promised).values_list("left__code", "right__code"))


def deal(study: Study, chosen: list[Pair], due: Collection[int], ahead: int, cases: int) -> None:
    """Share the pairs out among the next `ahead` items of each assignment in `due`."""
    for assignment in Assignment.objects.filter(pk__in=due).order_by("pk"):
        if items := _deal(assignment, chosen, ahead, rest_between(cases)):
            _save(study, assignment, items)


def _deal(assignment: Assignment, chosen: list[Pair], ahead: int, rest: int) -> list[Item]:
    """Move pairs from `chosen` into the rater's next items, if the rater has them nowhere else."""
    items = assignment.items.order_by("position")
    scheduled = list(items.values_list("left", "right", "role"))
    shown = [frozenset(row[:2]) for row in scheduled]
    taken = set(shown)
    # A hidden repeat needs its first showing.
    repeated = {frozenset(row[:2]) for row in scheduled if row[2] == "repeat"}
    free = items.filter(SHOWABLE, stage=Item.Stage.WAITING, issued_at=None, role="main")
    changed = []
    for item in free[:ahead]:
        if shown[item.position] in repeated:
            continue
        recent = set().union(*shown[max(item.position - rest, 0) : item.position])
        fitting = (p for p in chosen if p.cases not in taken and recent.isdisjoint(p.cases))
        if pair := next(fitting, None):
            chosen.remove(pair)
            taken.add(pair.cases)
            shown[item.position] = pair.cases
            item.left_id, item.right_id, item.pairing = pair
            changed.append(item)
    return changed


def _save(study: Study, assignment: Assignment, items: list[Item]) -> None:
    """Brief, as raters wait for it. What has been issued or dealt meanwhile is left alone."""
    cases = {case for item in items for case in (item.left_id, item.right_id)}
    rivals = assignment.items.filter(left__in=cases, right__in=cases).values_list("left", "right")
    unissued = Item.objects.filter(pk__in=[item.pk for item in items], issued_at=None)
    links = Link.objects.select_for_update().filter(rater=assignment.rater_id, revoked=False)
    with study.transaction():
        # The rater's own requests queue on this lock, so no item is issued while it changes.
        if links:
            taken, free = set(map(frozenset, rivals)), set(unissued.values_list("pk", flat=True))
            Item.objects.bulk_create(
                [i for i in items if i.pk in free and {i.left_id, i.right_id} not in taken],
                update_conflicts=True,
                unique_fields=["pk"],
                update_fields=Pair._fields,
            )


def stop_of(question: Question) -> Stop | None:
    return Stop.objects.filter(question=question.name).first()


def stop(study: Study, question: Question, reliability: float, answers: int) -> None:
    with study.change():
        Stop.objects.get_or_create(
            question=question.name, defaults={"reliability": reliability, "answers": answers}
        )
        _restage(question, Item.Stage.WAITING, Item.Stage.WITHDRAWN)
        audit("stopped", f"{question.name}: reliability {reliability:.3f}", "panelscale")


def resume(study: Study, question: Question) -> None:
    with study.change():
        Stop.objects.filter(question=question.name).delete()
        _restage(question, Item.Stage.WITHDRAWN, Item.Stage.WAITING)
        audit("resumed", question.name, "panelscale")


def _restage(question: Question, before: str, after: str) -> None:
    """Move the items not yet issued. A rater finishes the few that are already on their way."""
    hold_raters()
    assignments = Assignment.objects.filter(question=question.name)
    Item.objects.filter(assignment__in=assignments, stage=before, issued_at=None).update(
        stage=after
    )
    last = Max("items__position", filter=~Q(items__stage=Item.Stage.WITHDRAWN), default=-1)
    for pk, position in assignments.annotate(last=last).values_list("pk", "last"):
        assignments.filter(pk=pk).update(planned=position + 1)
