"""Measurements: how often the intervals cover the truth, and how the time grows."""

import json
import os
import time
from pathlib import Path

import pandas as pd

import panelscale as ps
from benchmarks.measure import best_time, state
from tests.measured import covered, measure

STUDIES = 400
DESIGNS = {
    "30 × 3, twice": {"cases": 30, "raters": 3},
    "60 × 6, incomplete": {"cases": 60, "raters": 6, "kept": 0.7},
    "40 patients × 2 cases × 2, once": {"cases": 80, "raters": 2, "readings": 1, "per_patient": 2},
    "25 patients × 4 cases × 4, twice": {"cases": 100, "per_patient": 4},
    "50 × 3, twice, skewed": {"cases": 50, "raters": 3, "skew": 0.4},
}


def seconds(cases):
    record, _ = measure(0, cases, raters=10, kept=0.8)
    return best_time(lambda: ps.fit_measurements(record).tables, 2, time.process_time)


def oracles(folder):
    for path in sorted(folder.glob("*.csv")):
        theirs = json.loads(path.with_suffix(".reference.json").read_text("utf-8"))
        fit, iccs = ps.fit_measurements(ps.read_measurements(path)), theirs["icc_first_readings"]
        iccs = pd.DataFrame(iccs).set_index("coefficient")
        gap = (fit.agreement.loc[iccs.index, iccs.columns] - iccs).abs().max(axis=None)
        state(f"{path.stem}: ICCs and their limits, largest gap to psych", gap, at_most=1e-8)
        lme4 = pd.Series(theirs["reml_variances_all_readings"])
        lme4 = lme4[["case", "rater", "case:rater", "Residual"]].to_numpy()
        gap = (fit.measurement["value"][:4] / lme4 - 1).abs().max()
        state(f"{path.stem}: variances, largest relative gap to lme4", gap, at_most=1e-6)


def main():
    if data := os.environ.get("PANELSCALE_REFERENCE_DATA"):
        oracles(Path(data, "data", "measurements"))
    for name, design in DESIGNS.items():
        shares = pd.DataFrame([covered(seed, **design) for seed in range(STUDIES)]).mean()
        state(f"{name}: trusted", shares.pop("trusted"))
        for figure, share in shares.items():
            state(f"{name}: coverage of {figure}", share, at_least=0.92, at_most=0.98)
    small, large = seconds(2_000), seconds(20_000)
    state("seconds for 20,000 cases × 10 raters × 2 readings, incomplete", large)
    state("times as long as for 2,000", large / small, at_most=12)


if __name__ == "__main__":
    main()
