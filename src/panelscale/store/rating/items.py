"""Each rater's items: scheduled once, and issued a few ahead of the one on screen."""

from collections.abc import Iterable

from django.db.models import Q

from panelscale.data.names import natural_key
from panelscale.design import schedule
from panelscale.errors import InputError
from panelscale.store.database.queries import Screen, items_ahead, mark_issued
from panelscale.store.models import Assignment, Case, Item, Rater, Stop
from panelscale.store.protocol.schema import Asked, Protocol, Question
from panelscale.store.rating.rounds import rounds_for, start_of_next_round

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
        earlier = list(rater.assignments.order_by("pk"))
        assigned = {(each.question, each.reading) for each in earlier}
        last = earlier[-1] if earlier else None
        for reading, condition in rounds_for(protocol, rater):
            for question in protocol.questions_for(rater.group):
                screen = protocol.screen_of(question)
                is_due = question.condition == condition and question is screen[0]
                if is_due and (question.name, reading) not in assigned:
                    number = 0
                    if last:  # a question that is added later comes in rounds of its own
                        before = last.reading, protocol.question(last.question).condition
                        number = last.round + (before != (reading, condition))
                    last = _assign(rater, screen, cases, protocol, number, reading)


def _assign(
    rater: Rater,
    screen: list[Asked],
    cases: list[int],
    protocol: Protocol,
    number: int,
    reading: int,
) -> Assignment:
    question = screen[0]
    if protocol.second_round:  # which repeats every item
        question = question.model_copy(update={"repeats": 0})
    turn = Assignment.objects.filter(question=question.name, reading=reading).count()
    planned = plan_items(question, len(cases), turn, protocol.seed)
    if reading == 2:
        planned = schedule.second_round(
            planned, rater=turn, question=question.name, seed=protocol.seed
        )
    stopped = Stop.objects.filter(question=question.name).exists()
    count, stage = (0, Item.Stage.WITHDRAWN) if stopped else (len(planned), Item.Stage.WAITING)
    assignments: list[Assignment] = []
    for each in screen:
        lead = assignments[0] if assignments else None
        assignments.append(
            rater.assignments.create(
                question=each.name, planned=count, round=number, reading=reading, lead=lead
            )
        )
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
        for assignment in assignments
        for position, item in enumerate(planned)
    )
    return assignments[0]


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


def issue_items(rater_id: int, protocol: Protocol) -> list[Screen]:
    """The rater's next items, all of one round; or none, while they wait for that round.

    The first issue of each starts the clock that bounds its time.
    """
    rows = items_ahead(rater_id, ITEMS_AHEAD)
    rows = [row for row in rows if row[2].round == rows[0][2].round]
    if rows and not rows[0][1] and start_of_next_round(protocol, rater_id):
        return []
    for pk, issued, _ in rows:
        if not issued:
            mark_issued(pk)
    return [screen for _, _, screen in rows]
