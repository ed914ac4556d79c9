"""Chromium, and the study's pages in it as people use them."""

import io
import re
import shutil
import time
from contextlib import contextmanager

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from panelscale.web.server import HERE
from tests.studies import wait_until

STATIC = HERE / "static"
# The first is the same engine without windows and menus, which take most of a short test's time.
CHROMIUMS = "chromium-headless-shell", "chromium", "chromium-browser"
PHONE = {"viewport": {"width": 375, "height": 600}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1920, "height": 1000}}
SMALL = {"viewport": {"width": 900, "height": 500}}
LAPTOP = {"viewport": {"width": 1366, "height": 800}}
TABLET = {"viewport": {"width": 820, "height": 1100}, "has_touch": True, "is_mobile": True}


@contextmanager
def launch_chromium():
    program = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it


class RaterPage:
    def __init__(self, page):
        self.page = page
        self.main = page.locator("main")

    def enter(self, link):
        self.page.goto(link)
        start = self.page.locator("#start")
        self.page.locator("#start:visible, #task:visible, #rest:visible").wait_for()
        if start.is_visible():
            start.click()
        return self

    def wait(self, *states, past=None):
        """Wait for one of `states`, on another item than `past`. Returns the item."""
        return self.page.wait_for_function(
            """([states, past]) => {
                const { offsetHeight, dataset: { state, item } } = document.querySelector("main");
                return offsetHeight > 0 && states.includes(state) && item !== past && { item };
            }""",
            arg=[states, past],
        ).json_value()["item"]

    def hurry(self):
        """Before entering: take answers at once, for tests of long studies."""
        script = re.sub(r"_MS = \d+", "_MS = 0", (STATIC / "look.js").read_text("utf-8"))
        self.page.route(
            "**/look.js", lambda it: it.fulfill(body=script, content_type="text/javascript")
        )
        return self

    def press(self, key):
        self.page.keyboard.press(key)

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def screenshot(self):
        return self.page.screenshot()

    def click_at(self, x, y, times=1, pause=0, touch=False):
        """As a hand does, without waiting for anything to be ready."""
        start = time.monotonic()
        for count in range(times):
            time.sleep(max(start + count * pause - time.monotonic(), 0))
            if touch:
                self.page.touchscreen.tap(x, y)
            else:
                self.page.mouse.move(x, y)
                self.page.mouse.down(click_count=count + 1)
                self.page.mouse.up(click_count=count + 1)

    def middle_of(self, selector):
        box = self.evaluate(
            f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()"
        )
        return round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)

    def says(self, words):
        wait_until(lambda: words in self.evaluate("document.body.innerText"), 20)

    def answer(self, key):
        """Press `key` when the item is ready. Returns the item."""
        item = self.wait("ready")
        self.press(key)
        return item

    def pictures(self):
        """The grey levels that are really on the screen, for each picture of each case in turn."""
        screen = np.asarray(Image.open(io.BytesIO(self.screenshot())).convert("L"))
        boxes = self.evaluate(
            "[...document.querySelectorAll('.pane > :first-child')]"
            ".map(each => each.getBoundingClientRect().toJSON())"
        )
        return [
            screen[
                max(int(b["top"]), 0) : int(b["bottom"]), max(int(b["left"]), 0) : int(b["right"])
            ]
            for b in boxes
        ]


class OrganiserPage:
    """Says yes to every confirmation, and gives `reason` when asked for one."""

    reason = "A name was seen"

    def __init__(self, page, link):
        self.page = page
        self.tiles = page.locator(".tile")
        page.on("dialog", lambda dialog: dialog.accept(self.reason))
        page.goto(link)
        page.wait_for_url("**/organise/**")
        self.home = page.url

    def go(self, label):
        self.page.get_by_role("navigation").get_by_role("link", name=label).click()
        self.page.wait_for_load_state()

    def press(self, name):
        button, link = (self.page.get_by_role(role, name=name) for role in ("button", "link"))
        button.or_(link).first.click()
        self.page.wait_for_load_state()

    def fill(self, fields):
        for label, value in fields.items():
            self.page.get_by_label(label).fill(str(value))

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(
            text, timeout=120_000, use_inner_text=True
        )

    def choose(self, button, files):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(files)

    def download(self, name):
        with self.page.expect_download() as download:
            self.press(name)
        return download.value.path()

    def drag(self, left, top, right, bottom):
        """Over the picture in the editor, in fractions of it."""
        self.page.locator("#big").evaluate(
            "image => image.decode().then(() => new Promise(requestAnimationFrame))"
        )
        box, mouse = self.page.locator("#big").bounding_box(), self.page.mouse
        mouse.move(box["x"] + left * box["width"], box["y"] + top * box["height"])
        mouse.down()
        mouse.move(box["x"] + right * box["width"], box["y"] + bottom * box["height"], steps=2)
        mouse.up()

    def inspect(self):
        """The page has no fault of accessibility, and fits a tablet."""
        faults = Axe().run(self.page).response["violations"]
        assert not [(each["id"], each["nodes"][0]["html"]) for each in faults]
        size = self.page.viewport_size
        self.page.set_viewport_size(TABLET["viewport"])
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        self.page.set_viewport_size(size)
