"""Adding cases. The page's script sends one file at a time, and then has them all imported."""

from functools import partial
from typing import Any
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from pydantic import TypeAdapter

from panelscale.errors import InputError
from panelscale.images.picture import MOST_BYTES, MOST_PIXELS, MOST_SLICES
from panelscale.store.cases.importing import TABLE_SUFFIXES
from panelscale.store.cases.table import LONGEST_TEXT
from panelscale.store.cases.uploads import MOST_ZIP_BYTES, Gone, Upload
from panelscale.store.models import Case, Link
from panelscale.store.protocol.phases import warnings_about_cases
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.jobs import runner
from panelscale.web.organiser.pages import for_script, render_page

_REFUSALS = TypeAdapter(list[tuple[str, str]])


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    context = {
        "job": runner.last(study, runner.PICTURES),
        "cases": Case.objects.count(),
        "warnings": warnings_about_cases(study),
        "most_slices": f"{MOST_SLICES:,}",
        "table_suffixes": ",".join(TABLE_SUFFIXES),
        "most_mb": MOST_BYTES // 10**6,
        "most_zip_gb": MOST_ZIP_BYTES // 10**9,
        "most_megapixels": MOST_PIXELS // 10**6,
        "longest_text": f"{LONGEST_TEXT:,}",
    }
    return render_page(request, study, link, "organiser/cases.html", context)


@for_organiser
@require_safe
def job(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    return JsonResponse(runner.last(study, runner.PICTURES).model_dump(exclude={"report"}))


@for_script
def begin(request: HttpRequest, study: Study, link: Link) -> dict[str, Any]:
    return {"upload": Upload.begin(study).key}


def _name_of(request: HttpRequest) -> str:
    """Not in the address, which a proxy would log: a file's name may be a patient's."""
    return unquote(request.headers.get("X-File-Name", ""))


@for_script
def add_file(request: HttpRequest, study: Study, link: Link, upload: str) -> dict[str, Any]:
    size = int(request.headers.get("Content-Length") or 0)
    try:
        Upload(study, upload).add_file(_name_of(request), request, size)
    except Gone:
        raise
    except InputError as error:
        return {"refusal": str(error)}
    return {}


@for_script
def add_table(request: HttpRequest, study: Study, link: Link, upload: str) -> dict[str, Any]:
    Upload(study, upload).add_table(_name_of(request), request, "alone" in request.GET)
    return {}


@for_script
def import_upload(request: HttpRequest, study: Study, link: Link, upload: str) -> dict[str, Any]:
    refused = _REFUSALS.validate_json(request.body)
    if not runner.start(study, runner.PICTURES, partial(Upload(study, upload).import_all, refused)):
        raise InputError("Pictures are being imported or mirrored. Wait for that.")
    return {}


@for_script
def cancel(request: HttpRequest, study: Study, link: Link, upload: str) -> dict[str, Any]:
    Upload(study, upload).discard()
    return {}
