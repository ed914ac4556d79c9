"""Who is asking: a secret link is exchanged for a cookie, which every other view checks."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from panelscale.errors import InputError
from panelscale.store.database.queries import working_link
from panelscale.store.models import Link
from panelscale.store.rating.answers import Revoked
from panelscale.store.rating.people import find_link, is_replaced
from panelscale.web.server import STUDY

COOKIE = "panelscale_link"

View = Callable[..., HttpResponseBase]


def front_door(request: HttpRequest) -> HttpResponse:
    return render(request, "no_entry.html")


def no_entry(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Also Django's view for a request that fails the check against forgery."""
    return render(request, "no_entry.html", {"reason": reason}, status=403)


def _ended(request: HttpRequest, link: Link | None) -> HttpResponse:
    """For someone who has shown that they hold, or held, the link."""
    if link is None:
        return no_entry(request, "unknown")
    return no_entry(request, "replaced" if is_replaced(link) else "revoked")


@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest) -> HttpResponse:
    """The page that a link opens. Its script posts the secret from after the link's #."""
    if request.method != "POST":
        return render(request, "join.html")
    link = find_link(request.POST.get("secret", ""))
    if link is None or link.revoked:
        return _ended(request, link)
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
            try:
                if (link := working_link(key)) is None:
                    raise Revoked
                if (link.rater_id is None) != organiser:
                    return no_entry(request)
                return view(request, request.META[STUDY], link, **parts)
            except Revoked:
                return _ended(request, Link.objects.filter(key=key).first())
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
