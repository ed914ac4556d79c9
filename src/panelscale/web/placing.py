"""The page on which one new picture is compared with a reference's anchors.

It is served to this computer only, for as long as the command runs, and stores nothing.
"""

import threading
from collections.abc import Callable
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
from panelscale.errors import InputError
from panelscale.images.decoding import decode, read_picture
from panelscale.images.edits import Edit
from panelscale.images.encoding import Encoded, encode
from panelscale.progress import say
from panelscale.reference.placing import describe_answers
from panelscale.reference.record import Reference
from panelscale.reference.turns import Turn, Turns
from panelscale.report.reference import describe_case
from panelscale.web.local import Door, View, behind_door, join
from panelscale.web.pictures import FORMS

_MORE = 5


@dataclass(eq=False)
class Desk:
    """The turns, and what is on the screen. `item` changes with it, so no answer counts twice."""

    reference: Reference
    turns: Turns
    picture: Encoded
    decision_at: str | None
    lock: Any = field(default_factory=threading.Lock)
    finished: threading.Event = field(default_factory=threading.Event)
    asked_for_more: bool = False
    item: int = 0
    turn: Turn | None = None
    sides: tuple[Encoded, ...] = ()

    def advance(self) -> None:
        self.item += 1
        while turn := self.turns.next_turn():
            name = self.turns.anchors.names[turn.anchor]
            try:
                anchor = encode(decode(self.reference.pictures[name]())[0])
            except InputError:
                say(f"Warning: the picture of anchor '{name}' is damaged, and is passed over.")
                self.turns.among = self.turns.among[self.turns.among != turn.anchor]
            else:
                self.sides = (self.picture, anchor) if turn.new_on_left else (anchor, self.picture)
                break
        self.turn = turn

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
    file: Path,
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
    picture = encode(Edit(mirror=mirror).apply(read_picture(file)))
    desk = Desk(reference, Turns(anchors, pictured, wanted), picture, decision_at)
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
def _picture(request: HttpRequest, desk: Desk, item: int, side: int, form: str) -> HttpResponse:
    if item != desk.item or side >= len(desk.sides) or form not in FORMS:
        raise Http404
    return HttpResponse(getattr(desk.sides[side], form), headers=FORMS[form])


urlpatterns = [
    path("join", join),
    path("<slug:home>/", _page),
    path("<slug:home>/act", _act),
    path("<slug:home>/<int:item>/<int:side>/<slug:form>", _picture),
]
