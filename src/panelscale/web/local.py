"""Pages for this computer only, which last as long as the command that prints their link."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.crypto import constant_time_compare

from panelscale.web.server import (
    Server,
    page_settings,
    start_django,
    start_waitress,
    with_static_files,
)

_DOOR = "panelscale.door"

View = Callable[..., HttpResponseBase]


@dataclass(eq=False)
class Door:
    """Lets the holder of its link through to `inside`, which every view is given.

    Other programs on this computer get the cookies of a path that they know, whatever their port,
    so `home` is random.
    """

    cookie: str
    inside: Any
    secret: str = field(default_factory=secrets.token_urlsafe)
    home: str = field(default_factory=lambda: f"/{secrets.token_hex(8)}/")
    # Works once. For a link that is handed to the browser, where other accounts may see it.
    ticket: str = field(default_factory=secrets.token_urlsafe)

    def listen(self, urls: str, port: int, **options: Any) -> Server:
        """`urls` names a module whose `urlpatterns` lead "join" to `join`."""
        own = {"ROOT_URLCONF": urls, "CSRF_COOKIE_NAME": f"{self.cookie}_csrf"}
        handler = start_django(page_settings(secrets.token_urlsafe(), "http://127.0.0.1") | own)
        app = with_static_files(lambda environ, respond: handler(environ | {_DOOR: self}, respond))
        return start_waitress(app, "127.0.0.1", port, **options)


def join(request: HttpRequest) -> HttpResponse:
    """As for a rater: the secret after the link's # is exchanged for a cookie."""
    door, given = request.META[_DOOR], request.POST.get("secret", "")
    if request.method != "POST":
        return render(request, "join.html")
    if constant_time_compare(given, door.ticket):
        door.ticket = secrets.token_urlsafe()
    elif not constant_time_compare(given, door.secret):
        return shut(request)
    response = JsonResponse({"home": door.home})
    response.set_cookie(door.cookie, door.secret, path=door.home, httponly=True, samesite="Lax")
    return response


def shut(request: HttpRequest) -> HttpResponse:
    return render(request, "shut.html", status=403)


def behind_door(view: View) -> View:
    """The view is called as view(request, what is inside, **the parts of its path but `home`)."""

    @wraps(view)
    def guarded(request: HttpRequest, home: str, **parts: object) -> HttpResponseBase:
        door = request.META[_DOOR]
        if not constant_time_compare(request.COOKIES.get(door.cookie, ""), door.secret):
            return shut(request)
        return view(request, door.inside, **parts)

    return guarded
