"""What the organiser does on the contact sheet, to one case or several."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Literal

from filelock import Timeout
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from panelscale.errors import InputError
from panelscale.images.edits import Box, Edit
from panelscale.store import layout
from panelscale.store.cases.key import write_key
from panelscale.store.cases.pictures import (
    edit_pictures,
    remove_leftovers,
    remove_strays,
    turn_for_its_side,
)
from panelscale.store.files import remove_folder
from panelscale.store.models import Case, Phase
from panelscale.store.protocol.schema import Protocol
from panelscale.store.rating.latecomers import schedule_latecomers
from panelscale.store.study import Study, audit

MOST_AT_ONCE = 500
PATIENCE_SECONDS = 10
RECORDED_AS = {
    "check": "pictures checked",
    "left": "side set to left",
    "right": "side set to right",
    "flip": "pictures flipped",
    "turn": "pictures turned",
    "hide": "pictures cropped or masked",
    "exclude": "cases excluded",
    "include": "cases included again",
    "remove": "cases removed",
}


class Stale(InputError):
    pass


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: Literal[
        "check", "left", "right", "flip", "turn", "hide", "exclude", "include", "remove"
    ]
    # Each case's number, and its picture as the organiser saw it.
    cases: Annotated[
        dict[Annotated[int, Field(ge=0, lt=2**63)], str],
        Field(min_length=1, max_length=MOST_AT_ONCE),
    ]
    crop: Box | None = None
    masks: Annotated[tuple[Box, ...], Field(max_length=100)] = ()
    # Whether the boxes were drawn on a mirrored picture. If given, they are flipped for the
    # pictures that lie the other way, where a machine's label is in the opposite corner.
    drawn_mirrored: bool | None = None
    reason: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=500, pattern=r"^\P{Cc}*$")
    ] = ""


@contextmanager
def holding_pictures(study: Study) -> Iterator[None]:
    """The "pictures" lock, for a page, which cannot wait for a long import to end."""
    try:
        held = study.lock("pictures").acquire(timeout=PATIENCE_SECONDS)
    except Timeout:
        raise InputError("The pictures are being imported or saved. Try again later.") from None
    with held:
        yield


def change_cases(study: Study, change: Change) -> None:
    """Make and record the change."""
    with holding_pictures(study), study.connected():
        cases = list(Case.objects.filter(pk__in=change.cases).order_by("code"))
        if {case.pk: case.picture for case in cases} != change.cases:
            raise Stale(
                "These pictures were changed in another window. Look at them, and try again."
            )
        if study.state().phase != Phase.DRAFT:
            _require_fit_after_opening(change, cases)
        detail = ", ".join(case.code for case in cases)
        if change.reason:
            detail += f". Reason: {change.reason}"
        entry = RECORDED_AS[change.action], detail
        if change.action == "remove":
            _remove(study, change, entry)
            return
        protocol = study.protocol()

        def record() -> None:
            audit(*entry)
            if change.action == "include":
                schedule_latecomers(protocol, [case.pk for case in cases])

        edit_pictures(study, {case: _prepare(change, case, protocol) for case in cases}, record)
        if change.action == "hide":
            remove_leftovers(study)
        if change.action == "exclude":
            remove_folder(study.folder / layout.REPORTS)


def _remove(study: Study, change: Change, entry: tuple[str, str]) -> None:
    """The way back from a wrong crop: the same file can then be imported afresh."""
    with study.change():
        Case.objects.filter(pk__in=change.cases).delete()
        audit(*entry)
    remove_strays(study)
    write_key(study.folder)


def _require_fit_after_opening(change: Change, cases: Sequence[Case]) -> None:
    if change.action == "remove":
        raise InputError("The study has been opened, so a case can be excluded but not removed.")
    if change.action != "check" and not change.reason:
        raise InputError("The study has been opened, so give a reason for the record.")
    if change.action == "include" and not all(case.checked for case in cases):
        raise InputError("Mark these pictures as checked first: raters would see them at once.")


def _prepare(change: Change, case: Case, protocol: Protocol) -> Edit:
    """Set the case's fields, and return what is to be done to its pixels."""
    match change.action:
        case "check":
            case.checked = True
        case "exclude" | "include":
            case.excluded = change.action == "exclude"
        case _ if not case.picture:
            raise InputError(f"{case.code} is a text, and this can only be done to a picture.")
        case "left" | "right":
            case.side, case.side_by_hand = change.action, True
            return turn_for_its_side(case, protocol)
        case "flip":
            # It was stored the wrong way round, so `mirrored` stays as it is.
            return Edit(mirror=True)
        case "turn":
            return Edit(turn=True)
        case "hide":
            edit = Edit(change.crop, change.masks)
            if edit == Edit():
                raise InputError("Draw a mask or a crop first.")
            return edit if change.drawn_mirrored in (None, case.mirrored) else edit.flipped()
    return Edit()
