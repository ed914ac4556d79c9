"""Headers for every answer from a view."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # No picture stays on the disk of a shared computer.
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def protect(view: View) -> View:
    def protected(request: HttpRequest) -> HttpResponse:
        response = view(request)
        for name, value in HEADERS.items():
            response.setdefault(name, value)
        return response

    return protected
