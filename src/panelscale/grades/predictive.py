"""Does the fitted model give each grade as often as the raters did?"""

import numpy as np
import pandas as pd

from panelscale.data import Floats, Grades
from panelscale.grades.calibrated import Panel, affordable, thin
from panelscale.grades.design import cell_of


def predictive_check(
    grades: Grades, panel: Panel, severity: Floats, repeat_correlation: Floats, seed: int
) -> pd.DataFrame:
    """By grade: the count observed, and its mean and quantiles in simulated copies of the table.

    `severity` and `repeat_correlation` are the draws that match the panel's. `p` is the
    two-sided posterior predictive p-value.
    """
    rng = np.random.default_rng(seed)
    cell, size = cell_of(grades), len(grades.scale)
    copies = []
    for draw in thin(np.arange(len(severity)), affordable(len(grades))):
        habit, slip = rng.standard_normal((2, len(grades)))
        rho = repeat_correlation[draw]
        noise = np.sqrt(rho) * habit[cell] + np.sqrt(1 - rho) * slip
        seen = severity[draw][grades.case] + noise / panel.slope[draw][grades.rater]
        given = (seen[:, None] > panel.threshold[draw][grades.rater]).sum(axis=1)
        copies.append(np.bincount(given, minlength=size))
    counts, observed = np.array(copies), np.bincount(grades.grade, minlength=size)
    low, lower, upper, high = np.quantile(counts, [0.025, 0.25, 0.75, 0.975], axis=0)
    tail = np.minimum((counts >= observed).mean(axis=0), (counts <= observed).mean(axis=0))
    return pd.DataFrame(
        {
            "observed": observed,
            "predicted": counts.mean(axis=0),
            "low": low,
            "high": high,
            "low_50": lower,
            "high_50": upper,
            "p": np.minimum(2 * tail, 1.0),
        },
        pd.Index(grades.scale.labels, name="grade"),
    )
