"""Simulated reader studies, made without the package's own simulator."""

import numpy as np
import pandas as pd

from panelscale.data import Dataset, Grades, Measurements, Scale

CUTS = [-0.67, 0.0, 0.67]


def look(severity, slope, rng, harshness=0.0):
    """Cases by raters: how severe each case looks."""
    return severity[:, None] + harshness + rng.standard_normal((len(severity), len(slope))) / slope


def record(wide, question="q", levels=4, ordered=True, first_case=0, first_rater=0):
    """From cases by raters, or by readings too. NaN is no answer, and 0 levels are measurements."""
    wide = np.atleast_3d(np.asarray(wide, float))
    case, rater, reading = np.nonzero(np.isfinite(wide))
    given = case + first_case, rater + first_rater, wide[case, rater, reading], reading + 1
    if not levels:
        return Measurements.build(question, *given)
    return Grades.build(question, Scale(tuple(map(str, range(levels))), ordered), *given)


def graded(looks, question="q", **options):
    return record(np.digitize(looks, CUTS), question, **options)


def study(*records, groups=None, patients=None, truth=None):
    """Records named "q (a)" are conditions. The rest are lists by rater or by case."""

    def named(values):
        return {str(n): str(v) for n, v in enumerate([] if values is None else values) if v != ""}

    return Dataset(
        "study",
        grades={r.question: r for r in records if isinstance(r, Grades)},
        measurements={r.question: r for r in records if isinstance(r, Measurements)},
        conditions={r.question: ("q", r.question[3:-1]) for r in records if "(" in r.question},
        raters=None if groups is None else pd.DataFrame({"group": named(groups)}),
        patients=named(patients),
        truth={} if truth is None else {r.question: named(truth) for r in records},
    )
