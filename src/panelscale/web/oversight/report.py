"""Making, viewing and downloading the report."""

from django.http import Http404, HttpRequest, HttpResponse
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
_OUT_OF_DATE = b'<p class="notice bad">This report is out of date: the study has gone on.</p>'


@for_organiser
@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    if request.method == "POST":
        fits.start(study, fits.REPORT)
        return go_to(request, link, "report")
    working = fits.is_running(study, fits.REPORT)
    if working and request.method == "HEAD":
        return HttpResponse(status=202)
    result, answers = read_result(study, fits.REPORT), Answer.objects.count()
    context = {
        "working": working,
        "result": result,
        "answers": answers,
        "new_answers": result and answers - result.stamp.answers,
    }
    return render_page(
        request, study, link, "oversight/report.html", context, 202 if working else 200
    )


@for_organiser
@require_safe
def view(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    return show(_finished(study))


@for_organiser
@require_safe
def download(request: HttpRequest, study: Study, link: Link, whole: bool) -> HttpResponse:
    result = _finished(study)
    mark = "" if result.current else "-out-of-date"
    if whole:
        response, name = HttpResponse(result.archive, "application/zip"), f"results{mark}.zip"
    else:
        response, name = show(result), f"report{mark}.html"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


def show(result: Result) -> HttpResponse:
    html = result.read("report.html")
    if not result.current:
        html = html.replace(b"</h1>", b"</h1>" + _OUT_OF_DATE, 1)
    return HttpResponse(html, headers={"Content-Security-Policy": POLICY})


def _finished(study: Study) -> Result:
    result = read_result(study, fits.REPORT)
    if result is None or result.failure:
        raise Http404
    return result
