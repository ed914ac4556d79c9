"""Who is asking: a secret link is exchanged for a cookie, which every other view checks."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from panelscale.errors import InputError
from panelscale.store.rating.answers import Revoked
from panelscale.store.rating.people import find_link, working_link
from panelscale.web.server import STUDY

COOKIE = "panelscale_link"

View = Callable[..., HttpResponseBase]


def front_door(request: HttpRequest) -> HttpResponse:
    return render(request, "no_entry.html")


def no_entry(request: HttpRequest) -> HttpResponse:
    return render(request, "no_entry.html", status=403)


@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest) -> HttpResponse:
    """The page that a link opens. Its script posts the secret from after the link's #."""
    if request.method != "POST":
        return render(request, "join.html")
    link = find_link(request.POST.get("secret", ""))
    if link is None:
        return no_entry(request)
    home = reverse("rate" if link.rater_id else "organise", args=[link.key])
    response = JsonResponse({"home": home})
    response.set_signed_cookie(
        COOKIE, link.key, path=home, httponly=True, samesite="Lax", secure=request.is_secure()
    )
    return response


def _only_for(*, organiser: bool) -> Callable[[View], View]:
    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, key: str, **parts: object) -> HttpResponseBase:
            if request.get_signed_cookie(COOKIE, default=None) != key:
                return no_entry(request)
            link = working_link(key)
            if link is None or (link.rater_id is None) != organiser:
                return no_entry(request)
            try:
                return view(request, request.META[STUDY], link, **parts)
            except Revoked:
                return no_entry(request)
            except InputError as error:
                # Such as a slip in study.toml. The message may name files, so no rater gets it.
                if not organiser:
                    raise
                return render(request, "organiser/trouble.html", {"problem": error}, status=409)

        return guarded

    return guard


# A view under either is called as view(request, study, link, **other parts of its path).
for_rater = _only_for(organiser=False)
for_organiser = _only_for(organiser=True)
