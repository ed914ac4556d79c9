"""The demonstration's report: the only results that a rater is ever shown."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from panelscale.store.models import Link
from panelscale.store.results.kept import read_result
from panelscale.store.study import Study
from panelscale.web.access import for_rater
from panelscale.web.jobs import fits
from panelscale.web.oversight.report import show


@for_rater
@require_safe
def report(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    if not study.state().simulated:
        raise Http404
    working, result = fits.is_running(study, fits.REPORT), read_result(study, fits.REPORT)
    if result and result.current and result.failure:
        return render(request, "oversight/demo.html", {"failure": result.failure}, status=500)
    if result and result.current:
        return show(result)
    if not working:
        fits.start(study, fits.REPORT)
    return render(request, "oversight/demo.html", status=202)
