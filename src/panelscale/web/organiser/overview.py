"""The organiser's pages."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from panelscale.store.models import Link
from panelscale.store.phases import warnings_about
from panelscale.store.status import read_status
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.organiser.pages import render_page


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    context = {"status": read_status(study), "warnings": warnings_about(study)}
    return render_page(request, study, link, "organiser/overview.html", context)
