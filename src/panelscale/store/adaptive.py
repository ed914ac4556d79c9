"""Adaptive pairs in a running study.

Every rater has a whole random schedule. A fit in the background puts better pairs in the places
just ahead of them, so one who outruns it gets random pairs and never waits.
"""

import zlib
from typing import NamedTuple

import pandas as pd
from django.db.models import Max, Q

from panelscale.comparisons.fit import fit_comparisons
from panelscale.data import Comparisons
from panelscale.design.adaptive import next_pairs
from panelscale.design.schedule import rest_between
from panelscale.store.answer_table import answer_table, counted_only, to_comparisons
from panelscale.store.answers import hold_raters
from panelscale.store.items import SHOWABLE
from panelscale.store.models import Assignment, Case, Item, Link, Phase, Stop
from panelscale.store.monitoring import pair_reliability
from panelscale.store.protocol import Question
from panelscale.store.stamps import Stamp, read_stamp
from panelscale.store.study import Study, audit

# Half a minute's work for the quickest rater.
MOST_AHEAD = 30
# A stopped question resumes this far under its target: not for the noise of the last few answers.
RESUME_MARGIN = 0.02


class Pair(NamedTuple):
    left: int
    right: int
    pairing: str

    @property
    def cases(self) -> frozenset[int]:
        return frozenset(self[:2])


class Chooser:
    """Call `refresh` again and again. It remembers only what saves it from needless fits."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._stamp: Stamp | None = None
        # By assignment, the last position that had been issued when its pairs were last chosen.
        self._chosen_at: dict[int, int] = {}

    def refresh(self) -> bool:
        """Bring every adaptive question up to date. False if there was nothing to do."""
        before, self._stamp = self._stamp, read_stamp(self.study)
        if before == self._stamp or self._stamp.phase != Phase.OPEN:
            return False
        decided = before is None or before.decisions != self._stamp.decisions
        with self.study.connected():
            protocol = self.study.protocol()
            cases = dict(Case.objects.filter(excluded=False).values_list("code", "pk"))
            for question in protocol.questions:
                if question.pairing == "adaptive" and len(cases) > 1:
                    self._refresh(question, cases, protocol.seed, decided)
        return True

    def _refresh(self, question: Question, cases: dict[str, int], seed: int, decided: bool) -> None:
        ahead = min(max(len(cases) // 2, 9), MOST_AHEAD)
        issued = Item.objects.filter(assignment__question=question.name, issued_at__isnull=False)
        reached = issued.filter(rater__excluded=False).values_list("assignment")
        due = {
            assignment: position
            for assignment, position in reached.annotate(Max("position"))
            if position - self._chosen_at.get(assignment, -ahead) >= ahead // 3
        }
        if not (due or decided):
            return
        rows = counted_only(answer_table(self.study, [question.name]))
        pairs = to_comparisons(question, rows, cases) if len(rows) else None
        if not _stop_or_resume(self.study, question, pairs) and due:
            seed = zlib.crc32(f"{seed} {question.name}".encode())
            chosen = _choose(question, cases, pairs, list(due), ahead, seed)
            for assignment in Assignment.objects.filter(pk__in=due).order_by("pk"):
                if items := _deal(assignment, chosen, ahead, rest_between(len(cases))):
                    _save(self.study, assignment, items)
        self._chosen_at |= due


def _choose(
    question: Question,
    cases: dict[str, int],
    pairs: Comparisons | None,
    due: list[int],
    ahead: int,
    seed: int,
) -> list[Pair]:
    waiting = Item.objects.filter(assignment__question=question.name, stage=Item.Stage.WAITING)
    promised = Q(issued_at__isnull=False) | (Q(pairing="adaptive") & ~Q(assignment__in=due))
    pending = waiting.filter(promised).values_list("left__code", "right__code")
    batch: pd.DataFrame = next_pairs(cases, pairs, ahead * len(due), seed, pending)
    rows = zip(batch["left"], batch["right"], batch["pairing"], strict=True)
    return [Pair(cases[left], cases[right], pairing) for left, right, pairing in rows]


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


def _stop_or_resume(study: Study, question: Question, pairs: Comparisons | None) -> bool:
    """Whether the question is now stopped."""
    stopped, target = Stop.objects.filter(question=question.name), question.stop_at_reliability
    reliability = _reliability(pairs) if target and pairs else 0.0
    if (stop := stopped.first()) is None:
        if not (target and pairs and reliability >= target):
            return False
        with study.change():
            Stop.objects.get_or_create(
                question=question.name, defaults={"reliability": reliability, "answers": len(pairs)}
            )
            _restage(question, Item.Stage.WAITING, Item.Stage.WITHDRAWN)
            audit("stopped", f"{question.name}: reliability {reliability:.3f}", "panelscale")
    elif not target or stop.reliability < target or reliability < target - RESUME_MARGIN:
        with study.change():
            stopped.delete()
            _restage(question, Item.Stage.WITHDRAWN, Item.Stage.WAITING)
            audit("resumed", question.name, "panelscale")
    return stopped.exists()


def _reliability(pairs: Comparisons) -> float:
    return pair_reliability(fit_comparisons(pairs)).value or 0.0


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
