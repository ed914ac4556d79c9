"""The rater's page in Firefox, by WebDriver BiDi, which Firefox speaks without a driver program."""

import base64
import json
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from websockets.sync.client import connect

from tests.browsers import RaterPage
from tests.studies import wait_until

KEYS = {
    "ArrowLeft": "\ue012",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
    "Backspace": "\ue003",
    "Enter": "\ue007",
}
# Firefox would otherwise call home as it starts.
STAY_LOCAL = 'user_pref("network.proxy.type", 0); user_pref("network.dns.disabled", true);'


@contextmanager
def launch_firefox():
    """Yields a function that sends a command and returns its result."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not on the PATH")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text(STAY_LOCAL)
        command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                announced = Path(profile, "WebDriverBiDiServer.json")
                wait_until(lambda: announced.exists() and announced.read_text())
                address = "ws://{ws_host}:{ws_port}/session".format(
                    **json.loads(announced.read_text())
                )
                with connect(address, max_size=None, proxy=None) as socket:
                    send = _sender(socket)
                    send("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
                    yield send
            finally:
                process.terminate()


def _sender(socket):
    numbers = count()

    def send(method, **params):
        socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
        reply = json.loads(socket.recv(120))
        assert reply["type"] == "success", reply
        return reply["result"]

    return send


class FirefoxPage(RaterPage):
    def __init__(self, send):
        self.send = send
        self.tab = send("browsingContext.create", type="tab")["context"]
        send(
            "browsingContext.setViewport", context=self.tab, viewport={"width": 900, "height": 500}
        )

    def enter(self, link):
        self.send("browsingContext.navigate", context=self.tab, url=link, wait="none")
        address = lambda: self.send("browsingContext.getTree", root=self.tab)["contexts"][0]["url"]  # noqa: E731
        wait_until(lambda: "/rate/" in address())
        wait_until(lambda: self.evaluate("!!document.querySelector('section:not([hidden])')"))
        if self.evaluate("!document.querySelector('#welcome').hidden"):
            self.press("Enter")  # on Start
        return self

    def evaluate(self, expression):
        outcome = self.send(
            "script.evaluate",
            expression=f"JSON.stringify({expression})",
            target={"context": self.tab},
            awaitPromise=False,
        )
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])

    def wait(self, *states, past=None):
        now = {}

        def has_come():
            now.update(self.evaluate("{...document.querySelector('main').dataset}"))
            return now["state"] in states and now["item"] != past

        wait_until(has_come)
        return now["item"]

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.tab, actions=[source])

    def press(self, key):
        self._perform(
            "key", [{"type": way, "value": KEYS.get(key, key)} for way in ("keyDown", "keyUp")]
        )

    def click_at(self, x, y, times=1, pause=0):
        click = [{"type": way, "button": 0} for way in ("pointerDown", "pointerUp")]
        again = [{"type": "pause", "duration": round(1000 * pause)}, *click] * (times - 1)
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *click, *again])

    def screenshot(self):
        return base64.b64decode(
            self.send("browsingContext.captureScreenshot", context=self.tab)["data"]
        )
