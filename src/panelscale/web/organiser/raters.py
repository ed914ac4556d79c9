"""Inviting raters and ending their links. A link is stored hashed, so it is shown only once."""

from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse
from django.urls import get_script_prefix
from django.views.decorators.http import require_POST, require_safe

from panelscale.data.spelling import parse_number
from panelscale.errors import InputError, list_some
from panelscale.store.models import Link, Rater
from panelscale.store.protocol.phases import warnings_about_raters
from panelscale.store.protocol.schema import LOOPBACK
from panelscale.store.rating import people
from panelscale.store.rating.status import read_status
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.organiser.pages import action, render_page

MOST_AT_ONCE = 500


def _address(request: HttpRequest, study: Study) -> str:
    """Unless the protocol names one, the address by which the organiser came, port and all."""
    written = study.written_protocol()
    if "public_url" in written.model_fields_set:
        return written.public_url
    return request.build_absolute_uri(get_script_prefix()).rstrip("/")


def _years(request: HttpRequest) -> float | None:
    typed = request.POST.get("experience", "").strip()
    if typed and parse_number(typed) is None:
        raise InputError(f"The years of experience must be a number, not '{typed}'.")
    return parse_number(typed)


def _show(request: HttpRequest, study: Study, link: Link, **context: object) -> HttpResponse:
    context |= {
        "raters": (raters := read_status(study).raters),
        "groups": sorted({*study.protocol().groups, *(each.group for each in raters)} - {""}),
        "local": urlsplit(_address(request, study)).hostname in LOOPBACK,
        "warnings": warnings_about_raters(study.protocol()),
    }
    status = 400 if "problem" in context else 200
    return render_page(request, study, link, "organiser/raters.html", context, status)


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    return _show(request, study, link)


@for_organiser
@require_POST
def invite(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    typed, group = request.POST.get("names", ""), request.POST.get("group")
    names = [" ".join(line.split()) for line in typed.splitlines() if line.strip()]
    try:
        if not 0 < len(names) <= MOST_AT_ONCE:
            raise InputError(f"Write from 1 to {MOST_AT_ONCE} names, one on each line.")
        # Reloading this page must not end the links that were just sent out.
        if known := [
            name for name in Rater.objects.values_list("name", flat=True) if name in names
        ]:
            raise InputError(f"Invited already: {list_some(known)}. Use New link for a lost link.")
        invitations = people.invite(study, names, group, _address(request, study), _years(request))
    except InputError as error:
        return _show(request, study, link, problem=str(error), typed=typed, group=group)
    return _show(request, study, link, invitations=invitations)


@for_organiser
@require_POST
def renew(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    try:
        name = people.find_rater(request.POST.get("name", "")).name
        made = people.invite(study, [name], None, _address(request, study))
    except InputError as error:
        return _show(request, study, link, problem=str(error))
    return _show(request, study, link, invitations=made)


@action("raters")
def describe(request: HttpRequest, study: Study, link: Link) -> str:
    name = request.POST.get("name", "")
    people.describe_rater(study, name, request.POST.get("group", ""), _years(request))
    return f"Saved the group and experience of {name}."


@action("raters")
def revoke(request: HttpRequest, study: Study, link: Link) -> str:
    name = request.POST.get("name", "")
    people.revoke(study, [name])
    return f"The link of {name} no longer works. Their answers stay."
