"""A simulated reader study, with conditions, groups of raters and a reference standard.

Consultants and residents say how sure they are of a scaphoid fracture, first unaided and then with
an AI's help. The help sharpens the residents more than the consultants. All numbers are ours.
"""

import numpy as np
import pandas as pd

from panelscale.examples.files import format_simulated
from panelscale.simulation import simulate_grades

CREDIT = "These data are simulated and say nothing about real wrists, readers or software."
SEED = 2027
CASES, PATIENTS, FRACTURED = 80, 60, 0.4
GROUPS = {"consultant": (14, 22, 9, 17), "resident": (1, 3, 2, 4)}  # years of experience
# A typical rater's slope in each condition, for consultants and for residents.
SLOPES = {"unaided": (2.2, 1.1), "with AI": (2.8, 2.3)}
THRESHOLDS = (-0.9, -0.2, 0.4, 1.0)


def wrist_files() -> dict[str, bytes]:
    rng = np.random.default_rng(SEED)
    patient = np.sort(np.arange(CASES) % PATIENTS)
    fractured = rng.random(CASES) < FRACTURED
    looks = 1.5 * (fractured - FRACTURED) + rng.normal(0, 0.45, PATIENTS)[patient]
    names = pd.Index([f"w{number:02}" for number in range(1, CASES + 1)], name="case")
    severity = pd.Series(looks + rng.normal(0, 0.45, CASES), names)
    raters = pd.DataFrame(
        [(group, years) for group, all_years in GROUPS.items() for years in all_years],
        pd.Index(list("ABCDEFGH"), name="rater"),
        ["group", "years"],
    )
    skill = rng.lognormal(0, 0.15, len(raters))
    thresholds = np.add(THRESHOLDS, rng.normal(0, 0.2, (len(raters), 1)))
    readings = [
        simulate_grades(
            severity + rng.normal(0, 0.15, CASES),
            len(raters),
            len(THRESHOLDS) + 1,
            slope=skill * np.repeat(slopes, [*map(len, GROUPS.values())]),
            thresholds=thresholds,
            ambiguity=0.2,
            lapses=0.005,
            seed=rng,
        )[0]
        .to_frame()
        .drop(columns="reading")
        .assign(question="fracture", condition=condition)
        for condition, slopes in SLOPES.items()
    ]
    cases = {
        "case": names,
        "patient": [f"p{number + 1:02}" for number in patient],
        "truth": np.where(fractured, "yes", "no"),
    }
    return {
        "wrist/wrist.csv": format_simulated(pd.concat(readings)),
        "wrist/wrist_cases.csv": format_simulated(pd.DataFrame(cases)),
        "wrist/wrist_raters.csv": format_simulated(raters.reset_index()),
    }
