"""The page on which the organiser follows the raters."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from panelscale.errors import InputError
from panelscale.store.models import Answer, Link
from panelscale.store.rating.exclusion import LONGEST_REASON, exclude_rater, restore_rater
from panelscale.store.rating.status import raters_to_call_back, read_status
from panelscale.store.results.kept import Result, read_result
from panelscale.store.results.progress import Figures, follow_raters
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.jobs import fits
from panelscale.web.organiser.pages import action, render_page

# While answers keep coming, figures are never current. They are worked out anew at this age.
FRESH_FOR = timedelta(seconds=10)


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    # In this order, or a job that ends in between would leave neither a result nor a job.
    working = fits.is_running(study, fits.PROGRESS)
    result = read_result(study, fits.PROGRESS)
    if not working and _is_due(result) and Answer.objects.exists():
        fits.start(study, fits.PROGRESS)
        working = True
    if working and request.method == "HEAD":
        return HttpResponse(status=202)
    protocol, status = study.protocol(), read_status(study)
    # An exclusion may have to reopen a question that had reached its target.
    fits.keep_choosing_pairs(study, protocol, status.phase)
    figures = Figures()
    if result and not result.failure:
        figures = Figures.model_validate_json(result.read(fits.FIGURES))
    context = {
        "raters": follow_raters(status, protocol, figures),
        "questions": list(figures.questions.items()),
        "calls": raters_to_call_back(study, status),
        "result": result,
        "working": working,
        "longest_reason": LONGEST_REASON,
    }
    return render_page(
        request, study, link, "oversight/progress.html", context, 202 if working else 200
    )


def _is_due(result: Result | None) -> bool:
    if result is None:
        return True
    return (not result.current or bool(result.failure)) and timezone.now() - result.done > FRESH_FOR


@action("progress")
def exclude(request: HttpRequest, study: Study, link: Link, rater: int) -> str:
    match request.POST.get("action"):
        case "exclude":
            name = exclude_rater(study, rater, request.POST.get("reason", ""))
            return f"The answers of {name} are left out of the analysis. None was deleted."
        case "restore":
            return f"The answers of {restore_rater(study, rater)} count again."
    raise InputError("Nothing was changed: use one of the buttons beside a rater.")
