from contextlib import ExitStack

import pytest

from tests.browsers import SMALL, RaterPage, launch_chromium
from tests.databases import cluster, database  # noqa: F401
from tests.studies import Server
from tests.web.forked import ForkedServer


@pytest.fixture(autouse=True)
def allow_queries_beside_playwright(monkeypatch):
    """A server that a test starts in this process takes this setting away."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")


@pytest.fixture(scope="module")
def chromium():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def new_page(chromium):
    """Opens a page in a browser of its own. A script error or a blocked resource fails the test."""
    faults = []

    def open_page(device=SMALL):
        context = stack.enter_context(chromium.new_context(**device))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "console", lambda line: "Security Policy" in line.text and faults.append(line.text)
        )
        return context.new_page()

    with ExitStack() as stack:
        yield open_page
    assert not faults


@pytest.fixture
def rater(new_page):
    """Follows a rater's link in a new browser, past the welcome."""

    def enter(link, device=SMALL, hurried=False):
        page = RaterPage(new_page(device))
        return (page.hurry() if hurried else page).enter(link)

    return enter


@pytest.fixture
def serve():
    """Starts a study's server, which must log no fault. `afresh` runs the command as users do."""
    servers = []

    def start(folder, port=None, afresh=False):
        servers.append((Server if afresh else ForkedServer)(folder, port).start())
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
    assert not [
        server.log.read_text() for server in servers if "Traceback" in server.log.read_text()
    ]
