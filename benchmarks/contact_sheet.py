"""How quick the contact sheet is with thousands of pictures, against two pages of them.

The pictures are drawn knees, of the size of a thumbnail.
"""

import tempfile
from pathlib import Path

from benchmarks.measure import best_time, state
from panelscale.images.encoding import encode
from panelscale.images.synthetic import draw_knee
from panelscale.store.cases.pictures import picture_path
from panelscale.store.models import Case, View, random_key
from panelscale.store.study import open_study
from panelscale.web.pictures import FORMS
from tests.browsers import DESKTOP, OrganiserPage, launch_chromium
from tests.studies import Server, write_protocol

FEW, MANY = 120, 5000
PAINTED = """async () => {
    await Promise.all([...document.querySelectorAll(".tile img")].map((each) => each.decode()));
    await new Promise(requestAnimationFrame);
}"""


def fill_study(folder: Path, count: int) -> Path:
    knee = encode(draw_knee(0, seed=1, size=256))
    stems = [random_key() for _ in range(count)]
    with open_study(write_protocol(folder)) as study:
        for stem in stems:
            for form in FORMS:
                picture_path(study, stem, form).write_bytes(getattr(knee, form))
        cases = Case.objects.bulk_create(Case(code=f"K{number}") for number in range(count))
        View.objects.bulk_create(
            View(case=case, file=f"{case.code}/IM0001", fingerprint=stem, picture=stem)
            for case, stem in zip(cases, stems, strict=True)
        )
    return folder


def time_sheet(organiser: OrganiserPage) -> dict[str, float]:
    page = organiser.page

    def load() -> None:
        page.goto(organiser.home + "pictures")
        page.evaluate(PAINTED)

    def press(key: str) -> None:
        page.keyboard.press(key)
        page.evaluate(PAINTED)

    def check_all() -> None:
        page.keyboard.press("Control+a")
        page.keyboard.press("c")
        page.wait_for_function("() => word.textContent.startsWith('Marked')")

    times = {"open the sheet": best_time(load)}
    organiser.tiles.first.focus()
    times["turn the page"] = best_time(lambda: press("PageDown"), repeats=1)
    times["select one"] = best_time(lambda: press("Space"))
    times["mark all as checked"] = best_time(check_all, repeats=1)
    return times


def main() -> None:
    times = {}
    with tempfile.TemporaryDirectory() as scratch, launch_chromium() as browser:
        for count in (FEW, MANY):
            with Server(fill_study(Path(scratch) / str(count), count)) as server:
                page = browser.new_page(**DESKTOP)
                times[count] = time_sheet(OrganiserPage(page, server.organiser_link))
    for what, seconds in times[MANY].items():
        state(f"Seconds to {what}, {MANY:,} pictures", seconds)
        state(f"  as a multiple of the time with {FEW}", seconds / times[FEW][what])


if __name__ == "__main__":
    main()
