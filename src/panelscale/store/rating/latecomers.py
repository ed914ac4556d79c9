"""Cases that are included after schedules were made without them."""

import numpy as np
from django.db.models import Max

from panelscale.design.schedule import Pair, late_pairs
from panelscale.store.models import Assignment, Item, Stop
from panelscale.store.protocol.schema import Protocol
from panelscale.store.rating.answers import hold_raters
from panelscale.store.rating.items import included_cases


def schedule_latecomers(protocol: Protocol, cases: list[int]) -> None:
    """Add each case to the end of every schedule that lacks it. Call it inside `Study.change`."""
    hold_raters()
    included = list(included_cases().values())
    stopped = set(Stop.objects.values_list("question", flat=True))
    pairs: dict[tuple[int, str], list[Pair]] = {}
    for assignment in Assignment.objects.order_by("pk"):
        question = protocol.question(assignment.question)
        main = assignment.items.exclude(role="warm_up").values_list("left", "right")
        scheduled = {case for pair in main for case in pair}
        if not (late := [case for case in cases if case not in scheduled]):
            continue
        shown: list[tuple[int, int | None]]
        rng = np.random.default_rng([protocol.seed, assignment.lead_id or assignment.pk, len(main)])
        if question.kind == "pair" and assignment.reading == 2:
            shown = [(right, left) for left, right in pairs[assignment.rater_id, question.name]]
        elif question.kind == "pair":
            pairs[assignment.rater_id, question.name] = late_pairs(
                late, included, question.per_case, rng
            )
            shown = [*pairs[assignment.rater_id, question.name]]
        else:
            shown = [(case, None) for case in rng.permutation(late).tolist()]
        start = assignment.items.aggregate(last=Max("position", default=-1))["last"] + 1
        stage = Item.Stage.WITHDRAWN if question.name in stopped else Item.Stage.WAITING
        Item.objects.bulk_create(
            Item(
                rater_id=assignment.rater_id,
                assignment=assignment,
                position=position,
                left_id=left,
                right_id=right,
                role="main" if assignment.reading == 1 else "repeat",
                stage=stage,
            )
            for position, (left, right) in enumerate(shown, start)
        )
        if stage == Item.Stage.WAITING:
            assignment.planned = start + len(shown)
            assignment.save()
