"""Categories: how often they are right, on real and simulated panels; and whether numbered ones
are told from scales. Name a part to run it alone."""

import os
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import panelscale as ps
from benchmarks.commands import run
from benchmarks.measure import state
from tests.classified import CODES, KINDS, classify, keeps_its_order, loses_its_order, score
from tests.measured import measure

SETS = "birds", "dogs", "faces", "links_us", "music", "weather"
# Cases, raters and categories.
PANELS = [(30, 3, CODES[:6]), (100, 5, CODES[:6]), (60, 6, CODES), (200, 12, CODES[:9])]
STUDIES = 10


def real():
    if not (data := os.environ.get("PANELSCALE_REFERENCE_DATA")):
        return
    folder, scores = Path(data, "data", "categories"), []
    for name in SETS:
        fit = ps.fit_categories(ps.read_grades(folder / f"{name}.csv"))
        truth = pd.read_csv(folder / f"{name}_truth.csv", index_col="case")["truth"]
        right = fit.categories["category"][truth.index] == truth
        scores.append([right.mean(), fit.certainty[truth.index].mean()])
        print(f"{name}: {scores[-1][0]:.1%} right, {scores[-1][1]:.1%} claimed; {fit.diagnostics}")
    right, claimed = 100 * np.mean(scores, axis=0)
    state("six sets: right", right, at_least=80.1)
    state("six sets: claimed less right", claimed - right, at_least=-5, at_most=5)


def simulated():
    for kind in KINDS:
        for cases, raters, labels in PANELS:
            studies = [classify(seed, cases, raters, labels, kind) for seed in range(STUDIES)]
            # Short chains are enough for a mean over many cases.
            with warnings.catch_warnings(action="ignore", category=ps.ConvergenceWarning):
                fits = [ps.fit_categories(g, chains=1, warmup=150, draws=200) for g, _ in studies]
            scores = [score(fit, truth) for fit, (_, truth) in zip(fits, studies, strict=True)]
            vote, right, claimed = np.mean(scores, axis=0)
            passed = np.mean([{c.name for c in f.verdict.failed} <= {"converged"} for f in fits])
            print(
                f"{kind}, {cases} × {raters} × {len(labels)}: vote {vote:.1%}, right {right:.1%}, "
                f"claimed {claimed:.1%}; passed the checks of fit {passed:.0%}"
            )


def order():
    kept = np.mean([keeps_its_order(seed) for seed in range(3000)])
    state("sound scales that keep their order", kept, at_least=0.99)
    for design in (30, 3, 4), (30, 3, 6), (60, 4, 3), (60, 4, 4), (120, 4, 6):
        found = np.mean([loses_its_order(seed, *design) for seed in range(100)])
        state(f"numbered categories recognised, {' × '.join(map(str, design))}", found)


def whole_commands():
    """With measurements and totals, which are timed in the same way."""
    parts = [ps.simulate_grades(50, 4, 3, seed=seed)[0].to_frame() for seed in range(3)]
    tables = {
        "60 × 6, 6 categories": [classify(0, 60, 6, CODES[:6], "neighbours")[0].to_frame()],
        "100 × 6, 27 codes": [classify(0, 100, 6, CODES, "confusable")[0].to_frame()],
        "50 × 4 measurements, twice": [measure(0, 50)[0].to_frame()],
        "50 × 4, 3 sub-scores and their total": [
            pd.concat(part.assign(question=name) for name, part in zip("abc", parts, strict=True)),
            *("--total", "sum=a+b+c"),
        ],
    }
    with TemporaryDirectory() as name:
        folder = Path(name)

        def seconds(*arguments):
            return min(run(folder, *arguments).cpu_seconds for _ in range(3))

        state("hip example: CPU seconds", hip := seconds("--example", "hip"))
        for what, (table, *options) in tables.items():
            table.to_csv(folder / "study.csv", index=False)
            state(f"{what}, times that", seconds("study.csv", *options) / hip, at_most=2)


def main():
    parts = {part.__name__: part for part in (real, simulated, order, whole_commands)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
