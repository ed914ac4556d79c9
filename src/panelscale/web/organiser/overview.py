"""The first page: the steps of a study, which of them is next, and opening and closing it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from panelscale.store.cases.curating import holding_pictures
from panelscale.store.models import Case, Link, Phase, Rater
from panelscale.store.protocol import phases
from panelscale.store.study import Study
from panelscale.web.access import COOKIE, for_organiser
from panelscale.web.organiser.pages import action, home_of, render_page


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    protocol, phase = study.protocol(), study.state().phase
    cases, raters = Case.objects.filter(excluded=False).count(), Rater.objects.count()
    unchecked = phases.count_unchecked(protocol)
    finished = {
        "questions": bool(protocol.questions),
        "cases": bool(cases),
        "pictures": bool(cases) and not unchecked,
        "open": phase != Phase.DRAFT,
        "raters": bool(raters),
        "close": phase == Phase.CLOSED,
        "report": False,
    }
    current = next(step for step, done in finished.items() if not done)
    if phase == Phase.CLOSED:
        current = "report"
    context = {
        "steps": {
            step: "current" if step == current else "finished" if done else "later"
            for step, done in finished.items()
        },
        "cases": cases,
        "unchecked": unchecked,
        "raters": raters,
        "warnings": phases.warnings_about(study),
    }
    return render_page(request, study, link, "organiser/overview.html", context)


@for_organiser
@require_POST
def leave(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    """For a computer that raters use too."""
    response = render(request, "organiser/signed_out.html")
    response.delete_cookie(COOKIE, path=home_of(link))
    return response


@action("")
def open_study(request: HttpRequest, study: Study, link: Link) -> str:
    with holding_pictures(study):
        phases.open_to_raters(study)
    return "The study is open. Raters can begin as soon as they have their links."


@action("")
def close_study(request: HttpRequest, study: Study, link: Link) -> str:
    phases.close(study)
    return "The study is closed, and takes no more answers."


@action("")
def reopen_study(request: HttpRequest, study: Study, link: Link) -> str:
    phases.reopen(study)
    return "The study is open again. Raters' links work as before."
