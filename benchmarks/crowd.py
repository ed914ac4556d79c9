"""Simulated raters who behave as the page does: they send each answer until it is acknowledged."""

import http.client
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from panelscale.images.synthetic import draw_knee
from panelscale.store.backups.saving import automatic_backups
from panelscale.store.cases.pictures import picture_path
from panelscale.store.models import Answer, Item, View, random_key
from panelscale.store.study import open_study
from tests.studies import PAIR, Client, make_study, wait_until

RETRY_SECONDS = 0.2
# Small pictures are padded to this, so that the server has as much to send as for radiographs.
SCREEN_BYTES = 400_000


def radiographs(folder: Path, count: int, side: int) -> Path:
    """Drawn knees with a film's grain, so that their JPEGs are as large as real ones."""
    rng = np.random.default_rng(0)
    knee = draw_knee(0, seed=0, size=side)
    folder.mkdir(parents=True)
    for number in range(count):
        levels = 255 * (knee.levels / knee.white) + rng.normal(0, 2, knee.levels.shape)
        Image.fromarray(levels.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.tif")
    return folder


def crowded_study(scratch: Path, raters: int, cases: int = 60, per_case: int = 3):
    """An open study's folder, and its raters' links."""
    source = radiographs(scratch / "source", cases, side=64)
    names = [f"rater {number}" for number in range(raters)]
    folder, links = make_study(
        scratch, f"{PAIR}per_case = {per_case}\n", raters=names, source=source
    )
    with open_study(folder) as study:
        for stem in View.objects.values_list("picture", flat=True):
            path = picture_path(study, stem, "screen")
            path.write_bytes(path.read_bytes().ljust(SCREEN_BYTES, b"\0"))
    return folder, list(links.values())


def wait_until_started(folder: Path) -> None:
    """A server's last step of starting is a backup."""
    wait_until(lambda: automatic_backups(folder))


@dataclass
class Record:
    acknowledged: dict[str, tuple[str, str]] = field(default_factory=dict)  # key: item, value
    milliseconds: list[float] = field(default_factory=list)
    errors: list[tuple[int | None, object]] = field(default_factory=list)  # status, reply

    def faults(self, folder, expected=None) -> dict[str, int]:
        """How the study's records differ from what its raters were told."""
        with open_study(folder):
            rows = list(Answer.objects.values_list("key", "item__key", "value"))
            answered = set(Item.objects.filter(stage="answered").values_list("key", flat=True))
        stored = {key: (item, value) for key, item, value in rows}
        times = Counter(item for _, item, _ in rows)
        expected = self.acknowledged if expected is None else expected
        return {
            "lost": sum(stored.get(key) != sent for key, sent in expected.items()),
            "doubled": len(rows) - len(times),
            "half saved": len(answered ^ times.keys()),
        }


@contextmanager
def crowd(links, ports=(None,), every=1.0):
    """Each rater answers once `every` seconds, and fetches each new pair, until the block ends."""
    record, stop = Record(), threading.Event()
    clients = [Client(link, ports[number % len(ports)]) for number, link in enumerate(links)]
    queues = [client.items() for client in clients]

    def until_done(client, request):
        while True:
            try:
                status, reply = request()
            except (OSError, http.client.HTTPException) as error:
                client.connection.close()
                status, reply = None, error
            if status == 200:
                return reply
            record.errors.append((status, reply))
            if stop.wait(RETRY_SECONDS):
                return None

    def answer(client, item):
        key, sent = random_key(), time.perf_counter()
        value = "left" if key < "8" else "right"
        reply = until_done(client, lambda: client.answer(item, value, key=key))
        if reply is None:
            return []
        record.milliseconds.append(1000 * (time.perf_counter() - sent))
        record.acknowledged[key] = (item["key"], value)
        for url in [case["url"] for last in reply["items"][-1:] for case in last["views"]]:
            until_done(client, lambda url=url: client.request("GET", f"{url}/screen"))
        return reply["items"]

    def rate(client, items, due):
        while items and not stop.wait(max(due - time.perf_counter(), 0)):
            items, due = answer(client, items[0]), due + every

    starts = time.perf_counter() + every * np.random.default_rng(0).random(len(clients))
    with ThreadPoolExecutor(len(clients)) as pool:
        raters = pool.map(rate, clients, queues, starts)
        try:
            yield record
        finally:
            stop.set()
        list(raters)
