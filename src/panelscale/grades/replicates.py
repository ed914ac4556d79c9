"""Copies of the table of grades that are simulated from the fitted model."""

import numpy as np
import pandas as pd

from panelscale.data import Floats, Grades, Indices
from panelscale.fits.draws import affordable, thin
from panelscale.grades.panel import Panel
from panelscale.grades.pointwise import Gradings

_MOST = 500


def replicate(
    grades: Grades,
    panel: Panel,
    severity: Floats,
    ambiguity: Floats,
    correlation: Floats,
    seed: int,
) -> Indices:
    """(copy, grade), for the same cases and raters, from draws that match the panel's."""
    random, gradings = np.random.default_rng(seed), Gradings(grades, np.array(panel.witness))
    draws = {"slope": panel.slope, "threshold": panel.threshold, "slip": panel.slip}
    draws |= {"severity": severity, "ambiguity": ambiguity, "rater_correlation": correlation}
    kept = thin(np.arange(len(severity)), min(_MOST, affordable(len(grades))))
    copies: np.ndarray = np.empty((len(kept), len(grades)), np.int16)
    for copy, place in zip(copies, kept, strict=True):
        copy[:] = gradings.simulate({name: x[place] for name, x in draws.items()}, random)
    return copies


def compare_counts(grades: Grades, copies: Indices) -> pd.DataFrame:
    """By grade: the count observed, and its mean and quantiles in the copies, as in the hip
    paper's Figure 4. `p` is two-sided. The model is fitted to these counts, so they check little.
    """
    size = len(grades.scale)
    counts = np.array([np.bincount(copy, minlength=size) for copy in copies])
    observed = np.bincount(grades.grade, minlength=size)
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
