"""Panels that break the plain model: are the default's claims honest, and can its verdict say no?

Also the held-out log loss of both models on real sets.
"""

import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import panelscale as ps
from benchmarks.measure import state
from panelscale.families import ordinal
from panelscale.grades.model.building import Form
from panelscale.grades.posterior import sample_grades
from tests import misfits

STUDIES = 20
KINDS = {
    "constant rater, 100 × 5": misfits.constant,
    "the same without that rater": misfits.without_one,
    "nearly constant rater, 60 × 4": partial(misfits.constant, cases=60, raters=4, exceptions=3),
    "copied column, 100 × 5": misfits.copied,
    "copied column, 40 × 3": partial(misfits.copied, cases=40, raters=3),
    "two copies, nine cases in ten": partial(misfits.copied, raters=6, copies=2, share=0.9),
    "readers who conferred, 150 × 6": partial(misfits.conferred, cases=150, raters=6),
    "split caseload, 160 × 8": misfits.split,
    "split caseload, 80 × 4": partial(misfits.split, cases=80, raters=4, shared=4),
    "three caseloads, 150 × 9": partial(misfits.split, cases=150, raters=9, teams=3),
    "tie-breaker, 100 cases": misfits.tie_breaker,
    "one rater repeats, 100 × 5": misfits.one_repeats,
    "uneven cases, 80 × 10": partial(misfits.uneven, cases=80, raters=10),
}
SOUND = [
    (15, 3, 60),
    (15, 12, 40),
    (50, 5, 40),
    (100, 2, 20),
    (120, 7, 30),
    (500, 10, 10),
    (2000, 20, 4),
]
UNSOUND = {
    "plain, uneven cases, 240 × 20": ("plain", misfits.uneven),
    "plain, uneven cases, 100 × 8": ("plain", partial(misfits.uneven, cases=100, raters=8)),
    "plain, camps, 100 × 8": ("plain", misfits.camps),
    "robust, camps, 100 × 8": ("robust", misfits.camps),
    "robust, a camp of 2, 100 × 7": ("robust", partial(misfits.camps, raters=7, apart=2)),
    "robust, camps, 60 × 6": ("robust", partial(misfits.camps, cases=60, raters=6)),
}
REAL = "hip", "hip_as20", "carcinoma", "anaesthesia", "essays", "breast_symmetry", "web"
TEXTBOOK = "gwet", "krippendorff", "shrout_fleiss"


def fit(grades, model="robust"):
    return ps.fit_grades(grades, model=model, chains=2, warmup=250, draws=500)


def passes(fitted):
    """These short fits need not converge."""
    return all(check.passed for check in fitted.verdict.checks if check.name != "converged")


def honesty():
    for name, kind in KINDS.items():
        studies = [kind(seed) for seed in range(STUDIES)]
        scores = pd.DataFrame([study.score(fit(study.grades)) for study in studies])
        mean = scores.mean()
        state(f"{name}: right grades", mean["right"])
        state(f"{name}: claimed less right", mean["claimed"] - mean["right"], -0.08, 0.08)
        state(f"{name}: coverage", mean["coverage"], 0.88)
        state(f"{name}: most certainty of a grade not given", scores["unvoted"].max(), None, 0.9)


def verdicts():
    for cases, raters, studies in SOUND:
        options = [
            {"ambiguity": 0.4, "lapses": 0.01} if seed % 2 else {} for seed in range(studies)
        ]
        panels = [ps.simulate_grades(cases, raters, seed=n, **o)[0] for n, o in enumerate(options)]
        state(f"sound, {cases:,} × {raters}: yes", np.mean([passes(fit(g)) for g in panels]), 0.9)
    for name, (model, kind) in UNSOUND.items():
        share = np.mean([passes(fit(kind(seed).grades, model)) for seed in range(STUDIES)])
        state(f"{name}: yes", share, at_most=0.1)


def held_out_loss(grades, model, folds, seed):
    """Each fifth of the first readings is predicted from the other grades."""
    grades = grades.select(grades.reading == 1)
    fold, logs = np.random.default_rng(seed).permutation(len(grades)) % 5, []
    for left_out in range(folds):
        test, train = (grades.select((fold == left_out) == side) for side in (True, False))
        draws = {
            name: x[0] for name, x in sample_grades(train, Form(model), 1, 300, 1000)[0].items()
        }
        ambiguity = draws["ambiguity"][:, test.case] if model == "robust" else 1.0
        distance = draws["threshold"][:, test.rater] - draws["severity"][:, test.case, None]
        bounds = (draws["slope"][:, test.rater] / ambiguity)[..., None] * distance
        slip = np.reshape(draws.get("slip", 0.0), (-1, 1))
        logs.append(np.log(np.exp(ordinal.log_prob(bounds, test.grade, slip)).mean(axis=0)))
    return -np.concatenate(logs).mean()


def real_sets(folder):
    for name in (*REAL, *TEXTBOOK):
        grades = ps.read_grades(folder / f"{name}.csv")
        grades = grades.separate_repeats() if name == "hip_as20" else grades
        # One split of a small table is noisy, so those get several.
        folds, splits = (1, 1) if name == "web" else (5, 2 if len(grades) > 500 else 6)
        plain, robust = (
            np.array([held_out_loss(grades, model, folds, seed) for seed in range(splits)])
            for model in ("plain", "robust")
        )
        what = f"{name}: held-out log loss {robust.mean():.3f}, less the plain model's"
        state(what, np.mean(robust - plain), at_most=0.01)


def main():
    with warnings.catch_warnings(action="ignore", category=ps.ConvergenceWarning):
        honesty()
        verdicts()
    if folder := os.environ.get("PANELSCALE_REFERENCE_DATA"):
        real_sets(Path(folder) / "data" / "grades")


if __name__ == "__main__":
    main()
