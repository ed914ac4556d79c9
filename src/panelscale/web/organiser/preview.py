"""The rater's own page, for one question. Nothing is stored: the place is kept in a cookie."""

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from panelscale.errors import InputError
from panelscale.store.cases.pictures import example_path, save_examples
from panelscale.store.database.queries import Screen
from panelscale.store.models import Case, Link, Phase
from panelscale.store.protocol.schema import Asked
from panelscale.store.rating.answers import UNDO_DEPTH
from panelscale.store.rating.items import ITEMS_AHEAD, plan_items
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.organiser.pages import go_to, home_of
from panelscale.web.organiser.questions import find_question
from panelscale.web.pictures import send_picture
from panelscale.web.rater import describe_items, edition, send_shown

_PLACE = "panelscale_preview"


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link, number: int) -> HttpResponse:
    try:
        _items(study, number, 0, 1)
        if study.state().phase == Phase.DRAFT:
            save_examples(study, _screen(study, number))
    except InputError as error:
        return go_to(request, link, "questions", problem=str(error))
    context = {"protocol": study.protocol(), "rater": {"name": "organiser"}, "home": home_of(link)}
    context["outbox"] = f"preview {number}"
    return _remember(render(request, "organiser/preview.html", context), link, number, 0)


def _remember(response: HttpResponse, link: Link, number: int, place: int) -> HttpResponse:
    path = f"{home_of(link)}preview/{number}/"
    response.set_signed_cookie(_PLACE, str(place), path=path, httponly=True, samesite="Lax")
    return response


def _screen(study: Study, number: int) -> list[Asked]:
    protocol = study.protocol()
    if number >= len(protocol.asked):
        raise Http404
    return protocol.screen_of(protocol.asked[number])


def _items(study: Study, number: int, start: int, stop: int) -> list[dict]:
    protocol, question = study.protocol(), _screen(study, number)[0]
    cases = list(Case.objects.filter(excluded=False).order_by("code").values_list("pk", flat=True))
    if not cases:
        raise InputError("Add some cases first: a preview shows them as raters will see them.")
    planned = plan_items(question, len(cases), 0, protocol.seed)
    screens = []
    for position, item in enumerate(planned[start:stop], start):
        left, right, *_ = *(cases[place] for place in item.cases), 0
        key = f"{position}-{left}-{right}"
        screens.append(Screen(key, position, question.name, len(planned), 0, left, right))
    return describe_items(screens, protocol)


def _move(request: HttpRequest, study: Study, link: Link, number: int, by: int) -> HttpResponse:
    place = max(int(request.get_signed_cookie(_PLACE, default=0) or 0) + by, 0)
    behind = min(place, UNDO_DEPTH)
    items = _items(study, number, place - behind, place + ITEMS_AHEAD)
    reply = {
        "phase": Phase.OPEN,
        "edition": edition(study.state()),
        "items": items[behind:],
        "asked": [number],
        "rounds": 1,
        "seconds": [],
        "given": [{"key": item["key"], "item": item} for item in items[:behind]],
    }
    return _remember(JsonResponse(reply), link, number, place)


@for_organiser
@require_POST
def next_items(request: HttpRequest, study: Study, link: Link, number: int) -> HttpResponse:
    return _move(request, study, link, number, 0)


@for_organiser
@require_POST
def answer(request: HttpRequest, study: Study, link: Link, number: int) -> HttpResponse:
    return _move(request, study, link, number, 1)


@for_organiser
@require_POST
def undo(request: HttpRequest, study: Study, link: Link, number: int) -> HttpResponse:
    return _move(request, study, link, number, -1)


@for_organiser
@require_safe
def picture(
    request: HttpRequest, study: Study, link: Link, number: int, view: int, form: str, **item: int
) -> HttpResponse:
    screen = Screen("", 0, _screen(study, number)[0].name, 0, 0, item["left"], item["right"])
    return send_shown(request, study, screen, view, form)


@for_organiser
@require_safe
def example(
    request: HttpRequest, study: Study, link: Link, number: int, question: int, grade: int
) -> HttpResponse:
    scale = find_question(study, question).scale
    if grade >= len(scale) or not (name := scale[grade].example):
        raise Http404
    return send_picture(example_path(study, name), "screen")
