"""Grades drawn from the graded response model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from panelscale.data import Floats, Grades, Indices, Scale
from panelscale.errors import InputError
from panelscale.families import ordinal
from panelscale.simulation.truth import (
    MOST_JUDGEMENTS,
    Seed,
    Shape,
    Truth,
    make_panel,
    require,
    true_severity,
)


def simulate_grades(
    cases: int | ArrayLike = 50,
    raters: int = 5,
    grades: int | Sequence[str] = 4,
    *,
    shape: Shape = "normal",
    slope: ArrayLike = 2.0,
    thresholds: ArrayLike | None = None,
    disparity: float = 0.3,
    ambiguity: float = 0.0,
    lapses: ArrayLike = 0.0,
    per_case: int | None = None,
    repeats: float = 0.0,
    repeat_correlation: float = 0.3,
    question: str = "severity",
    seed: Seed = 0,
) -> tuple[Grades, Truth]:
    """A panel's grades, with P(grade ≤ r) = Φ(slope (threshold_r − severity)), and their truth.

    `cases` is a number of cases, whose severities have the given `shape` and SD 1, or the
    severities themselves; `grades` is a number of grades or their labels. One `slope`, or one
    row of `thresholds`, is that of a typical rater, around which the raters' log slopes and
    harshness vary with SD `disparity`; values given for each rater are used as they are.
    `ambiguity` is the SD of log s, by which a case multiplies its raters' errors, and `lapses` is
    the share of grades given at random; with both 0 the model is the plain one. Each case is
    seen by `per_case` of the raters, or by all, and a share `repeats` of the cases is read twice.
    """
    rng = np.random.default_rng(seed)
    severity = true_severity(cases, shape, 1.0, rng)
    labels = grades if isinstance(grades, Sequence) else range(1, grades + 1)
    require("grades", len(labels), 2, 101)
    scale = Scale(tuple(map(str, labels)))
    require("disparity", disparity, 0)
    require("ambiguity", ambiguity, 0, 3)
    require("repeats", repeats, 0, 1)
    require("repeat_correlation", repeat_correlation, 0, 1)
    panel = make_panel(raters, slope=slope, lapses=lapses)
    if np.ndim(slope) == 0:
        panel["slope"] *= rng.lognormal(0, disparity, raters)
    cuts = _draw_thresholds(thresholds, raters, len(scale), disparity, rng)
    panel[[f"threshold_{number}" for number in range(1, len(scale))]] = cuts

    case, rater = _assign_raters(len(severity), raters, per_case, rng)
    twice = rng.choice(len(severity), round(repeats * len(severity)), replace=False)
    again = np.flatnonzero(np.isin(case, twice))
    reading = np.repeat([1, 2], [len(case), len(again)])
    first, fresh = rng.standard_normal(len(case)), rng.standard_normal(len(again))
    second = repeat_correlation * first[again] + np.sqrt(1 - repeat_correlation**2) * fresh
    noise = np.concatenate([first, second])
    case, rater = np.concatenate([case, case[again]]), np.concatenate([rater, rater[again]])

    slopes, lapse = panel[["slope", "lapses"]].to_numpy()[rater].T
    own = rng.lognormal(0, ambiguity, len(severity)) if ambiguity else np.ones(len(severity))
    # A negative slope turns the scale over.
    seen = np.sign(slopes) * severity.to_numpy()[case]
    bounds = ordinal.bounds_of(np.abs(slopes), cuts[rater], seen, own[case])
    grade = ordinal.simulate(bounds, noise, lapse, rng)
    record = Grades.build(question, scale, severity.index[case], panel.index[rater], grade, reading)
    return record, Truth(
        severity, panel.loc[list(record.raters)], pd.Series(own, severity.index, name="ambiguity")
    )


def _draw_thresholds(
    given: ArrayLike | None, raters: int, grades: int, disparity: float, rng: np.random.Generator
) -> Floats:
    """(rater, R − 1). Unless given, a typical rater uses every grade equally often."""
    cuts = ndtri(np.arange(1, grades) / grades) if given is None else np.asarray(given, float)
    if cuts.shape not in {(grades - 1,), (raters, grades - 1)} or (np.diff(cuts) < 0).any():
        raise InputError(f"Give {grades - 1} rising thresholds, for all raters or for each.")
    return cuts if cuts.ndim == 2 else cuts + rng.normal(0, disparity, (raters, 1))


def _assign_raters(
    cases: int, raters: int, per_case: int | None, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """The case and the rater of every first reading."""
    per_case = raters if per_case is None else per_case
    require("per_case", per_case, 1, raters)
    require("cases × per_case", cases * per_case, 1, MOST_JUDGEMENTS)
    chosen = [rng.choice(raters, per_case, replace=False) for _ in range(cases)]
    return np.repeat(np.arange(cases), per_case), np.concatenate(chosen)
