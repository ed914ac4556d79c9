"""How far a study has come."""

from dataclasses import dataclass

from django.db.models import Count, Q

from panelscale.store.models import Assignment, Case, Item, Link, Rater
from panelscale.store.study import Study


@dataclass(frozen=True)
class RaterStatus:
    name: str
    group: str
    has_link: bool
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
            rater.pk: RaterStatus(rater.name, rater.group, rater.pk in linked, [])
            for rater in Rater.objects.order_by("pk")
        }
        answered = Count("items", filter=Q(items__stage=Item.Stage.ANSWERED))
        assignments = Assignment.objects.filter(rater__in=raters).annotate(done=answered)
        rows = assignments.order_by("pk").values_list("rater", "question", "done", "planned")
        for rater, question, done, planned in rows:
            raters[rater].questions.append((question, done, planned))
        cases = Case.objects.filter(excluded=False).count()
    return Status(study.protocol().title, study.state().phase, cases, list(raters.values()))
