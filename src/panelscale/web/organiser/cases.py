"""Adding cases. The page's script sends one file at a time, and then has them all imported."""

from functools import partial
from typing import Any
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from pydantic import TypeAdapter

from panelscale.errors import InputError
from panelscale.images.picture import MOST_BYTES, MOST_PIXELS
from panelscale.store.importing import LONGEST_TEXT, TABLE_SUFFIXES
from panelscale.store.models import Case, Link
from panelscale.store.picture_job import last_job, start_job
from panelscale.store.study import Study
from panelscale.store.uploads import MOST_ZIP_BYTES, Gone, Upload
from panelscale.web.access import for_organiser
from panelscale.web.organiser.pages import for_script, render_page

_REFUSALS = TypeAdapter(list[tuple[str, str]])


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    context = {
        "job": last_job(study),
        "cases": Case.objects.count(),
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
    last = last_job(study)
    return JsonResponse(last.model_dump(exclude={"report"}) if last else {"running": False})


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
    start_job(study, partial(Upload(study, upload).import_all, refused))
    return {}


@for_script
def cancel(request: HttpRequest, study: Study, link: Link, upload: str) -> dict[str, Any]:
    Upload(study, upload).discard()
    return {}
