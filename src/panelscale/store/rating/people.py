"""Raters, the organiser, and their secret links."""

import hashlib
import hmac
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from panelscale.errors import InputError, list_some
from panelscale.store.models import Link, Phase, Rater, random_key
from panelscale.store.protocol.schema import Protocol
from panelscale.store.rating.items import assign_questions
from panelscale.store.study import Study, audit

LONGEST_NAME, MOST_YEARS = 100, 80


class Invitation(NamedTuple):
    name: str
    link: str
    replaces: bool


def link_address(base_url: str, secret: str) -> str:
    # Browsers never send what follows the #, so the secret is in no server's or proxy's log.
    return f"{base_url}/join#{secret}"


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def find_link(secret: str) -> Link | None:
    """Whether or not it still works."""
    return Link.objects.filter(digest=_digest(secret)).first()


def is_replaced(link: Link) -> bool:
    return Link.objects.filter(rater=link.rater_id, revoked=False).exists()


def invite(
    study: Study,
    names: Sequence[str],
    group: str | None = None,
    base_url: str | None = None,
    experience: float | None = None,
) -> list[Invitation]:
    """Give each rater a link. One invited before keeps their work, and their old link ends."""
    base_url = base_url or study.written_protocol().public_url
    invitations = []
    with study.change() as state:
        if state.phase == Phase.CLOSED:
            raise InputError("The study is closed, so nobody can be invited.")
        for name in dict.fromkeys(map(_tidy, names)):
            rater = _enrol(name)
            known = rater.experience if experience is None else experience
            _describe(rater, group or rater.group, known, study.protocol())
            replaced = rater.links.filter(revoked=False).update(revoked=True)
            secret = secrets.token_urlsafe(32)
            Link.objects.create(rater=rater, digest=_digest(secret))
            audit("link replaced" if replaced else "invited", name)
            if state.version:
                assign_questions(state.version.protocol, [rater])
            invitations.append(Invitation(name, link_address(base_url, secret), bool(replaced)))
    return invitations


def _tidy(name: str) -> str:
    name = " ".join(name.split())
    if not (name and name.isprintable() and len(name) <= LONGEST_NAME):
        raise InputError(f"{name!r} cannot be a name: use 1 to {LONGEST_NAME} visible characters.")
    return name


def _enrol(name: str) -> Rater:
    known = {rater.name.casefold(): rater for rater in Rater.objects.all()}.get(name.casefold())
    if known and known.name != name:
        raise InputError(
            f"There is a rater called {known.name} already. Use that spelling for the same "
            f"person, or a name that differs more from {name} for another."
        )
    return known or Rater.objects.create(name=name)


def _describe(rater: Rater, group: str, experience: float | None, protocol: Protocol) -> None:
    if experience is not None and not 0 <= experience <= MOST_YEARS:
        raise InputError(f"The experience of {rater.name} must be from 0 to {MOST_YEARS} years.")
    group = _tidy(group) if group.strip() else ""
    asked = [question.name for question in protocol.questions_for(group)]
    if rater.assignments.exclude(question__in=asked).exists():
        raise InputError(f"{rater.name} has been given the questions of '{rater.group}' already.")
    # One spelling, or the report would compare a group with itself.
    others = Rater.objects.exclude(pk=rater.pk).values_list("group", flat=True)
    group = next((each for each in others if each.casefold() == group.casefold()), group)
    if (group, experience) != (rater.group, rater.experience) and rater.links.exists():
        years = "not given" if experience is None else f"{experience:g} years"
        audit("rater described", f"{rater.name}: group {group or 'none'}, experience {years}")
    rater.group, rater.experience = group, experience
    rater.save(update_fields=["group", "experience"])


def describe_rater(study: Study, name: str, group: str, experience: float | None) -> None:
    """Their link stays. A new group may bring them further questions."""
    with study.change() as state:
        _describe(rater := find_rater(name), group, experience, study.protocol())
        if state.version and state.phase == Phase.OPEN:
            assign_questions(state.version.protocol, [rater])


def find_rater(name: str) -> Rater:
    raters = {rater.name: rater for rater in Rater.objects.order_by("pk")}
    if name not in raters:
        raise InputError(f"No rater is called {name}. Invited: {list_some(raters) or 'nobody'}.")
    return raters[name]


def revoke(study: Study, names: Sequence[str]) -> None:
    """End these raters' links at once. Their answers stay, and still count."""
    with study.change():
        for name in names:
            if find_rater(name).links.filter(revoked=False).update(revoked=True):
                audit("revoked", name)


def organiser_secret(study: Study) -> str:
    """The same at each start: it follows from the secret key, which is not in the database."""

    def derive(key: str) -> str:
        return hmac.new(
            study.secret_key.encode(), f"organiser {key}".encode(), "sha256"
        ).hexdigest()

    with study.change():
        link = Link.objects.filter(rater=None, revoked=False).first()
        key = link.key if link else random_key()
        Link.objects.update_or_create(key=key, defaults={"digest": _digest(derive(key))})
    return derive(key)


def revoke_organiser(study: Study) -> None:
    with study.change():
        if Link.objects.filter(rater=None, revoked=False).update(revoked=True):
            audit("organiser's link revoked")
