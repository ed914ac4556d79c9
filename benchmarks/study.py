"""What a rater waits for: the next pair after a key, and an answer being saved."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.crowd import crowd, crowded_study, radiographs, wait_until_started
from benchmarks.measure import state
from panelscale.store.models import Answer, Item
from panelscale.store.study import open_study
from tests.browsers import DESKTOP, RaterPage, launch_chromium
from tests.studies import PAIR, Client, Server, make_study

RATERS, SECONDS, KEYS = 50, 15, 80
SMALL, LARGE = 109, 1087

# From the key's arrival to the end of the frame that first shows the next item.
STOPWATCH = """
    window.waits = [];
    let pressed, before;
    addEventListener("keydown", (event) => {
        [pressed, before] = [event.timeStamp, document.querySelector("main").dataset.item];
    }, true);
    new MutationObserver(() => {
        const { state, item } = document.querySelector("main").dataset;
        if (pressed && state !== "loading" && item !== before) {
            waits.push(performance.now() - pressed);
            pressed = null;
        }
    }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
"""


def key_to_screen(scratch: Path, question: str, views: int) -> list[float]:
    """20 cases, asked about again and again."""
    source = radiographs(scratch / "source", 20 * views, side=2000)
    rows = "".join(f"{n}.tif,K{n // views},{n % views}\n" for n in range(20 * views))
    (source / "cases.csv").write_text(f"file,case,view\n{rows}")
    text = "".join(question.replace('name = "', f'name = "{turn}') for turn in range(5))
    folder, links = make_study(scratch, text, raters="A", source=source)
    with Server(folder), launch_chromium() as chromium:
        page = RaterPage(chromium.new_page(**DESKTOP))
        page.page.add_init_script(STOPWATCH)
        page.enter(links["A"]).wait("ready")
        for _ in range(KEYS):
            page.page.wait_for_timeout(300)
            page.wait("ready", past=page.answer("ArrowLeft" if question == PAIR else "1"))
        return page.page.evaluate("waits")


def half_way(scratch: Path, cases: int) -> tuple[Path, list[str]]:
    def choose(left: int, right: int) -> str:
        return "left" if left - right > rng.logistic(scale=cases / 5) else "right"

    rng = np.random.default_rng(0)
    folder, links = crowded_study(scratch, RATERS, cases=cases)
    with open_study(folder) as study, study.transaction():
        behind = Item.objects.filter(position__lt=3 * cases // 4)
        Answer.objects.bulk_create(
            Answer(key=key, item_id=pk, value=choose(left, right), seconds=4)
            for pk, key, left, right in behind.values_list("pk", "key", "left", "right")
        )
        behind.update(stage=Item.Stage.ANSWERED)
    return folder, links


def saving(folder: Path, links: list[str], organiser: Client | None = None) -> list[float]:
    """Under load; with an `organiser`, only for as long as their report is being made."""
    with crowd(links) as record:
        if organiser:
            organiser.request("POST", "report")
        for _ in range(SECONDS):
            time.sleep(1)
            if organiser and organiser.request("HEAD", "report")[0] != 202:
                break
    assert not record.errors
    assert not any(record.faults(folder).values())
    return record.milliseconds


def state_waits(what: str, waits: list[float]) -> float:
    state(f"{what}, median, ms", np.median(waits))
    state(f"{what}, 95th percentile, ms", np.percentile(waits, 95), at_most=50)
    return np.median(waits)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        state_waits("key to next pair", key_to_screen(Path(scratch) / "keys", PAIR, 1))
        medians = []
        for cases in (SMALL, LARGE):
            folder, links = half_way(Path(scratch) / str(cases), cases)
            what = f"saving an answer, {RATERS} raters, {cases:,} cases"
            with Server(folder) as server:
                wait_until_started(folder)
                medians.append(state_waits(what, saving(folder, links)))
                if cases == LARGE:
                    waits = saving(folder, links, Client(server.organiser_link))
                    state_waits(f"{what}, while a report is made", waits)
        state("saving an answer, ten times the study, ratio of medians", medians[1] / medians[0])


if __name__ == "__main__":
    main()
