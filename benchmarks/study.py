"""What a rater waits for: the next pair after a key, and an answer being saved."""

import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import state
from panelscale.images.synthetic import draw_knee
from panelscale.store.models import Answer, Case, Item
from panelscale.store.pictures import picture_path
from panelscale.store.study import open_study
from tests.browsers import DESKTOP, RaterPage, launch_chromium
from tests.studies import PAIR, Client, Server, make_study, stored_answers

RATERS, SECONDS, KEYS = 50, 20, 80
# Small pictures are padded to this, so that the server has as much to send as for radiographs.
SCREEN_BYTES = 400_000

# From the key's arrival to the end of the frame that first shows the next item.
STOPWATCH = """
    window.waits = [];
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    new MutationObserver(() => {
        if (pressed && document.querySelector("main").dataset.state === "ready") {
            waits.push(performance.now() - pressed);
            pressed = null;
        }
    }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
"""


def radiographs(folder: Path, count: int, side: int) -> Path:
    """Drawn knees with a film's grain, so that their JPEGs are as large as real ones."""
    rng = np.random.default_rng(0)
    knee = draw_knee(0, seed=0, size=side)
    folder.mkdir(parents=True)
    for number in range(count):
        levels = 255 * (knee.levels / knee.white) + rng.normal(0, 2, knee.levels.shape)
        Image.fromarray(levels.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.tif")
    return folder


def key_to_screen(scratch: Path) -> list[float]:
    source = radiographs(scratch / "source", 20, side=2000)
    folder, links = make_study(scratch, PAIR + "per_case = 10\n", raters="A", source=source)
    with Server(folder), launch_chromium() as chromium:
        page = RaterPage(chromium.new_page(**DESKTOP))
        page.page.add_init_script(STOPWATCH)
        page.enter(links["A"]).wait("ready")
        for _ in range(KEYS):
            page.page.wait_for_timeout(300)
            page.wait("ready", past=page.answer("ArrowLeft"))
        return page.page.evaluate("waits")


def answer_steadily(client: Client, start: float) -> list[float]:
    """One answer a second, fetching each new pair as the page does. Milliseconds for each."""
    waits, items = [], client.items()
    for second in range(SECONDS):
        time.sleep(max(start + second - time.perf_counter(), 0))
        sent = time.perf_counter()
        status, reply = client.answer(items[0])
        waits.append(1000 * (time.perf_counter() - sent))
        assert status == 200, reply
        items = reply["items"]
        for case in items[-1]["cases"]:
            assert client.request("GET", f"{case['url']}/screen")[0] == 200
    return waits


def saving(scratch: Path, cases: int) -> list[float]:
    """Under load, in a study whose raters are half way through."""
    source = radiographs(scratch / "source", cases, side=64)
    names = [f"rater {number}" for number in range(RATERS)]
    folder, links = make_study(scratch, PAIR, raters=names, source=source)
    with open_study(folder) as study, study.transaction():
        behind = Item.objects.filter(position__lt=3 * cases // 4)
        earlier = Answer.objects.bulk_create(
            Answer(key=key, item_id=pk, value="left", seconds=4)
            for pk, key in behind.values_list("pk", "key")
        )
        behind.update(stage=Item.Stage.ANSWERED)
        for stem in Case.objects.values_list("picture", flat=True):
            os.truncate(picture_path(study, stem, "screen"), SCREEN_BYTES)
    with Server(folder), ThreadPoolExecutor(RATERS) as pool:
        clients = [Client(link) for link in links.values()]
        starts = time.perf_counter() + 2 + np.random.default_rng(0).random(RATERS)
        waits = [wait for each in pool.map(answer_steadily, clients, starts) for wait in each]
    assert len(stored_answers(folder)) == len(earlier) + len(waits)
    return waits


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        waits = key_to_screen(Path(folder) / "keys")
        state("key to next pair, median, ms", np.median(waits))
        state("key to next pair, 95th percentile, ms", np.percentile(waits, 95), at_most=50)
        medians = []
        for cases in (109, 1087):
            waits = saving(Path(folder) / str(cases), cases)
            what = f"saving an answer, {RATERS} raters, {cases:,} cases"
            medians.append(np.median(waits))
            state(f"{what}, median, ms", medians[-1])
            state(f"{what}, 95th percentile, ms", np.percentile(waits, 95), at_most=50)
        state("saving an answer, ten times the study, ratio of medians", medians[1] / medians[0])


if __name__ == "__main__":
    main()
