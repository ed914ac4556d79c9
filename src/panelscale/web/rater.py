"""The rater's page and what its script asks for. They reveal only pixels, texts and random keys."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from panelscale.store.cases.pictures import example_path, picture_path
from panelscale.store.database.queries import issued_pictures
from panelscale.store.models import Link, Phase, Rater, State
from panelscale.store.protocol.schema import Protocol, Question
from panelscale.store.rating.answers import Refused, Retraction, Sitting, Submission, sit
from panelscale.store.study import Study
from panelscale.web.access import for_rater
from panelscale.web.jobs.fits import keep_choosing_pairs
from panelscale.web.pictures import send_picture

_PLACES, _FORMS = ("left", "right"), ("screen", "full")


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
    protocol = sitting.protocol
    asked = protocol.questions_for(Rater.objects.get(pk=sitting.rater_id).group)
    return {
        "asked": [protocol.questions.index(question) for question in asked],
        "seconds": sitting.viewing_times(),
        "given": [
            {"key": key, "item": describe_item(item, protocol)}
            for key, item in sitting.undoable()
            if item
        ],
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
        items = [describe_item(item, sitting.protocol) for item in sitting.next_items()]
    state = sitting.state
    keep_choosing_pairs(study, sitting.protocol, state.phase)
    queue = {"phase": state.phase, "edition": edition(state), "items": items}
    return JsonResponse(queue | outcome, status=status)


def edition(state: State) -> str:
    """Changes with any picture or example. One for each picture would give hidden repeats away."""
    return f"{state.version and state.version.pk}-{state.last_edit}"


def describe_item(item: dict, protocol: Protocol) -> dict:
    question = protocol.question(item["question"])
    places = _PLACES if question.kind == "pair" else _PLACES[:1]
    return {
        "key": item["key"],
        "position": item["position"],
        "planned": item["planned"],
        "question": _describe_question(question, protocol.questions.index(question)),
        "cases": [
            {"text": text}
            if (text := item[f"{place}_text"])
            else {"url": f"items/{item['key']}/{place}"}
            for place in places
        ],
    }


def _describe_question(question: Question, number: int) -> dict:
    choices = [
        {
            "value": grade.grade,
            "description": grade.description,
            "example": grade.example and f"examples/{number}/{place}",
        }
        for place, grade in enumerate(question.scale)
    ]
    return {
        "number": number,
        "kind": question.kind,
        "prompt": question.prompt,
        "lock": question.lock_seconds,
        "scale": choices,
    }


@for_rater
@require_safe
def picture(
    request: HttpRequest, study: Study, link: Link, item: str, place: str, form: str
) -> HttpResponse:
    if place not in _PLACES or form not in _FORMS or link.rater_id is None:
        raise Http404
    if not (stem := issued_pictures(link.rater_id, item)[_PLACES.index(place)]):
        raise Http404
    return send_picture(picture_path(study, stem, form), form)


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
    is_asked = Rater.objects.filter(links=link, assignments__question=asked.name).exists()
    if not (name and is_asked and study.state().phase == Phase.OPEN):
        raise Http404
    return send_picture(example_path(study, name), "screen")
