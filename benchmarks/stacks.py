"""Several views and CT: what a rater waits for, the page's memory, and importing."""

import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom

from benchmarks.measure import state
from benchmarks.pictures import new_study, peak_megabytes, seconds, study_command
from benchmarks.study import STOPWATCH, key_to_screen, state_waits
from panelscale.store.cases.importing import import_cases
from panelscale.store.models import Case, View, random_key
from panelscale.store.protocol.phases import open_to_raters
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study
from tests.browsers import RaterPage, launch_chromium
from tests.images.made_up import scan_slice
from tests.studies import GRADE, Server, write_protocol

SLICES, SIDE, CASES, SCANS = 300, 512, 50, 4
LAPTOP = {"viewport": {"width": 1366, "height": 650}}

# One notch of the wheel in every frame. Returns the new slices drawn, and the seconds taken.
SCROLL = """async (steps) => {
    const pane = document.querySelector(".stack");
    const { putImageData } = CanvasRenderingContext2D.prototype;
    let drawn = 0;
    CanvasRenderingContext2D.prototype.putImageData = function (...all) {
        drawn++;
        putImageData.apply(this, all);
    };
    const start = await new Promise(requestAnimationFrame);
    let now;
    for (let step = 0; step < steps; step++) {
        pane.dispatchEvent(new WheelEvent("wheel", { deltaY: -100 }));
        now = await new Promise(requestAnimationFrame);
    }
    return [drawn, (now - start) / 1000];
}"""


def write_scan(folder, series):
    """A simulated limb in air, with a scanner's noise, so that it compresses as little."""
    folder.mkdir(parents=True)
    radius = np.hypot(*np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j])
    noise = np.random.default_rng(series).normal(0, 15, radius.shape).round()
    for place in range(SLICES):
        units = np.where(radius < 0.8, 40, -950) + 900 * (abs(radius - 0.1 - place / 900) < 0.04)
        units = np.where(radius < 1, units + np.roll(noise, place), -1024)
        (folder / f"IM{place:04}").write_bytes(scan_slice(units, place, series))
    return folder


def bare(folder):
    """The same codecs at the same settings, with no sorting, checks or storing."""
    for path in folder.glob("*/IM*"):
        differences = np.diff(pydicom.dcmread(path).pixel_array, axis=0).view(np.uint8)
        imagecodecs.gzip_encode(differences.reshape(-1, 2).T.tobytes(), level=1)


def importing(scratch, scan):
    scans = scan.parent
    for series in range(2, SCANS + 1):
        write_scan(scans / str(series), series)
    runs = [
        (seconds(bare, scans), seconds(study_command, "import", new_study(scratch), scans))
        for _ in range(3)
    ]
    plain, ours = np.min(runs, axis=0)
    state(f"importing {SLICES} slices, s", ours[0] / SCANS)
    state("time against bare work on one core", ours[0] / plain[0], at_most=1.5)
    state("processor time against bare work", ours[1] / plain[1], at_most=1.5)
    for count, source in {1: scan, SCANS: scans}.items():
        state(f"peak memory to import {count} of them, MB", peak_megabytes(scratch, source))


def megabytes(chromium):
    """Of all the browser's processes, since pixels and downloads lie outside the script's heap."""
    processes = chromium.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    rollups = (Path(f"/proc/{each['id']}/smaps_rollup").read_text() for each in processes)
    return sum(int(text.split("Pss:")[1].split()[0]) for text in rollups) / 1e3


def scrolling(page, steps=140):
    def busy_ms():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    before = busy_ms()
    drawn, elapsed = page.evaluate(SCROLL, steps)
    state("slices drawn a second, at 60 frames", drawn / elapsed, at_least=58)
    state("share of frames with a new slice", drawn / steps, at_least=0.95)
    state("the page's processor time for a slice, ms", (busy_ms() - before) / drawn, at_most=16)
    session.detach()


def rating(scratch, scan):
    with open_study(write_protocol(scratch / "rated", GRADE)) as study:
        import_cases(study, scan)
        view = View.objects.get()
        # They share their files, which the page cannot know: each item has addresses of its own.
        for number in range(CASES):
            view.pk, view.fingerprint = None, random_key()
            view.case = Case.objects.create(code=f"K{number}")
            view.save()
        open_to_raters(study, images_checked=True)
        (invitation,) = invite(study, ["A"])
    with Server(study.folder), launch_chromium() as chromium:
        page = RaterPage(chromium.new_page(**LAPTOP))
        page.page.add_init_script(STOPWATCH)
        page.page.goto(invitation.link)
        page.page.wait_for_selector("#start")
        page.press("Enter")
        memory = []
        for number in range(CASES):
            page.wait("ready")
            # Not `wait_for_selector`, whose handle would keep each stack's picture in memory.
            page.page.locator(".stack[aria-busy=false]").wait_for()
            if not number:
                state("first stack after Start, ms", page.evaluate("waits.pop()"), at_most=300)
                scrolling(page.page)
            memory.append(megabytes(chromium))
            page.wait("ready", past=page.answer("1"))
        waits = page.evaluate("waits")
    state("key to the next stack's first slice, median, ms", np.median(waits))
    state("key to the next stack's first slice, longest, ms", max(waits), at_most=300)
    # The browser's caches fill during the first cases.
    early, late = np.mean(memory[10:20]), np.mean(memory[-10:])
    state("the browser's memory, cases 11 to 20, MB", early)
    state("the last ten cases against that", late / early, at_most=1.1)


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        state_waits("key to next case of two views", key_to_screen(scratch / "keys", GRADE, 2))
        scan = write_scan(scratch / "scans/1", 1)
        importing(scratch, scan)
        rating(scratch, scan)


if __name__ == "__main__":
    main()
