"""What all of the organiser's pages share: their frame, and the word on what was just done."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from panelscale.errors import InputError
from panelscale.store.models import Link
from panelscale.store.study import Study
from panelscale.web.access import View, for_organiser

# Each page's path below the organiser's home, and its label.
MENU = {
    "Prepare": {
        "": "Overview",
        "questions": "Questions",
        "cases": "Add cases",
        "pictures": "Check pictures",
        "raters": "Raters",
    },
    "Follow": {"progress": "Progress", "consensus": "Consensus"},
    "Finish": {"report": "Report", "downloads": "Downloads"},
}
# So that it fits in a cookie.
_LONGEST_NOTICE = 1200


def home_of(link: Link) -> str:
    return reverse("organise", args=[link.key])


def render_page(
    request: HttpRequest,
    study: Study,
    link: Link,
    template: str,
    context: Mapping[str, Any] | None = None,
    status: int = 200,
) -> HttpResponse:
    """Render a template that extends organiser/base.html."""
    home = home_of(link)
    frame: dict[str, Any] = {
        "home": home,
        "key": link.key,
        "menu": MENU,
        "here": request.path.removeprefix(home).partition("/")[0],
        "protocol": study.protocol(),
        "phase": study.state().phase,
    }
    notices = {each.level_tag: each.message for each in messages.get_messages(request)}
    frame |= {"done": notices.get("success"), "problem": notices.get("error")}
    return render(request, template, frame | dict(context or {}), status=status)


def go_to(
    request: HttpRequest, link: Link, page: str, done: str = "", problem: str = ""
) -> HttpResponse:
    """Redirect to a path below the organiser's home, which then says what happened."""
    messages.success(request, done[:_LONGEST_NOTICE])
    messages.error(request, problem[:_LONGEST_NOTICE])
    return redirect(home_of(link) + page)


def action(page: str) -> Callable[[Callable[..., str]], View]:
    """For what a button does. The view returns a sentence on what it did, or raises InputError;
    either is then shown on `page`."""

    def decorate(view: Callable[..., str]) -> View:
        @for_organiser
        @require_POST
        @wraps(view)
        def act(request: HttpRequest, study: Study, link: Link, **parts: object) -> HttpResponse:
            try:
                return go_to(request, link, page, view(request, study, link, **parts))
            except InputError as error:
                return go_to(request, link, page, problem=str(error))

        return act

    return decorate


def for_script(view: Callable[..., Mapping[str, Any]]) -> View:
    """For what a page's script posts. The reply is what the view returns, or the problem."""

    @for_organiser
    @require_POST
    @wraps(view)
    def reply(request: HttpRequest, study: Study, link: Link, **parts: object) -> HttpResponse:
        try:
            content = view(request, study, link, **parts)
            return JsonResponse(content, status=409 if "problem" in content else 200)
        except InputError as error:
            return JsonResponse({"problem": str(error)}, status=409)
        except ValidationError as error:
            fault = error.errors()[0]["msg"].removeprefix("Value error, ")
            return JsonResponse({"problem": fault}, status=400)

    return reply
