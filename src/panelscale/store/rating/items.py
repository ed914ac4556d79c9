"""Each rater's items: scheduled once, and issued a few ahead of the one on screen."""

from collections.abc import Iterable

from django.db.models import Q

from panelscale.data.names import natural_key
from panelscale.design import schedule
from panelscale.errors import InputError
from panelscale.store.database.queries import items_ahead, mark_issued
from panelscale.store.models import Assignment, Case, Item, Rater, Stop
from panelscale.store.protocol.schema import Protocol, Question

# Enough to hide a slow network from a quick rater.
ITEMS_AHEAD = 5
MOST_PAIRS = 100_000
# An item with an excluded case is passed over, for as long as the case is excluded.
SHOWABLE = Q(left__excluded=False) & ~Q(right__excluded=True)


def included_cases() -> dict[str, int]:
    """Each case's number, by code and in that order, so that importing's order leaves no trace."""
    included = Case.objects.filter(excluded=False).values_list("code", "pk")
    return dict(sorted(included, key=lambda case: natural_key(case[0])))


def assign_questions(protocol: Protocol, raters: Iterable[Rater]) -> None:
    """Schedule the questions that these raters lack. Call it inside `Study.change`."""
    cases = list(included_cases().values())
    for rater in raters:
        assigned = set(rater.assignments.values_list("question", flat=True))
        for question in protocol.questions_for(rater.group):
            if question.name not in assigned:
                _assign(rater, question, cases, protocol.seed)


def _assign(rater: Rater, question: Question, cases: list[int], seed: int) -> None:
    turn = Assignment.objects.filter(question=question.name).count()
    planned = plan_items(question, len(cases), turn, seed)
    stopped = Stop.objects.filter(question=question.name).exists()
    count, stage = (0, Item.Stage.WITHDRAWN) if stopped else (len(planned), Item.Stage.WAITING)
    assignment = rater.assignments.create(question=question.name, planned=count)
    Item.objects.bulk_create(
        Item(
            rater_id=rater.pk,
            assignment_id=assignment.pk,
            position=position,
            left_id=cases[item.cases[0]],
            right_id=cases[item.cases[1]] if question.kind == "pair" else None,
            role=item.role,
            stage=stage,
        )
        for position, item in enumerate(planned)
    )


def plan_items(question: Question, cases: int, turn: int, seed: int) -> list[schedule.Item]:
    """The schedule of the rater who is given `question` after `turn` others.

    Adaptive pairs later take the place of these random ones, so a rater never waits for a fit.
    """
    if question.kind == "pair" and cases * min(question.per_case, cases - 1) > 2 * MOST_PAIRS:
        raise InputError(
            f"Question {question.name}: {question.per_case} comparisons of each case give each "
            f"rater over {MOST_PAIRS:,} pairs. Ask for fewer."
        )
    shared: dict = {
        "rater": turn,
        "question": question.name,
        "seed": seed,
        "warm_up": question.warm_up,
        "repeats": question.repeats,
    }
    if question.kind == "pair":
        return schedule.pair_schedule(cases, question.per_case, **shared)
    return schedule.grade_schedule(cases, **shared)


def issue_items(rater_id: int) -> list[dict]:
    """The rater's next items. The first issue of each starts the clock that bounds its time."""
    rows = items_ahead(rater_id, ITEMS_AHEAD)
    for pk, issued, _ in rows:
        if not issued:
            mark_issued(pk)
    return [shown for _, _, shown in rows]
