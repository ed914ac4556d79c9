"""What a result was computed from, in a form that tells whether it still holds."""

import hashlib
from typing import NamedTuple

from django.db.models import Count, Q

from panelscale import __version__
from panelscale.store.models import Answer, AuditEntry, Case, Consensus, Rater, Stop, View
from panelscale.store.study import Study


class Stamp(NamedTuple):
    """A result under other `decisions` is void. One with fewer answers is only behind."""

    decisions: str
    # Answers are never deleted nor an undoing undone, so these two counts tell any two sets apart.
    answers: int
    undone: int
    phase: str
    stopped: int


def read_stamp(study: Study) -> Stamp:
    with study.connected():
        state = study.state()
        decisions = [
            __version__,
            state.version and state.version.pk,
            *Case.objects.order_by("pk").values_list("code", "side", "excluded", "details"),
            *View.objects.order_by("pk").values_list("picture"),
            AuditEntry.objects.filter(action="rater described").count(),
            *Rater.objects.filter(excluded=True).order_by("pk").values_list("pk", "excluded_for"),
            *Consensus.objects.order_by("pk").values_list("pk", "value", "among"),
        ]
        counts = Answer.objects.aggregate(
            all=Count("pk"), undone=Count("pk", filter=Q(undone=True))
        )
        digest = hashlib.sha256(repr(decisions).encode()).hexdigest()
        return Stamp(digest, counts["all"], counts["undone"], state.phase, Stop.objects.count())
