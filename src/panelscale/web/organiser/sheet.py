"""The contact sheet. Its script holds the list of views and draws one page of them at a time."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some
from panelscale.store.cases.curating import (
    Change,
    Stale,
    change_cases,
    holding_pictures,
    settle_proposed_views,
)
from panelscale.store.cases.grouping import all_views, by_case, proposals
from panelscale.store.cases.pictures import unerased
from panelscale.store.models import Case, Link, Phase, View
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.jobs import runner
from panelscale.web.organiser.pages import action, for_script, go_to, render_page
from panelscale.web.pictures import send_view


def _describe(views: list[View]) -> list[dict[str, Any]]:
    """A case's views stand together, and cases in the order of importing."""
    own = ("id", "file", "picture", "text", "name", "conditions", "mirrored", "checked", "marks")
    return [
        {name: getattr(view, name) for name in own}
        | {name: getattr(view.case, name) for name in ("code", "side", "excluded")}
        | {"slices": view.display.get("slices", 1), "flipped": view.is_flipped}
        for case in by_case(views).values()
        for view in case
    ]


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    if runner.last(study, runner.PICTURES).running:
        return go_to(request, link, "cases", "The pictures can be checked once this has finished.")
    views = all_views()
    context: dict[str, Any] = {"views": _describe(views)}
    if study.state().phase == Phase.DRAFT:
        context["proposals"] = proposals(views)
    return render_page(request, study, link, "organiser/sheet.html", context)


@for_script
def change(request: HttpRequest, study: Study, link: Link) -> dict[str, Any]:
    """The reply has the views as they now are, also where that is why nothing was done."""
    wanted, problem = Change.model_validate_json(request.body), ""
    try:
        change_cases(study, wanted)
    except Stale as error:
        problem = str(error)
    cases = Case.objects.filter(views__in=wanted.views)
    reply = {"views": _describe(list(View.objects.filter(case__in=cases).select_related("case")))}
    if problem:
        return reply | {"problem": problem}
    if wanted.action in ("hide", "remove") and (held := unerased(study)):
        warning = (
            "Raters no longer get the old pixels, but another program is holding "
            f"{list_some(held)}. Close that program, and they are erased within a minute."
        )
        return reply | {"warning": warning}
    return reply


@action("pictures")
def settle_proposals(request: HttpRequest, study: Study, link: Link) -> str:
    with holding_pictures(study):
        if cases := settle_proposed_views(study, together := "join" in request.POST):
            return f"Joined as {count_of(cases, 'case')}." if together else "They stay apart."
    raise InputError("There is nothing left to join.")


@for_organiser
@require_safe
def picture(request: HttpRequest, study: Study, link: Link, view: int, form: str) -> HttpResponse:
    return send_view(request, study, get_object_or_404(View, pk=view), form)
