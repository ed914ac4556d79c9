"""What all of the organiser's pages share: their frame, and the word on what was just done."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any
from urllib.parse import quote, unquote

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
_NOTICE = "panelscale_notice"
# In bytes. A cookie holds 4,096, and quoting makes three of one.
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
    kind, _, words = request.get_signed_cookie(_NOTICE, default=" ", salt=link.key).partition(" ")
    frame = {
        "home": home,
        "key": link.key,
        "menu": MENU,
        "here": request.path.removeprefix(home).partition("/")[0],
        "protocol": study.protocol(),
        "phase": study.state().phase,
    }
    notice = {kind: unquote(words)} if kind else {}
    response = render(request, template, frame | notice | dict(context or {}), status=status)
    if notice:
        response.delete_cookie(_NOTICE, path=home)
    return response


def go_to(link: Link, page: str, done: str = "", problem: str = "") -> HttpResponse:
    """Redirect to a path below the organiser's home, which then says what happened."""
    response = redirect(home_of(link) + page)
    words = quote((problem or done).encode()[:_LONGEST_NOTICE].decode(errors="ignore"))
    notice = f"{'problem' if problem else 'done'} {words}"
    response.set_signed_cookie(
        _NOTICE, notice, link.key, path=home_of(link), httponly=True, samesite="Lax"
    )
    return response


def action(page: str) -> Callable[[Callable[..., str]], View]:
    """For what a button does. The view returns a sentence on what it did, or raises InputError;
    either is then shown on `page`."""

    def decorate(view: Callable[..., str]) -> View:
        @for_organiser
        @require_POST
        @wraps(view)
        def act(request: HttpRequest, study: Study, link: Link, **parts: object) -> HttpResponse:
            try:
                return go_to(link, page, view(request, study, link, **parts))
            except InputError as error:
                return go_to(link, page, problem=str(error))

        return act

    return decorate


def for_script(view: Callable[..., Mapping[str, Any]]) -> View:
    """For what a page's script posts. The reply is what the view returns, or the problem."""

    @for_organiser
    @require_POST
    @wraps(view)
    def reply(request: HttpRequest, study: Study, link: Link, **parts: object) -> HttpResponse:
        try:
            return JsonResponse(view(request, study, link, **parts))
        except InputError as error:
            return JsonResponse({"problem": str(error)}, status=409)
        except ValidationError as error:
            fault = error.errors()[0]["msg"].removeprefix("Value error, ")
            return JsonResponse({"problem": fault}, status=400)

    return reply
