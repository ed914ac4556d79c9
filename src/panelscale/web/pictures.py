"""Telling a page of a case's views, and sending their pixels."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.http import Http404, HttpRequest, HttpResponse

from panelscale.images.encoding import (
    Display,
    decode_full,
    encode_screen,
    read_slice,
    slice_offsets,
)
from panelscale.store.cases.pictures import picture_path
from panelscale.store.models import View
from panelscale.store.study import Study

_JPEG, _BYTES = {"Content-Type": "image/jpeg"}, {"Content-Type": "application/octet-stream"}
# The headers for each form.
FORMS = {"screen": _JPEG, "thumbnail": _JPEG, "full": _BYTES | {"Content-Encoding": "gzip"}}
SLICES_AT_ONCE = 16


def describe_view(place: int, name: str, text: str, display: Display, url: str) -> dict[str, Any]:
    """For `viewer.js`. `place` is 0 for the only or the left case, and 1 for the right."""
    shown = {"text": text} if text else {"url": url, **vars(display)}
    shown.pop("sagittal", None)
    return {"place": place, "name": name, **shown}


def describe_stored(place: int, view: View, url: str) -> dict[str, Any]:
    return describe_view(place, view.name, view.text, Display(**view.display), url)


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:  # replaced by an edit this moment; the page asks again
        raise Http404 from None


def send_picture(path: Path, form: str) -> HttpResponse:
    # Not a FileResponse, whose headers would name the file and so give away a hidden repeat.
    with _opened(path) as file:
        return HttpResponse(file.read(), headers=FORMS[form])


def send_view(request: HttpRequest, study: Study, view: View, form: str) -> HttpResponse:
    if view.picture and form in FORMS:
        return send_picture(picture_path(study, view.picture, form), form)
    if not view.is_stack:
        raise Http404
    with _opened(picture_path(study, view.picture, "slices")) as file:
        return send_slices(request, file, Display(**view.display), form)


def send_slices(request: HttpRequest, file: IO[bytes], display: Display, form: str) -> HttpResponse:
    """The form "slices" is `count` of them from `at`, as stored; "slice" is one, as a JPEG."""
    try:
        at, count = int(request.GET.get("at", "0")), int(request.GET.get("count", "1"))
    except ValueError:
        raise Http404 from None
    offsets = slice_offsets(file)
    if form not in ("slice", "slices") or not (
        0 <= at < len(offsets) - 1 and 0 < count <= SLICES_AT_ONCE
    ):
        raise Http404
    if form == "slice":
        picture = decode_full(read_slice(file, offsets[at]))
        return HttpResponse(encode_screen(picture, display=display), headers=_JPEG)
    start, *_, end = offsets[at : at + count + 1]
    file.seek(start)
    return HttpResponse(file.read(end - start), headers=_BYTES)
