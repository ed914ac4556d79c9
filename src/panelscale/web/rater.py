"""The rater's page and what its script asks for. They reveal only pixels, texts and random keys."""

from collections.abc import Callable

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from panelscale.store.cases.pictures import example_path, picture_path
from panelscale.store.models import Link, Rater
from panelscale.store.protocol.schema import Protocol, Question
from panelscale.store.rating.answers import Refused, Retraction, Sitting, Submission, sit
from panelscale.store.rating.items import issued_picture
from panelscale.store.study import Study
from panelscale.web.access import for_rater
from panelscale.web.jobs.fits import keep_choosing_pairs
from panelscale.web.pictures import send_picture

_PLACES, _FORMS = ("left", "right"), ("screen", "full")


@for_rater
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    context = {"protocol": study.protocol(), "rater": link.rater, "demo": study.state().simulated}
    return render(request, "rate.html", context)


@for_rater
@require_POST
def next_items(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    """Where the rater stands: what comes next, their pace, and what they can undo."""
    with sit(study, link) as sitting:
        seconds, last = sitting.history()
        queue = _queue(study, sitting)
    asked = sitting.protocol.questions_for(Rater.objects.get(pk=sitting.rater_id).group)
    return JsonResponse(
        queue
        | {
            "asked": [sitting.protocol.questions.index(question) for question in asked],
            "seconds": seconds,
            "last": last and {"key": last[0], "item": describe_item(last[1], sitting.protocol)},
        }
    )


@for_rater
@require_POST
def answer(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    return _write(study, link, lambda s: s.answer(Submission.model_validate_json(request.body)))


@for_rater
@require_POST
def undo(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    return _write(study, link, lambda s: s.undo(Retraction.model_validate_json(request.body).undo))


def _write(study: Study, link: Link, action: Callable[[Sitting], None]) -> HttpResponse:
    """Reply only once the transaction is committed: the reply is what "saved" means."""
    with sit(study, link) as sitting:
        status, refusal = 200, None
        try:
            action(sitting)
        except Refused as error:
            status, refusal = 409, str(error)
        except ValidationError:
            status, refusal = 400, "That answer could not be read."
        queue = _queue(study, sitting)
    return JsonResponse(queue | {"refusal": refusal}, status=status)


def _queue(study: Study, sitting: Sitting) -> dict:
    keep_choosing_pairs(study, sitting.protocol, sitting.phase)
    items = [describe_item(item, sitting.protocol) for item in sitting.next_items()]
    return {"phase": sitting.phase, "items": items}


def describe_item(item: dict, protocol: Protocol) -> dict:
    question = protocol.question(item["assignment__question"])
    places = _PLACES if question.kind == "pair" else _PLACES[:1]
    return {
        "key": item["key"],
        "position": item["position"],
        "planned": item["assignment__planned"],
        "question": _describe_question(question, protocol.questions.index(question)),
        "cases": [
            {"text": text}
            if (text := item[f"{place}__text"])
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
    if place not in _PLACES or form not in _FORMS:
        raise Http404
    if not (stem := issued_picture(link, item, place)):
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
    if not name or not Rater.objects.filter(links=link, assignments__question=asked.name).exists():
        raise Http404
    return send_picture(example_path(study, name), "screen")
