"""The page on which one new case is compared with a reference's anchors.

It is served to this computer only, for as long as the command runs, and stores nothing.
"""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from panelscale.data import Comparisons
from panelscale.errors import InputError, list_some
from panelscale.images.encoding import AS_IT_IS, Encoded
from panelscale.images.views import SavedView, read_views
from panelscale.progress import say
from panelscale.reference.placing import describe_answers
from panelscale.reference.record import Reference
from panelscale.reference.turns import Turn, Turns
from panelscale.report.reference import describe_case
from panelscale.web.local import Door, View, behind_door, join
from panelscale.web.pictures import FORMS, describe_view, send_slices

_MORE = 5

# A case's views, each with its pixels unless it is a text.
Shown = list[tuple[SavedView, Encoded | None]]


@dataclass(eq=False)
class Desk:
    """The turns, and what is on the screen. `item` changes with it, so no answer counts twice."""

    reference: Reference
    turns: Turns
    new: Shown
    decision_at: str | None
    lock: Any = field(default_factory=threading.Lock)
    finished: threading.Event = field(default_factory=threading.Event)
    asked_for_more: bool = False
    item: int = 0
    turn: Turn | None = None
    sides: tuple[Shown, ...] = ()

    def advance(self) -> None:
        self.item += 1
        while turn := self.turns.next_turn():
            name = self.turns.anchors.names[turn.anchor]
            try:
                anchor = [(view, view.load()) for view in self.reference.views_of(name)]
            except InputError:
                say(f"Warning: the picture of anchor '{name}' is damaged, and is passed over.")
                self.turns.among = self.turns.among[self.turns.among != turn.anchor]
            else:
                self.sides = (self.new, anchor) if turn.new_on_left else (anchor, self.new)
                break
        self.turn = turn

    @property
    def shown(self) -> list[tuple[int, SavedView, Encoded | None]]:
        return [(place, *each) for place, side in enumerate(self.sides) for each in side]

    def act(self, action: str) -> None:
        turns = self.turns
        if action in ("left", "right", "skip") and self.turn:
            turns.history.append((self.turn, None if action == "skip" else action == "left"))
        elif action == "undo" and turns.history:
            turns.history.pop()
        elif action == "more":
            turns.wanted = len(turns.answers) + _MORE
            self.asked_for_more = True
        elif action == "enough":
            turns.wanted = len(turns.answers)
        elif action == "finish":
            self.finished.set()
        self.advance()

    def state(self) -> dict[str, Any]:
        answers = self.turns.answers
        state = {
            "item": self.item,
            "asking": self.turn is not None,
            "views": [
                describe_view(
                    place,
                    view.name,
                    view.text,
                    pixels.display if pixels else AS_IT_IS,
                    f"{self.item}/{number}",
                )
                for number, (place, view, pixels) in enumerate(self.shown)
            ],
            "done": len(answers),
            "wanted": min(self.turns.wanted, len(answers) + len(self.turns.unseen)),
            "canUndo": bool(self.turns.history),
            "canStop": self.asked_for_more and bool(answers),
            "canAskMore": bool(len(self.turns.unseen)),
            "finished": self.finished.is_set(),
        }
        if self.turn is None and answers:
            row = describe_answers(self.reference, answers, self.decision_at)
            return state | {"result": {**row, "words": describe_case(row, self.decision_at)}}
        return state


def judge_picture(
    reference: Reference,
    files: Sequence[Path],
    name: str,
    mirror: bool,
    wanted: int,
    decision_at: str | None,
    port: int,
) -> Comparisons:
    """Print a link to the page, and return its answers after Finish or Ctrl-C."""
    anchors = reference.anchors
    if anchors is None or len(reference.pictures) < 2:
        raise InputError("This reference has no anchors with pictures to compare a picture with.")
    if wanted < 1:
        raise InputError(f"--comparisons must be at least 1, not {wanted}.")
    describe_answers(reference, [], decision_at)  # a bad option must not cost any answers
    pictured = np.flatnonzero([name in reference.pictures for name in anchors.names])
    new = _named_as_anchors(reference, read_views(files, mirror))
    desk = Desk(reference, Turns(anchors, pictured, wanted), new, decision_at)
    desk.advance()

    door = Door("panelscale_placing", desk)
    server = door.listen(__name__, port)
    threading.Thread(target=server.run, daemon=True).start()
    try:
        print(*reference.notes, "Open this link on this computer:", sep="\n")
        print(f"{server.url}/join#{door.secret}", flush=True)
        while not desk.finished.wait(0.2):  # Windows cannot interrupt a wait that has no end
            pass
    except KeyboardInterrupt:
        desk.finished.set()
    with desk.lock:
        if not desk.turns.answers:
            raise InputError("No comparison was made, so the picture has not been placed.")
        return desk.turns.to_comparisons(reference.question, name)


def _named_as_anchors(reference: Reference, pictures: list[Encoded]) -> Shown:
    """A case that is shown in another way than the anchors were is not on their scale."""
    ways = [
        tuple(
            (view.name, view.display.slices > 1)
            for view in reference.views_of(anchor)
            if view.screen
        )
        for anchor in reference.pictures
    ]
    for way, _ in Counter(ways).most_common():
        kinds = {stack: [p for p in pictures if bool(p.slices) == stack] for stack in (False, True)}
        if sorted(stack for _, stack in way) == sorted(bool(each.slices) for each in pictures):
            return [(SavedView(name), kinds[stack].pop(0)) for name, stack in way]
    usual = Counter(ways).most_common(1)[0][0]
    needed = [
        f"{'a stack' if stack else 'a picture'}{f' ({name})' * bool(name)}" for name, stack in usual
    ]
    raise InputError(
        f"The anchors were judged from {list_some(needed, 12)}. Give --picture once for each, in "
        "that order; for a stack, give its folder."
    )


def _at_desk(view: Callable[..., HttpResponse]) -> View:
    @behind_door
    @wraps(view)
    def guarded(request: HttpRequest, desk: Desk, **parts: object) -> HttpResponse:
        with desk.lock:
            return view(request, desk, **parts)

    return guarded


@_at_desk
def _page(request: HttpRequest, desk: Desk) -> HttpResponse:
    return render(request, "placing.html", {"reference": desk.reference, "more": _MORE})


@require_POST
@_at_desk
def _act(request: HttpRequest, desk: Desk) -> HttpResponse:
    if request.POST.get("item") == str(desk.item) and not desk.finished.is_set():
        desk.act(request.POST.get("action", ""))
    return JsonResponse(desk.state())


@_at_desk
def _picture(request: HttpRequest, desk: Desk, item: int, view: int, form: str) -> HttpResponse:
    if item != desk.item or view >= len(desk.shown) or not (pixels := desk.shown[view][2]):
        raise Http404
    if form in FORMS:
        return HttpResponse(getattr(pixels, form), headers=FORMS[form])
    if not pixels.slices:
        raise Http404
    return send_slices(request, pixels.slices, pixels.display, form)


urlpatterns = [
    path("join", join),
    path("<slug:home>/", _page),
    path("<slug:home>/act", _act),
    path("<slug:home>/<int:item>/<int:view>/<slug:form>", _picture),
]
