"""Studies, servers and raters for tests and benchmarks."""

import http.client
import json
import re
import socket
import subprocess
import sys
import time
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

import numpy as np
from django.apps import apps
from PIL import Image

from panelscale.store.cases.importing import import_cases
from panelscale.store.models import Item, Link, random_key
from panelscale.store.protocol.phases import open_to_raters
from panelscale.store.protocol.reading import parse_protocol, read_protocol_text
from panelscale.store.rating.answer_table import answer_table
from panelscale.store.rating.answers import Submission, sit
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study

COMMAND = [
    sys.executable,
    "-c",
    "import sys; from panelscale.cli.app import main; sys.exit(main())",
]
PAIR = '[[question]]\nname = "severity"\nkind = "pair"\nprompt = "Which is brighter?"\n'
GRADE = '[[question]]\nname = "KL"\nkind = "grade"\nprompt = "How bright?"\nscale = [0, 1, 2, 3]\n'
YESNO = '[[question]]\nname = "bright"\nkind = "yesno"\nprompt = "Is it bright?"\n'
# Stands for the patient's name that hospitals put in file names.
PATIENT = "PATIENTNAME"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "The study never came to that."
        time.sleep(0.02)


def write_protocol(folder, text=PAIR, public_url=None):
    folder.mkdir(parents=True, exist_ok=True)
    url = public_url or f"http://127.0.0.1:{free_port()}"
    top = f'title = "A test"\nseed = 5\npublic_url = "{url}"\n'
    (folder / "study.toml").write_text(top + text, encoding="utf-8")
    return folder


def shade(number):
    return 30 + 12 * number


def draw_cases(folder, count):
    """Case `c<n>` is flat grey at `shade(n)`. Odd ones are left sides. A white band is on the
    left of a right side and on the right of a left side, so once mirrored all have it on the left.
    """
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["file,case,side"]
    for number in range(count):
        pixels = np.full((80, 80), shade(number), np.uint8)
        pixels[:, :16] = 255
        name, is_left = f"{PATIENT}_{number}.png", number % 2
        Image.fromarray(pixels[:, ::-1] if is_left else pixels).save(folder / name)
        rows.append(f"{name},c{number},{'left' if is_left else 'right'}")
    table = folder.with_suffix(".csv")
    table.write_text("\n".join(rows), encoding="utf-8")
    return folder, table


def make_study(parent, text=PAIR, cases=6, raters="AB", source=None, opened=True):
    """A study of drawn cases, or of `source`. Returns its folder and each rater's link."""
    folder = write_protocol(parent / "study", text)
    with open_study(folder) as study:
        import_cases(study, *([source] if source else draw_cases(parent / "pictures", cases)))
        if opened:
            open_to_raters(study, images_checked=True)
        return folder, {each.name: each.link for each in invite(study, list(raters))}


def answer_all(study, name, choose):
    """`choose(question, left case, right case)` gives each value; None cannot be assessed."""
    link = Link.objects.get(rater__name=name, revoked=False)
    with sit(study, link) as sitting:
        while items := sitting.next_items():
            item = Item.objects.get(key=items[0].key)
            value = choose(item.assignment.question, item.left.code, item.right and item.right.code)
            content = {"value": value} if value else {"reason": "=blurred"}
            sitting.answer(Submission(key=item.key, item=item.key, seconds=1, **content))


class Server:
    """`panelscale study serve` in a process of its own, on the port of the study's links."""

    def __init__(self, folder, port=None):
        self.folder = folder
        self.port = port or urlsplit(parse_protocol(read_protocol_text(folder)).public_url).port
        self.log = folder.parent / f"server-{self.port}.log"

    def start(self):
        command = [*COMMAND, "study", "serve", str(self.folder), "--port", str(self.port)]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        printed = self.process.stdout.readline()
        assert "http" in printed, self.log.read_text()
        self.organiser_link = printed.split()[-1]
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()


class Client:
    """Speaks to the server as a page's script does. `joined` says whether the link was taken."""

    def __init__(self, link, port=None, headers=None):
        url = urlsplit(link)
        self.connection = http.client.HTTPConnection("127.0.0.1", port or url.port, timeout=60)
        self.cookies, self.headers, self.home = SimpleCookie(), dict(headers or {}), "/"
        page = self.request("GET", url.path)[1].decode()
        self.headers["X-CSRFToken"] = re.search(r'csrf-token" content="(\w+)', page)[1]
        status, body = self.request("POST", url.path, urlencode({"secret": url.fragment}))
        self.joined = status == 200
        if self.joined:
            self.home = json.loads(body)["home"]

    def request(self, method, path, body=None):
        """The status and the body. A relative path is taken from the client's own page."""
        headers = self.headers | {
            "Content-Type": "application/x-www-form-urlencoded",
            "Cookie": "; ".join(f"{name}={each.value}" for name, each in self.cookies.items()),
        }
        self.connection.request(
            method, path if path[:1] == "/" else self.home + path, body, headers
        )
        self.response = self.connection.getresponse()
        for cookie in self.response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        return self.response.status, self.response.read()

    def post(self, path, **content):
        status, body = self.request("POST", path, json.dumps(content))
        return status, json.loads(body) if body.startswith(b"{") else body

    def items(self):
        return self.post("next")[1]["items"]

    def answer(self, item, value="left", seconds=60, key=None, **more):
        key = key or random_key()
        return self.post("answer", key=key, item=item["key"], value=value, seconds=seconds, **more)


def stored_answers(folder):
    with open_study(folder) as study:
        return answer_table(study)


def all_records(folder):
    with open_study(folder):
        return {
            table.__name__: list(table.objects.order_by("pk").values())
            for table in apps.get_models()
        }


def stored_pixels(folder):
    return {path.name: path.read_bytes() for path in (folder / "stored-pixels").iterdir()}
