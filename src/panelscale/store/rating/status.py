"""How far a study has come."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Q

from panelscale.store.models import Answer, Assignment, AuditEntry, Case, Item, Link, Phase, Rater
from panelscale.store.rating.items import SHOWABLE
from panelscale.store.rating.rounds import start_of_next_round
from panelscale.store.study import Study


@dataclass(frozen=True)
class RaterStatus:
    pk: int
    name: str
    group: str
    experience: float | None
    has_link: bool
    excluded: bool
    excluded_for: str
    questions: list[tuple[str, int, int]]  # name, items answered, items planned
    # When their next round begins, if they are waiting for it.
    returns: datetime | None

    def has_work(self, question: str = "") -> bool:
        return any(
            done < planned for name, done, planned in self.questions if question in ("", name)
        )


@dataclass(frozen=True)
class Status:
    title: str
    phase: str
    cases: int
    raters: list[RaterStatus]


def read_status(study: Study) -> Status:
    with study.connected():
        linked = set(Link.objects.filter(revoked=False).values_list("rater_id", flat=True))
        answered = Q(stage=Item.Stage.ANSWERED)
        asked = Item.objects.filter(answered | Q(SHOWABLE, stage=Item.Stage.WAITING))
        rows = asked.values_list("assignment").annotate(
            done=Count("pk", filter=answered), planned=Count("pk")
        )
        counts = {assignment: (done, planned) for assignment, done, planned in rows}
        work: dict[int, dict[str, tuple[str, int, int]]] = defaultdict(dict)
        for each in Assignment.objects.order_by("pk"):
            name, done, planned = work[each.rater_id].get(each.question, (each.question, 0, 0))
            more = counts.get(each.pk, (0, 0))
            work[each.rater_id][name] = name, done + more[0], planned + more[1]
        protocol, raters = study.protocol(), []
        for r in Rater.objects.order_by("pk"):
            returns = start_of_next_round(protocol, r.pk)
            known = r.pk, r.name, r.group, r.experience, r.pk in linked, r.excluded, r.excluded_for
            raters.append(RaterStatus(*known, list(work[r.pk].values()), returns))
        cases = Case.objects.filter(excluded=False).count()
    return Status(protocol.title, study.state().phase, cases, raters)


def raters_to_call_back(study: Study, status: Status) -> list[tuple[str, datetime, list[str]]]:
    """What has given raters more work, when, and who of them has not answered since."""
    if status.phase != Phase.OPEN:
        return []
    with study.connected():
        last = dict(Answer.objects.values_list("item__rater").annotate(Max("at")))
        events = [
            (f"The question {entry.detail} was resumed", entry.at, entry.detail)
            for entry in AuditEntry.objects.filter(action="resumed")
        ]
        for words, entries in {
            "Cases were included again": AuditEntry.objects.filter(action="cases included again"),
            "A question was added": AuditEntry.objects.filter(
                action="amended", detail__startswith="added "
            ),
        }.items():
            events += [(words, entry.at, "") for entry in entries]
    calls, waiting = [], [each for each in status.raters if each.pk in last and not each.excluded]
    for words, at, question in sorted(events, key=lambda event: event[1], reverse=True):
        absent = [each for each in waiting if last[each.pk] < at and each.has_work(question)]
        waiting = [each for each in waiting if each not in absent]
        if absent:
            calls.append((words, at, [each.name for each in absent]))
    return calls
