"""Whole commands as users run them: time against the bare imports, first run, memory and size.

With --examples, only the examples. With --figures, what each figure of the examples costs instead.
"""

import os
import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

from benchmarks.measure import best_time, state
from panelscale.examples.files import write_new
from panelscale.examples.knee import knee_files
from panelscale.simulation import simulate_grades
from tests.browsers import launch_chromium
from tests.printing import main_pages

IMPORTS = "import numba, pandas, scipy.special, matplotlib.figure"
ANALYZE = """
import resource, sys
from panelscale.cli.app import main
status = main(["analyze", *sys.argv[1:], "--out", "results"])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak * (1 if sys.platform == "darwin" else 1024) / 1e9)
sys.exit(status)
"""
# Cases, raters, grades, and raters to a case.
SHAPES = {
    "1,087 cases × 13 raters": (1087, 13, 5, None),
    "70,000 cases × 3 raters": (70_000, 3, 4, None),
    "2 raters": (100, 2, 4, None),
    "500 raters": (40, 500, 4, None),
    "2 grades": (200, 5, 2, None),
    "20 grades": (200, 5, 20, None),
    "sparse crowd, 2,000 cases by 4 of 200 raters": (2000, 200, 4, 4),
}


class Run(NamedTuple):
    seconds: float
    peak_gb: float
    report_mb: float
    compiled: bool
    cpu_seconds: float


def cpu_of_commands() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def python(folder: Path, *arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    # Without cached bytecode the imports would be slow, and the target too easy.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    return subprocess.run(
        [sys.executable, "-c", *arguments],
        cwd=folder,
        env=os.environ | bytecode | environment,
        capture_output=True,
        text=True,
        check=True,
    )


def run(folder: Path, *arguments: str, **environment: str) -> Run:
    start, used = time.perf_counter(), cpu_of_commands()
    said = python(folder, ANALYZE, *arguments, **environment)
    seconds, size = time.perf_counter() - start, (folder / "results/report.html").stat().st_size
    peak, compiled = float(said.stdout.split()[-1]), "Compiling" in said.stderr
    return Run(seconds, peak, size / 1e6, compiled, cpu_of_commands() - used)


def state_run(what: str, measured: Run, most_gb: float | None = None) -> None:
    state(f"{what} (s)", measured.seconds)
    state(f"{what}, peak memory (GB)", measured.peak_gb, at_most=most_gb)
    state(f"{what}, report (MB)", measured.report_mb)


def state_pages(what: str, folder: Path, most: int) -> None:
    with launch_chromium() as browser:
        page = browser.new_page()
        page.goto((folder / "results/report.html").as_uri())
        state(f"{what}, A4 pages before the appendix", main_pages(page), at_most=most)


def time_examples(folder: Path) -> None:
    imports = best_time(partial(python, folder, IMPORTS), repeats=4)
    cpu_imports = best_time(partial(python, folder, IMPORTS), 3, cpu_of_commands)
    fresh = partial(run, folder, "--example", "hip", NUMBA_CACHE_DIR=str(folder / "cache"))
    first, *later = (fresh() for _ in range(3))
    state("hip example, first run (s)", first.seconds)
    state("hip example, first run, times the imports", first.seconds / imports, at_most=14)
    state("the same in CPU time", first.cpu_seconds / cpu_imports)
    state("first runs that say they are compiling", first.compiled, at_least=1)
    state("later runs that compile", sum(hip.compiled for hip in later), at_most=0)
    state_pages("hip example", folder, 5)

    hip, knee = min(later), min(run(folder, "--example", "knee") for _ in range(2))
    state("imports (s)", imports)
    state_run("hip example", hip)
    state("hip example, times the imports", hip.seconds / imports, at_most=2)
    state("the same in CPU time", min(each.cpu_seconds for each in later) / cpu_imports)
    state_run("knee example", knee)
    state_pages("knee example", folder, 8)
    state("knee example, times the hip example", knee.seconds / hip.seconds, at_most=6)

    write_new(knee_files(times=10), folder)
    larger = run(folder, "knee")
    state_run("ten times the knee study", larger)
    state("ten times the knee study, times the knee example", larger.seconds / knee.seconds)


def time_other_shapes(folder: Path) -> None:
    tables = {
        what: simulate_grades(*sizes, per_case=per_case)[0].to_frame()
        for what, (*sizes, per_case) in SHAPES.items()
    }
    tables["50 questions"] = pd.concat(
        simulate_grades(60, 5, 4, seed=seed)[0].to_frame().assign(question=f"Q{seed}")
        for seed in range(50)
    )
    for place, (what, table) in enumerate(tables.items()):
        table.to_csv(folder / "grades.csv", index=False)
        state_run(what, run(folder, "grades.csv"), most_gb=None if place else 1)


def time_figures() -> None:
    from panelscale import analyze
    from panelscale.figures.files import render_figure

    for example in ("hip", "knee"):
        for chapter in analyze(example=example)._chapters:
            for plot in chapter.plots:
                work = partial(lambda draw: render_figure(draw()), plot.draw)
                state(f"{example}, {plot.name} (CPU s)", best_time(work, 2, time.process_time))


def main() -> None:
    if "--figures" in sys.argv:
        time_figures()
        return
    with TemporaryDirectory() as folder:
        time_examples(Path(folder))
        if "--examples" not in sys.argv:
            time_other_shapes(Path(folder))


if __name__ == "__main__":
    main()
