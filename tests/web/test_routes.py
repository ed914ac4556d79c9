"""Every route, tried by everyone."""

import json
import subprocess
import sys

import pytest
from django.urls import URLResolver

from panelscale.store.models import Case, Rater, random_key
from panelscale.store.rating.people import revoke
from panelscale.store.study import open_study
from panelscale.web import urls
from tests.databases import only_on
from tests.studies import PAIR, Client, Server, all_records, answer_all, make_study, write_protocol

QUESTIONS = f"""{PAIR}
[[question]]
name = "KL"
kind = "grade"
prompt = "How bright?"
scale = [{{ grade = 0, example = "c0" }}, 1]
resolve = "consensus"
"""
RATE, ORGANISE = "rate/<slug:key>/", "organise/<slug:key>/"
PUBLIC = {"", "join"}
# Each route, with a request and the status that its owner gets. A POST has an empty body.
RATERS = {
    "": ("GET", "", 200),
    "next": ("POST", "next", 200),
    "answer": ("POST", "answer", 400),
    "undo": ("POST", "undo", 400),
    "items/<slug:item>/<int:view>/<slug:form>": ("GET", "items/{item}/0/full", 200),
    "examples/<int:question>/<int:grade>": ("GET", "examples/1/0", 200),
    "report": ("GET", "report", 404),
}
UPLOAD, PREVIEW = "cases/uploads/<slug:upload>/", "preview/<int:number>/"
ORGANISERS = {
    "progress": ("GET", "progress", 202),
    "progress/<int:rater>": ("POST", "progress/{rater}", 302),
    "consensus": ("GET", "consensus", 200),
    "consensus/<int:number>/<int:case>": ("GET", "consensus/1/{case}", 200),
    "report": ("GET", "report", 200),
    "report/view": ("GET", "report/view", 404),
    "report/report.html": ("GET", "report/report.html", 404),
    "report/manuscript.docx": ("GET", "report/manuscript.docx", 404),
    "report/results.zip": ("GET", "report/results.zip", 404),
    "": ("GET", "", 200),
    "leave": ("POST", "leave", 200),
    "open": ("POST", "open", 302),
    "close": ("POST", "close", 302),
    "reopen": ("POST", "reopen", 302),
    "questions": ("GET", "questions", 200),
    "questions/template": ("POST", "questions/template", 302),
    "questions/about": ("GET", "questions/about", 200),
    "questions/arrange": ("POST", "questions/arrange", 302),
    "questions/new/<slug:kind>": ("GET", "questions/new/grade", 200),
    "questions/<int:number>": ("GET", "questions/1", 200),
    "cases": ("GET", "cases", 200),
    "cases/job": ("GET", "cases/job", 200),
    "cases/uploads": ("POST", "cases/uploads", 200),
    f"{UPLOAD}file": ("POST", "cases/uploads/a/file", 409),
    f"{UPLOAD}table": ("POST", "cases/uploads/a/table", 409),
    f"{UPLOAD}import": ("POST", "cases/uploads/a/import", 400),
    f"{UPLOAD}cancel": ("POST", "cases/uploads/a/cancel", 200),
    "pictures": ("GET", "pictures", 200),
    "pictures/change": ("POST", "pictures/change", 400),
    "pictures/<int:view>/<slug:form>": ("GET", "pictures/{case}/thumbnail", 200),
    "pictures/proposals": ("POST", "pictures/proposals", 302),
    PREVIEW: ("GET", "preview/0/", 200),
    f"{PREVIEW}next": ("POST", "preview/0/next", 200),
    f"{PREVIEW}answer": ("POST", "preview/0/answer", 200),
    f"{PREVIEW}undo": ("POST", "preview/0/undo", 200),
    f"{PREVIEW}items/<int:position>-<int:left>-<int:right>/<int:view>/<slug:form>": (
        "GET",
        "preview/0/items/0-{case}-{case}/0/screen",
        200,
    ),
    f"{PREVIEW}examples/<int:question>/<int:grade>": ("GET", "preview/1/examples/1/0", 200),
    "raters": ("GET", "raters", 200),
    "raters/invite": ("POST", "raters/invite", 400),
    "raters/describe": ("POST", "raters/describe", 302),
    "raters/renew": ("POST", "raters/renew", 400),
    "raters/revoke": ("POST", "raters/revoke", 302),
    "downloads": ("GET", "downloads", 200),
    "downloads/answers.zip": ("GET", "downloads/answers.zip", 200),
    "downloads/case-key.csv": ("GET", "downloads/case-key.csv", 200),
    "downloads/backup": ("GET", "downloads/backup", 200),
}
OWNED = {"rater": RATERS, "organiser": ORGANISERS}


def routes_of(patterns):
    for each in patterns:
        below = routes_of(each.url_patterns) if isinstance(each, URLResolver) else [""]
        yield from (str(each.pattern) + route for route in below)


