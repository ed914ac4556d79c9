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

LONGEST_NAME = 100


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
    study: Study, names: Sequence[str], group: str | None = None, base_url: str | None = None
) -> list[Invitation]:
    """Give each rater a link. One invited before keeps their work, and their old link ends."""
    base_url = base_url or study.written_protocol().public_url
    invitations = []
    with study.change() as state:
        if state.phase == Phase.CLOSED:
            raise InputError("The study is closed, so nobody can be invited.")
        for name in dict.fromkeys(map(_tidy, names)):
            rater = _enrol(name, group, study.protocol())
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


def _enrol(name: str, group: str | None, protocol: Protocol) -> Rater:
    group = _tidy(group) if group else ""
    known = {rater.name.casefold(): rater for rater in Rater.objects.all()}.get(name.casefold())
    if known is None:
        return Rater.objects.create(name=name, group=group)
    if known.name != name:
        raise InputError(
            f"There is a rater called {known.name} already. Use that spelling for the same "
            f"person, or a name that differs more from {name} for another."
        )
    if group and group.casefold() != known.group.casefold():
        asked = [question.name for question in protocol.questions_for(group)]
        if known.assignments.exclude(question__in=asked).exists():
            raise InputError(f"{name} has been given the questions of '{known.group}' already.")
        known.group = group
        known.save()
    return known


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
