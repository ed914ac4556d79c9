"""What the organiser does on the contact sheet, to one view or several."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Literal

from filelock import Timeout
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from panelscale.errors import InputError
from panelscale.images.edits import Box, Edit
from panelscale.store import layout
from panelscale.store.cases.completeness import obstacles
from panelscale.store.cases.grouping import all_views, join, proposals, separate
from panelscale.store.cases.key import write_key
from panelscale.store.cases.pictures import (
    edit_pictures,
    mirror_left_sides,
    remove_leftovers,
    remove_strays,
    turn_for_its_side,
)
from panelscale.store.files import remove_folder
from panelscale.store.models import Case, Phase, View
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
    "join": "views joined",
    "separate": "views separated",
    "label": "views named",
}
# These are done to the whole of each view's case.
_OF_A_CASE = ("left", "right", "exclude", "include")

Line = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=500, pattern=r"^\P{Cc}*$")
]


class Stale(InputError):
    pass


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: Literal[
        "check", "left", "right", "flip", "turn", "hide", "exclude", "include",
        "remove", "join", "separate", "label",
    ]  # fmt: skip
    # Each view's number, and its picture as the organiser saw it.
    views: Annotated[
        dict[Annotated[int, Field(ge=0, lt=2**63)], str],
        Field(min_length=1, max_length=MOST_AT_ONCE),
    ]
    # For "label". What is None stays as it is.
    name: Line | None = None
    conditions: Annotated[list[Line], Field(max_length=8)] | None = None
    crop: Box | None = None
    masks: Annotated[tuple[Box, ...], Field(max_length=100)] = ()
    # Whether the boxes were drawn on a mirrored picture. If given, they are flipped for the
    # pictures that lie the other way, where a machine's label is in the opposite corner.
    drawn_mirrored: bool | None = None
    only_slice: Annotated[int, Field(ge=0)] | None = None
    reason: Line = ""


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
        views = list(View.objects.filter(pk__in=change.views).select_related("case"))
        if {view.pk: view.picture for view in views} != change.views:
            raise Stale(
                "These pictures were changed in another window. Look at them, and try again."
            )
        cases = {view.case_id: view.case for view in views}
        if change.action in _OF_A_CASE:
            views = list(View.objects.filter(case__in=cases))
        for view in views:
            view.case = cases[view.case_id]
        if study.state().phase != Phase.DRAFT:
            _require_fit_after_opening(change, views)
        detail = ", ".join(sorted(case.code for case in cases.values()))
        if change.reason:
            detail += f". Reason: {change.reason}"
        entry = RECORDED_AS[change.action], detail
        if change.action in _REGROUPING:
            with study.change():
                _REGROUPING[change.action](views)
                audit(*entry)
            remove_strays(study)
            write_key(study.folder)
            mirror_left_sides(study)
            return
        protocol = study.protocol()

        def record() -> None:
            audit(*entry)
            for case in cases.values() if change.action in _OF_A_CASE else ():
                case.save()
            if change.action == "include":
                schedule_latecomers(protocol, list(cases))
                if study.state().version and (found := obstacles(protocol)):
                    raise InputError("\n".join(found))

        edit_pictures(study, {view: _prepare(change, view, protocol) for view in views}, record)
        if change.action == "hide":
            remove_leftovers(study)
        if change.action == "exclude":
            remove_folder(study.folder / layout.REPORTS)


def settle_proposed_views(study: Study, together: bool) -> int:
    """Make one case of each DICOM study's pictures, or keep them apart. Returns for how many."""
    with study.lock("pictures"), study.connected():
        with study.change() as state:
            groups = proposals(all_views()) if state.phase == Phase.DRAFT else []
            for views in groups:
                (join if together else separate)(views)
            audit(RECORDED_AS["join" if together else "separate"], f"{len(groups)} DICOM studies")
        write_key(study.folder)
    return len(groups)


def remove_views(views: list[View]) -> None:
    """The way back from a wrong crop: the same file can then be imported afresh."""
    View.objects.filter(pk__in=[view.pk for view in views]).delete()
    Case.objects.filter(views=None).delete()


def _join(views: list[View]) -> None:
    if len({view.case_id for view in views}) < 2:
        raise InputError("Select the pictures of at least two cases, to make them one.")
    if {view.case.side for view in views} >= {"left", "right"}:
        raise InputError("A case has one side, and these are both left and right.")
    join(views)


_REGROUPING = {"remove": remove_views, "join": _join, "separate": separate}


def _require_fit_after_opening(change: Change, views: Sequence[View]) -> None:
    if change.action == "remove":
        raise InputError("The study has been opened, so a case can be excluded but not removed.")
    if change.action in (*_REGROUPING, "label"):
        raise InputError("The study has been opened, so its cases' views can no longer change.")
    if change.action != "check" and not change.reason:
        raise InputError("The study has been opened, so give a reason for the record.")
    if change.action == "include" and not all(view.checked for view in views):
        raise InputError("Mark these pictures as checked first: raters would see them at once.")


def _prepare(change: Change, view: View, protocol: Protocol) -> Edit:
    """Set the fields of the view and its case, and return what is to be done to its pixels."""
    match change.action:
        case "check":
            view.checked = True
        case "exclude" | "include":
            view.case.excluded = change.action == "exclude"
        case "label":
            view.name = view.name if change.name is None else change.name
            view.conditions = view.conditions if change.conditions is None else change.conditions
        case _ if not view.picture:
            if view.pk in change.views:
                code = view.case.code
                raise InputError(f"{code} is a text, and this can only be done to a picture.")
        case "left" | "right":
            view.case.side, view.case.side_by_hand = change.action, True
            return turn_for_its_side(view, protocol)
        case "flip":
            # It was stored the wrong way round, so `mirrored` stays as it is.
            return Edit(mirror=True)
        case "turn":
            return Edit(turn=True)
        case "hide":
            return _hide(change, view)
    return Edit()


def _hide(change: Change, view: View) -> Edit:
    if (edit := Edit(change.crop, change.masks)) == Edit():
        raise InputError("Draw a mask or a crop first.")
    if change.only_slice is not None:
        if len(change.views) > 1 or change.only_slice >= view.display.get("slices", 1):
            raise InputError("Only one stack at a time can be masked on one of its slices.")
        edit = replace(edit, only_slice=change.only_slice)
    return edit if change.drawn_mirrored in (None, view.is_flipped) else edit.flipped()