@only_on("sqlite")
def test_no_route_is_unknown():
    known = [*PUBLIC, *(RATE + each for each in RATERS), *(ORGANISE + each for each in ORGANISERS)]
    assert sorted(routes_of(urls.urlpatterns)) == sorted(known)


class Scene:
    def __init__(self, server, links):
        self.folder = server.folder
        self.visitors = {
            "stranger": Client(links["A"].partition("#")[0] + "#" + random_key()),
            "rater": Client(links["A"]),
            "another rater": Client(links["B"]),
            "revoked rater": Client(links["C"]),
            "organiser": Client(server.organiser_link),
        }
        self.parts = {"item": self.visitors["rater"].items()[0]["key"]}
        self.revoked_item = self.visitors["revoked rater"].items()[0]["key"]
        with open_study(self.folder) as study:
            answer_all(study, "D", lambda question, *_: "0" if question == "KL" else "left")
            answer_all(study, "E", lambda question, *_: "1" if question == "KL" else "left")
            revoke(study, ["C"])
            self.parts |= {"case": Case.objects.first().pk, "rater": Rater.objects.last().pk}

    def requests(self, owner):
        home = self.visitors[owner].home
        for method, path, status in OWNED[owner].values():
            yield method, home + path.format(**self.parts), status


@pytest.fixture(scope="module")
def scene(tmp_path_factory, database):
    folder, links = make_study(tmp_path_factory.mktemp("routes"), QUESTIONS, raters="ABCDE")
    with Server(folder) as server:
        yield Scene(server, links)
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("owner", OWNED)
def test_everyone_else_is_refused_and_changes_nothing(scene, owner):
    """A `Client` sends its own cookie to others' pages too, which a browser would not."""
    before = all_records(scene.folder)
    for name, visitor in scene.visitors.items():
        for _, path, _ in scene.requests(owner) if name != owner else ():
            for method in ("GET", "POST"):
                status, body = visitor.request(method, path)
                assert (status, b"your personal link" in body) == (403, True), (name, method, path)
    assert all_records(scene.folder) == before


@pytest.mark.parametrize("name", ["rater", "another rater", "revoked rater"])
def test_a_raters_own_key_opens_none_of_the_organisers_routes(scene, name):
    visitor = scene.visitors[name]
    home = visitor.home.replace("/rate/", "/organise/")
    for method, path, _ in ORGANISERS.values():
        assert visitor.request(method, home + path.format(**scene.parts))[0] == 403, path


def test_a_revoked_rater_is_refused_at_home(scene):
    for method, path, _ in RATERS.values():
        path = path.format(item=scene.revoked_item)
        assert scene.visitors["revoked rater"].request(method, path)[0] == 403, path


def test_another_rater_cannot_reach_an_item_from_home(scene):
    other, item = scene.visitors["another rater"], scene.parts["item"]
    assert other.request("GET", f"items/{item}/0/screen")[0] == 404
    assert other.answer({"key": item})[0] == 409


@pytest.mark.parametrize("owner", OWNED)
def test_the_owner_is_served_and_nothing_is_cached(scene, owner):
    visitor = scene.visitors[owner]
    cookie = visitor.cookies["panelscale_link"].OutputString()
    for method, path, status in scene.requests(owner):
        visitor.cookies.load(cookie)  # signing out takes it away
        assert visitor.request(method, path)[0] == status, path
        assert visitor.response.headers["Cache-Control"] == "no-store", path
        assert "default-src 'none'" in visitor.response.headers["Content-Security-Policy"], path


@pytest.mark.parametrize("owner", OWNED)
def test_no_change_is_made_by_a_link_or_from_another_site(scene, owner, monkeypatch):
    visitor = scene.visitors[owner]
    monkeypatch.delitem(visitor.headers, "X-CSRFToken")
    for method, path, _ in scene.requests(owner):
        assert visitor.request("POST", path)[0] == 403, path
        assert method == "GET" or visitor.request("GET", path)[0] == 405, path


def test_the_public_pages_tell_nothing_of_the_study(scene):
    for route in PUBLIC:
        status, body = scene.visitors["stranger"].request("GET", f"/{route}")
        assert (status, b"A test" in body) == (200, False)


@only_on("sqlite")
def test_djangos_deployment_checks_pass(tmp_path):
    # In a process of its own, as Django's settings are the process's.
    script = """
import json, pathlib, sys
from django.core.checks import run_checks
from panelscale.store.study import open_study
from panelscale.web.server import application
with open_study(pathlib.Path(sys.argv[1])) as study:
    application(study)
    print(json.dumps([each.id for each in run_checks(include_deployment_checks=True)]))
"""
    folder = write_protocol(tmp_path, public_url="https://study.example.org")
    printed = subprocess.run(
        [sys.executable, "-c", script, folder], capture_output=True, check=True
    )
    # These ask for HSTS on subdomains and by preloading, which is for the name's owner to decide.
    assert sorted(json.loads(printed.stdout)) == ["security.W005", "security.W021"]
