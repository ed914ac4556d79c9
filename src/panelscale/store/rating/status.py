"""How far a study has come."""

from dataclasses import dataclass

from django.db.models import Count, Q

from panelscale.store.models import Assignment, Case, Item, Link, Rater
from panelscale.store.rating.items import SHOWABLE
from panelscale.store.study import Study


@dataclass(frozen=True)
class RaterStatus:
    pk: int
    name: str
    group: str
    has_link: bool
    excluded: bool
    excluded_for: str
    questions: list[tuple[str, int, int]]  # name, items answered, items planned


@dataclass(frozen=True)
class Status:
    title: str
    phase: str
    cases: int
    raters: list[RaterStatus]


def read_status(study: Study) -> Status:
    with study.connected():
        linked = set(Link.objects.filter(revoked=False).values_list("rater_id", flat=True))
        raters = {
            r.pk: RaterStatus(r.pk, r.name, r.group, r.pk in linked, r.excluded, r.excluded_for, [])
            for r in Rater.objects.order_by("pk")
        }
        answered = Q(stage=Item.Stage.ANSWERED)
        asked = Item.objects.filter(answered | Q(SHOWABLE, stage=Item.Stage.WAITING))
        rows = asked.values_list("assignment").annotate(
            done=Count("pk", filter=answered), planned=Count("pk")
        )
        counts = {assignment: (done, planned) for assignment, done, planned in rows}
        for each in Assignment.objects.filter(rater__in=raters).order_by("pk"):
            raters[each.rater_id].questions.append((each.question, *counts.get(each.pk, (0, 0))))
        cases = Case.objects.filter(excluded=False).count()
    return Status(study.protocol().title, study.state().phase, cases, list(raters.values()))
