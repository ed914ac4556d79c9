"""The home page's addresses. All but the page and the results speak JSON."""

import json
import webbrowser
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from panelscale.errors import InputError
from panelscale.examples import EXAMPLES, write_example
from panelscale.tables import limits
from panelscale.tables.cells.files import SUFFIXES
from panelscale.web.home.controls import name_controls
from panelscale.web.home.folders import INPUT, LAYOUT, RESULTS, Folder
from panelscale.web.home.preview import LAYOUTS, preview
from panelscale.web.home.sheets import ROLES
from panelscale.web.home.tasks import OPTIONS, REPORT, Home
from panelscale.web.local import View, behind_door, join, shut
from panelscale.web.oversight.report import POLICY
from panelscale.web.server import LARGEST_UPLOAD

PIECE_BYTES = 8_000_000
_DOWNLOADS = {"manuscript.docx": "Manuscript (Word)", "results.xlsx": "Tables (Excel)"}

Reply = dict[str, Any] | None


@require_safe
@behind_door
def page(request: HttpRequest, home: Home) -> HttpResponse:
    known = {
        "roles": {role: words for role, (words, _) in ROLES.items()},
        "layouts": LAYOUTS,
        "repeatable": OPTIONS,
        "suffixes": SUFFIXES,
        "layoutSuffix": LAYOUT,
        "pieceBytes": PIECE_BYTES,
    }
    context = {"root": home.root, "examples": EXAMPLES, "known": known}
    return render(request, "home/home.html", context)


@require_safe
@behind_door
def result(request: HttpRequest, home: Home, key: str, name: str) -> FileResponse:
    file = home.root / key / RESULTS / name
    if key not in home.reports() or name not in (REPORT, *_DOWNLOADS) or not file.is_file():
        raise Http404
    headers = {"Content-Security-Policy": POLICY}
    return FileResponse(file.open("rb"), as_attachment=name != REPORT, headers=headers)


def _action(act: Callable[..., Reply]) -> View:
    """It is given the home and the fields of the request, which a file's piece has in its query."""

    @require_POST
    @behind_door
    @wraps(act)
    def view(request: HttpRequest, home: Home) -> JsonResponse:
        if request.content_type == "application/octet-stream":
            fields: dict[str, Any] = {**request.GET.dict(), "piece": request.read()}
        else:
            fields = json.loads(request.body or "{}")
        try:
            return JsonResponse(act(home, **fields) or {})
        except InputError as error:
            problem = str(error)
        except OSError as error:
            problem = f"{error.filename or home.root}: {error.strerror or error}."
        except MemoryError:
            problem = "This computer ran out of memory. Try a smaller table."
        return JsonResponse({"problem": problem}, status=409)

    return view


def _in_folder(act: Callable[..., Reply]) -> Callable[..., Reply]:
    """One request at a time, and none that could change what a running command reads."""

    @wraps(act)
    def locked(home: Home, key: str, **fields: Any) -> Reply:
        if key not in home.folders:
            raise InputError("These files are no longer here. Drop them again.")
        with home.folders[key].lock:
            if home.is_running(key):
                raise InputError("These files are being worked on. Wait for that, or stop it.")
            return act(home, home.folders[key], **fields)

    return locked


def overview(home: Home) -> Reply:
    running = [key for key in [*home.commands] if home.is_running(key)]
    lists = {"reports": home.reports(), "studies": home.studies(), "scales": home.scales()}
    return lists | {"running": running}


def begin(home: Home, name: str) -> Reply:
    return {"key": home.new_folder(name).path.name}


def example(home: Home, name: str) -> Reply:
    folder = home.new_folder(name)
    write_example(name, folder.path / INPUT)
    folder.credit = EXAMPLES[name].credit
    return {"key": folder.path.name}


@_in_folder
def receive(home: Home, folder: Folder, name: str, start: str, size: str, piece: bytes) -> None:
    if name.lower().endswith((*SUFFIXES, LAYOUT)):
        limits.check_bytes(name, int(size), limits.FILE_BYTES)
    elif int(size) > LARGEST_UPLOAD:
        raise InputError(f"{name} is larger than the limit of {LARGEST_UPLOAD // 10**9} GB.")
    folder.receive(name, int(start), piece, int(size))


@_in_folder
def remove(home: Home, folder: Folder, name: str) -> None:
    folder.remove(name)


@_in_folder
def discard(home: Home, folder: Folder) -> None:
    if not (folder.path / RESULTS).exists():
        home.folders.pop(folder.path.name).discard()


@_in_folder
def look(home: Home, folder: Folder, arguments: list[list[str]] | None = None) -> Reply:
    if arguments is not None:
        folder.arguments = [(name, value) for name, value in arguments if name in OPTIONS]
    view = preview(folder)
    home.prepare(question["answers"] for question in view["questions"])
    return view


@_in_folder
def analyse(home: Home, folder: Folder) -> Reply:
    return {"key": home.analyse(folder)}


@_in_folder
def place(home: Home, folder: Folder, scale: str, mirror: bool, **options: str) -> Reply:
    given = [(name, options[name]) for name in ("name", "decision-at") if options.get(name)]
    return {"key": home.place(folder, scale, given, mirror)}


@_in_folder
def keep(home: Home, folder: Folder, question: str) -> Reply:
    return {"key": home.save_scale(folder, question)}


def study(home: Home, name: str, scale: bool = False) -> Reply:
    return {"key": home.save_scale_of_study(name) if scale else home.serve_study(name)}


def demo(home: Home) -> Reply:
    return {"key": home.serve_demo()}


def follow(home: Home, key: str, stop: bool = False) -> Reply:
    if key not in home.commands:
        raise InputError("Nothing of that name has been run since panelscale started.")
    if stop:
        home.commands[key].stop()
    state = home.commands[key].state()
    for name in "problem", "printed":
        state[name] = name_controls(state[name])
    state["warnings"] = list(map(name_controls, state["warnings"]))
    if key in home.folders and state["succeeded"]:
        results = home.folders[key].path / RESULTS
        downloads = {name: words for name, words in _DOWNLOADS.items() if (results / name).exists()}
        state |= {"folder": str(results), "downloads": downloads}
    return state


def reveal(home: Home, key: str = "") -> None:
    """Show a folder of results, or else the folder of them all, in the file manager."""
    folder = home.root / key / RESULTS if key in home.reports() else home.root
    if not webbrowser.open(folder.as_uri()):
        raise InputError(f"The folder could not be opened from here. It is {folder}")


_ACTIONS = (overview, begin, example, receive, remove, discard, look, analyse, place, keep)
urlpatterns = [
    path("", shut),
    path("join", join),
    path("<slug:home>/", page),
    path("<slug:home>/results/<str:key>/<str:name>", result),
    *(
        path(f"<slug:home>/{act.__name__}", _action(act))
        for act in (*_ACTIONS, study, demo, follow, reveal)
    ),
]
