"""How often flags are raised on sound simulated panels, and how often planted faults are found.

Also, how well the panel's grades match the true ones on a public set that has them.
"""

import os
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import panelscale as ps
from benchmarks.measure import state
from panelscale.grades.oddities import FALSE_ALARMS
from panelscale.simulation import simulate_grades

STUDIES = 100
DESIGNS = {
    "15 × 12, with repeats": {"cases": 15, "raters": 12, "repeats": 1 / 3},
    "8 × 4": {"cases": 8, "raters": 4},
    "40 × 2": {"cases": 40, "raters": 2},
    "100 × 7, skewed": {"cases": 100, "raters": 7, "grades": 5, "shape": "skewed"},
    "40 × 5, ten grades": {"cases": 40, "raters": 5, "grades": 10},
    "40 × 8, noisy": {"cases": 40, "raters": 8, "slope": 1.0},
    "60 × 6, rare yes": {"cases": 60, "raters": 6, "grades": 2, "thresholds": [1.3]},
    "150 × 40, six a case": {"cases": 150, "raters": 40, "per_case": 6},
}


def check(grades):
    return ps.fit_grades(grades, chains=1, warmup=200, draws=500).oddities


def false_alarms(name, design):
    studies = [check(simulate_grades(**design, seed=seed)[0]) for seed in range(STUDIES)]
    for flag in ("anomalous", "reversed", "random"):
        share = np.mean([getattr(checks, flag).any() for checks in studies])
        state(f"{name}: studies with a false '{flag}' flag", share, at_most=FALSE_ALARMS)
    state(
        f"{name}: grades marked unusual", np.mean([c.unusual.mean() for c in studies]), None, 0.05
    )


def found(cases):
    hits = []
    for seed in range(STUDIES):
        grades, _ = simulate_grades(cases, 10, slope=[-2, 0] + [2] * 8, seed=seed)
        scrambled = np.random.default_rng(seed).choice([0, 3], len(grades))
        checks = check(replace(grades, grade=np.where(grades.case == 0, scrambled, grades.grade)))
        hits.append([checks.reversed[0], checks.random[1], checks.anomalous[0]])
    faults = "reversed raters", "random raters", "cases graded at both ends"
    for fault, share in zip(faults, np.mean(hits, axis=0), strict=True):
        state(f"{cases} × 10: {fault} found", share)


def against_the_truth(folder):
    truth = pd.read_csv(folder / "web_truth.csv", dtype=str, index_col="case")["grade"]
    fit = ps.fit_grades(ps.read_grades(folder / "web.csv"))
    chances = fit.chances.loc[truth.index]
    state("web.csv: converged", fit.converged, at_least=1)
    state("web.csv: panel's grades that are right", (chances.idxmax(axis=1) == truth).mean())
    state("web.csv: mean chance claimed for them", chances.max(axis=1).mean())


def main():
    with warnings.catch_warnings(action="ignore", category=ps.ConvergenceWarning):
        for name, design in DESIGNS.items():
            false_alarms(name, design)
        for cases in (20, 60):
            found(cases)
    if folder := os.environ.get("PANELSCALE_REFERENCE_DATA"):
        against_the_truth(Path(folder) / "data" / "grades")


if __name__ == "__main__":
    main()
