"""The rater's page and what its script asks for. They reveal only pixels, texts and random keys."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from panelscale.store.cases.pictures import example_path
from panelscale.store.database.queries import Screen, views_of, visible_item
from panelscale.store.models import Link, Phase, Rater, State, View
from panelscale.store.protocol.schema import Asked, Protocol
from panelscale.store.rating.answers import Refused, Retraction, Sitting, Submission, sit
from panelscale.store.rating.rounds import start_of_next_round
from panelscale.store.study import Study
from panelscale.web.access import for_rater
from panelscale.web.jobs.fits import keep_choosing_pairs
from panelscale.web.pictures import describe_stored, send_picture, send_view


@for_rater
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    context = {
        "protocol": study.protocol(),
        "rater": link.rater,
        # The same for each of the rater's links, so that a new one sends what an old one left.
        "outbox": salted_hmac("outbox", str(link.rater_id)).hexdigest(),
        "demo": study.state().simulated,
    }
    return render(request, "rate.html", context)


@for_rater
@require_POST
def next_items(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    return _reply(study, link, _standing)


def _standing(sitting: Sitting) -> dict[str, Any]:
    """The rater's questions, their pace, and what they can undo."""
    protocol, rater = sitting.protocol, Rater.objects.get(pk=sitting.rater_id)
    undoable = {key: item for key, item in sitting.undoable() if item}
    items = describe_items(list(undoable.values()), protocol)
    return {
        "asked": sorted({question.screen for question in protocol.questions_for(rater.group)}),
        "rounds": rater.assignments.aggregate(last=Max("round", default=0))["last"] + 1,
        "seconds": sitting.viewing_times(),
        "given": [{"key": key, "item": item} for key, item in zip(undoable, items, strict=True)],
    }


@for_rater
@require_POST
def answer(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    return _reply(study, link, lambda s: s.answer(Submission.model_validate_json(request.body)))


@for_rater
@require_POST
def undo(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    return _reply(study, link, lambda s: s.undo(Retraction.model_validate_json(request.body).undo))


def _reply(study: Study, link: Link, action: Callable[[Sitting], dict | None]) -> HttpResponse:
    """Reply only once the transaction is committed: the reply is what "saved" means."""
    with sit(study, link) as sitting:
        try:
            status, outcome = 200, action(sitting) or {}
        except Refused as error:
            status, outcome = 409, {"refusal": str(error)}
        except ValidationError:
            status, outcome = 400, {"refusal": "The answer could not be read."}
        items = describe_items(sitting.next_items(), sitting.protocol)
        returns = None if items else start_of_next_round(sitting.protocol, sitting.rater_id)
    state = sitting.state
    keep_choosing_pairs(study, sitting.protocol, state.phase)
    queue = {"phase": state.phase, "edition": edition(state), "items": items, "returns": returns}
    return JsonResponse(queue | outcome, status=status)


def edition(state: State) -> str:
    """Changes with any picture or example. One for each picture would give hidden repeats away."""
    return f"{state.version and state.version.pk}-{state.last_edit}"


def shown_views(screen: Screen, protocol: Protocol, views: list[View]) -> list[tuple[int, View]]:
    """Those of `views` that are on the screen, each with its place: left or right."""
    condition = protocol.question(screen.question).condition
    return [
        (place, view)
        for place, case in enumerate((screen.left, screen.right))
        for view in views
        if view.case_id == case and view.is_shown_under(condition)
    ]


def describe_items(screens: Sequence[Screen], protocol: Protocol) -> list[dict]:
    """A condition's name is not told, as it may be what the rater must not know."""
    views = views_of({case for each in screens for case in (each.left, each.right) if case})
    instructions = {each.name: each.instructions for each in protocol.conditions}

    def describe(screen: Screen) -> dict:
        question, shown = protocol.question(screen.question), shown_views(screen, protocol, views)
        return {
            "key": screen.key,
            "position": screen.position,
            "planned": screen.planned,
            "round": screen.round,
            "instructions": instructions.get(question.condition),
            "screen": question.screen,
            "lock": question.lock_seconds,
            "questions": [_describe_question(each) for each in protocol.screen_of(question)],
            "views": [
                describe_stored(place, view, f"items/{screen.key}/{number}")
                for number, (place, view) in enumerate(shown)
            ],
        }

    return list(map(describe, screens))


def _describe_question(question: Asked) -> dict:
    choices = [
        {
            "value": grade.grade,
            "description": grade.description,
            "example": grade.example and f"examples/{question.number}/{place}",
            "group": grade.group,
        }
        for place, grade in enumerate(question.scale)
    ]
    described = {"kind": question.kind, "prompt": question.prompt, "scale": choices}
    return described | {
        "unit": question.symbol,
        "range": question.range,
        "measure": question.measure,
    }


@for_rater
@require_safe
def picture(
    request: HttpRequest, study: Study, link: Link, item: str, view: int, form: str
) -> HttpResponse:
    if link.rater_id is None or not (screen := visible_item(link.rater_id, item)):
        raise Http404
    return send_shown(request, study, screen, view, form)


def send_shown(
    request: HttpRequest, study: Study, screen: Screen, view: int, form: str
) -> HttpResponse:
    views = views_of([case for case in (screen.left, screen.right) if case])
    if view >= len(shown := shown_views(screen, study.protocol(), views)):
        raise Http404
    return send_view(request, study, shown[view][1], form)


@for_rater
@require_safe
def example(
    request: HttpRequest, study: Study, link: Link, question: int, grade: int
) -> HttpResponse:
    protocol = study.protocol()
    try:
        asked = protocol.questions[question]
        name = asked.scale[grade].example
    except IndexError:
        raise Http404 from None
    names = [each.name for each in protocol.asked if each.number == question]
    is_asked = Rater.objects.filter(links=link, assignments__question__in=names).exists()
    if not (name and is_asked and study.state().phase == Phase.OPEN):
        raise Http404
    return send_picture(example_path(study, name), "screen")
