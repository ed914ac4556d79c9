"""Making, viewing and downloading the report."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_safe

from panelscale.store.models import Answer, Link
from panelscale.store.results.kept import Result, read_result
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.jobs import fits
from panelscale.web.organiser.pages import go_to, render_page

POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "base-uri 'none'; frame-ancestors 'none'"
)


@for_organiser
@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    if request.method == "POST":
        fits.start(study, fits.REPORT)
        return go_to(request, link, "report")
    if fits.is_running(study, fits.REPORT) and request.method == "HEAD":
        return HttpResponse(status=202)
    return _page(request, study, link)


def _page(request: HttpRequest, study: Study, link: Link, gone: bool = False) -> HttpResponse:
    working = fits.is_running(study, fits.REPORT)
    result, answers = read_result(study, fits.REPORT), Answer.objects.count()
    context = {
        "working": working and not gone,
        "gone": gone,
        "result": result,
        "answers": answers,
        "new_answers": result and answers - result.stamp.answers,
    }
    status = 404 if gone else 202 if working else 200
    return render_page(request, study, link, "oversight/report.html", context, status)


@for_organiser
@require_safe
def fetch(request: HttpRequest, study: Study, link: Link, name: str = "") -> HttpResponse:
    """The report to view or, as the file `name`, to keep."""
    result = read_result(study, fits.REPORT)
    if result is None or result.failure:
        return _page(request, study, link, gone=True)
    if name.endswith(".zip"):
        response = HttpResponse(_archive(result), "application/zip")
    elif name.endswith(".docx"):
        response = HttpResponse(result.read(name), "application/octet-stream")
    else:
        response = show(result)
    if name:
        name = name if result.current else name.replace(".", "-out-of-date.")
        response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


def show(result: Result) -> HttpResponse:
    return HttpResponse(_html(result), headers={"Content-Security-Policy": POLICY})


def _html(result: Result) -> bytes:
    notice = "" if result.current else f'<p class="notice bad">{_out_of_date(result)}</p>'
    return result.read("report.html").replace(b"</h1>", f"</h1>{notice}".encode(), 1)


def _archive(result: Result) -> bytes:
    """The notice is inside, as a zip's name is lost when it is unpacked."""
    if result.current:
        return result.archive
    packed = io.BytesIO()
    with ZipFile(io.BytesIO(result.archive)) as kept, ZipFile(packed, "w", ZIP_DEFLATED) as marked:
        for name in kept.namelist():
            marked.writestr(name, _html(result) if name == "report.html" else kept.read(name))
        marked.writestr("OUT-OF-DATE.txt", _out_of_date(result))
    return packed.getvalue()


def _out_of_date(result: Result) -> str:
    return (
        f"This report is out of date: the study has gone on since {result.at:%Y-%m-%d %H:%M} UTC."
    )
