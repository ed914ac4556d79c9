"""What a rater waits for: the next pair after a key, and an answer being saved."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.crowd import crowd, crowded_study, radiographs
from benchmarks.measure import state
from panelscale.store.backups import automatic_backups
from panelscale.store.models import Answer, Item
from panelscale.store.study import open_study
from tests.browsers import DESKTOP, RaterPage, launch_chromium
from tests.studies import PAIR, Server, make_study, wait_until

RATERS, SECONDS, KEYS = 50, 15, 80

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


def saving(scratch: Path, cases: int) -> list[float]:
    """Under load, in a study whose raters are half way through."""
    folder, links = crowded_study(scratch, RATERS, cases=cases)
    with open_study(folder) as study, study.transaction():
        behind = Item.objects.filter(position__lt=3 * cases // 4)
        Answer.objects.bulk_create(
            Answer(key=key, item_id=pk, value="left", seconds=4)
            for pk, key in behind.values_list("pk", "key")
        )
        behind.update(stage=Item.Stage.ANSWERED)
    with Server(folder):
        wait_until(lambda: automatic_backups(folder))  # the last step of starting
        with crowd(links) as record:
            time.sleep(SECONDS)
    assert not record.errors
    assert not any(record.faults(folder).values())
    return record.milliseconds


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
