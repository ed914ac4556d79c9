"""Chromium, and the rater's page in it as a rater uses it."""

import io
import shutil
from contextlib import contextmanager

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

DESKTOP = {"viewport": {"width": 1920, "height": 1000}}
SMALL = {"viewport": {"width": 900, "height": 500}}
TABLET = {"viewport": {"width": 820, "height": 1100}, "has_touch": True, "is_mobile": True}


@contextmanager
def launch_chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on the PATH."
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
                const { state, item } = document.querySelector("main").dataset;
                return states.includes(state) && item !== past && { item };
            }""",
            arg=[states, past],
        ).json_value()["item"]

    def answer(self, key):
        """Press `key` when the item is ready. Returns the item."""
        item = self.wait("ready")
        self.page.keyboard.press(key)
        return item

    def pictures(self):
        """The grey levels that are really on the screen, for each picture from left to right."""
        screen = np.asarray(Image.open(io.BytesIO(self.page.screenshot())).convert("L"))
        boxes = self.page.locator(".pane > *").evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().toJSON())"
        )
        return [
            screen[
                max(int(b["top"]), 0) : int(b["bottom"]), max(int(b["left"]), 0) : int(b["right"])
            ]
            for b in sorted(boxes, key=lambda box: box["left"])
        ]
