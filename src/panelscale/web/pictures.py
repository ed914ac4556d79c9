"""Sending a stored picture."""

from pathlib import Path

from django.http import Http404, HttpResponse

_JPEG = {"Content-Type": "image/jpeg"}
# The headers for each form.
FORMS = {
    "screen": _JPEG,
    "thumbnail": _JPEG,
    "full": {"Content-Type": "application/octet-stream", "Content-Encoding": "gzip"},
}


def send_picture(path: Path, form: str) -> HttpResponse:
    # Not a FileResponse, whose headers would name the file and so give away a hidden repeat.
    try:
        return HttpResponse(path.read_bytes(), headers=FORMS[form])
    except FileNotFoundError:  # replaced by an edit this moment; the page asks again
        raise Http404 from None
