"""The demonstration's report: the only results that a rater is ever shown."""

import tempfile
import threading
from pathlib import Path

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from panelscale.store.models import Link
from panelscale.store.study import Study
from panelscale.web.access import for_rater

REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "base-uri 'none'; frame-ancestors 'none'"
)
_one_at_a_time = threading.Lock()


def make_report(study: Study) -> bytes:
    from panelscale.analysis import analyze  # a study that is only served never needs it

    with _one_at_a_time, tempfile.TemporaryDirectory() as scratch:
        results = Path(scratch) / "results"
        analyze(study.folder).save(results)
        return (results / "report.html").read_bytes()


@for_rater
@require_safe
def report(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    if not study.state().simulated:
        raise Http404
    return HttpResponse(make_report(study), headers={"Content-Security-Policy": REPORT_POLICY})
