"""Whole commands as users run them: time against the bare imports, first run, and memory.

With --figures, what each figure of the examples costs instead.
"""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import best_time, state

IMPORTS = "import numba, pandas, scipy.special, matplotlib.figure"
PEAK_MEMORY = """
import resource, sys
from panelscale.cli.app import main
main(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak * (1 if sys.platform == "darwin" else 1024) / 1e9)
"""


def python(folder: str, *arguments: str, **environment: str) -> str:
    # Without cached bytecode the imports would be slow, and the target too easy.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode"))}
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | bytecode | environment,
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def time_commands(folder: str) -> None:
    from panelscale.simulation import simulate_grades

    analyze = partial(python, folder, "-m", "panelscale", "analyze")
    imports = best_time(partial(python, folder, "-c", IMPORTS), repeats=6)
    empty_cache = str(Path(folder, "cache"))
    first = best_time(partial(analyze, "--example", "hip", NUMBA_CACHE_DIR=empty_cache), repeats=1)
    state("hip example, first run, compiling (s)", first, at_most=45)

    hip = best_time(partial(analyze, "--example", "hip"))
    knee = best_time(partial(analyze, "--example", "knee"), repeats=2)
    state("imports (s)", imports)
    state("hip example (s)", hip)
    state("hip example, times the imports", hip / imports, at_most=6)
    state("knee example (s)", knee)
    state("knee example, times the hip example", knee / hip, at_most=6)
    for name in ("hip", "knee"):
        size = Path(folder, f"{name}-results", "report.html").stat().st_size
        state(f"{name} report (MB)", size / 1e6)

    simulate_grades(1087, 13, 5)[0].to_frame().to_csv(Path(folder, "large.csv"), index=False)
    start = time.perf_counter()
    peak = python(folder, "-c", PEAK_MEMORY, "analyze", "large.csv").split()[-1]
    state("1,087 × 13 grades (s)", time.perf_counter() - start)
    state("1,087 × 13 grades, peak memory (GB)", float(peak), at_most=1)


def time_figures() -> None:
    from panelscale import analyze
    from panelscale.analysis.reporting import write_chapters
    from panelscale.figures.files import render_figure

    for example in ("hip", "knee"):
        for chapter in write_chapters(analyze(example=example).parts):
            for plot in chapter.plots:
                work = partial(lambda draw: render_figure(draw()), plot.draw)
                state(f"{example}, {plot.name} (CPU s)", best_time(work, 2, time.process_time))


def main() -> None:
    if "--figures" in sys.argv:
        time_figures()
        return
    with TemporaryDirectory() as folder:
        time_commands(folder)


if __name__ == "__main__":
    main()
