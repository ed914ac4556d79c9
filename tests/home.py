"""`panelscale start`, and its page as people use it."""

import os
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.studies import COMMAND


@contextmanager
def started(folder):
    """The process and its link. In place of a browser, `echo` prints what would be opened."""
    log, environment = folder.with_suffix(".log"), os.environ | {"BROWSER": "echo"}
    options = {"stdout": subprocess.PIPE, "text": True, "env": environment}
    with (
        log.open("w") as errors,
        subprocess.Popen([*COMMAND, "start", folder], stderr=errors, **options) as process,
    ):
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()


class HomePage:
    def __init__(self, page, link):
        self.page = page
        page.set_default_timeout(120_000)
        page.goto(link)
        self.sees("What would you like to do?")

    def drop(self, *paths):
        """Through the browser's own dragging, which alone can drop a folder."""
        browser = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        with self._working():
            for kind in ("dragEnter", "dragOver", "drop"):
                browser.send(
                    "Input.dispatchDragEvent", {"type": kind, "x": 400, "y": 300, "data": data}
                )

    def press(self, name):
        button, link = (self.page.get_by_role(role, name=name) for role in ("button", "link"))
        with self._working():
            button.or_(link).first.click()

    def choose(self, label, words):
        with self._working():
            self.page.get_by_label(label).first.select_option(label=words)

    def follow(self, name):
        """A link that opens in another tab."""
        with self.page.context.expect_page() as opened:
            self.page.get_by_role("link", name=name).first.click()
        return opened.value

    def sees(self, text, where="main"):
        part = self.page.locator(where)
        expect(part).to_contain_text(text, timeout=120_000, use_inner_text=True)

    def text(self, where):
        return self.page.locator(where).inner_text()

    @contextmanager
    def _working(self):
        """Until the page has been busy, and has then come to rest on the screen of its address."""
        self.page.evaluate("document.querySelector('main').ariaBusy = null")
        yield
        self.page.wait_for_function(
            """() => document.querySelector("main").ariaBusy === "false"
                && !document.getElementById(location.hash.match(/[a-z]+/) ?? "home").hidden"""
        )
