"""The contact sheet. Its script holds the list of cases and draws one page of them at a time."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from panelscale.errors import list_some
from panelscale.store.cases.curating import Change, Stale, change_cases
from panelscale.store.cases.pictures import picture_path, unerased
from panelscale.store.models import Case, Link
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.jobs import runner
from panelscale.web.organiser.pages import for_script, go_to, render_page
from panelscale.web.pictures import FORMS, send_picture

_SHOWN = (
    *("id", "code", "file", "picture", "text"),
    *("side", "mirrored", "checked", "excluded", "marks"),
)


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    if runner.last(study, runner.PICTURES).running:
        return go_to(request, link, "cases", "The pictures can be checked once this has finished.")
    cases = list(Case.objects.order_by("pk").values(*_SHOWN))
    return render_page(request, study, link, "organiser/sheet.html", {"cases": cases})


@for_script
def change(request: HttpRequest, study: Study, link: Link) -> dict[str, Any]:
    """The reply has the cases as they now are, also where that is why nothing was done."""
    wanted, problem = Change.model_validate_json(request.body), ""
    try:
        change_cases(study, wanted)
    except Stale as error:
        problem = str(error)
    reply = {"cases": list(Case.objects.filter(pk__in=wanted.cases).values(*_SHOWN))}
    if problem:
        return reply | {"problem": problem}
    if wanted.action in ("hide", "remove") and (held := unerased(study)):
        warning = (
            "Raters no longer get the old pixels, but another program is holding "
            f"{list_some(held)}. Close that program, and they are erased within a minute."
        )
        return reply | {"warning": warning}
    return reply


@for_organiser
@require_safe
def picture(request: HttpRequest, study: Study, link: Link, case: int, form: str) -> HttpResponse:
    return send_case(study, case, form)


def send_case(study: Study, case: int, form: str) -> HttpResponse:
    if form not in FORMS:
        raise Http404
    stem = get_object_or_404(Case.objects.exclude(picture=""), pk=case).picture
    return send_picture(picture_path(study, stem, form), form)
