"""Answers that get coefficients of agreement and no model: counts of grades, and measurements."""

from functools import partial

import numpy as np
import pandas as pd

from panelscale.agreement import intraclass, measure_agreement
from panelscale.agreement.estimate import tabulate
from panelscale.agreement.ratings import Ratings
from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.analysis.steps.agreement import UNANSWERED
from panelscale.data import Grades, Measurements
from panelscale.errors import InputError
from panelscale.report.coefficients import chapter

_COUNTS = (
    "The table counts the raters who gave each grade, but does not say who gave which. So there "
    "are no severities, no checks of the raters, and no coefficients that follow each rater."
)
_MEASUREMENTS = (
    "These are measurements, so the grade model was not fitted. The intraclass correlations use "
    "each rater's first value for each case. Repeats, the error of measurement and limits of "
    "agreement were not analysed. If they are grades, give their scale with --scale."
)


def agree_on_counts(grades: Grades) -> Part:
    lead = "alpha_ordinal" if grades.scale.ordered else "fleiss_kappa"
    return _part(grades.question, measure_agreement(grades), [lead], _COUNTS)


def agree_on_measurements(record: Measurements) -> Part:
    first = np.diff(record.case * len(record.raters) + record.rater, prepend=-1) != 0
    value = record.value[first]
    # The correlations do not depend on the unit, but their test for a variance of zero would.
    value = value / (value.std() or 1)
    ratings = Ratings.build(record.case[first], record.rater[first], value, 0)
    paired, complete = ratings.graded_by(2), ratings.graded_by(ratings.raters)
    if paired.cases < 2:
        raise InputError("Agreement needs cases that were measured by more than one rater.")
    estimates = dict(zip(("icc_1_1", "icc_1_k"), intraclass.one_way(paired), strict=True))
    if complete.cases >= max(2, paired.cases / 2):
        note = f"From the {complete.cases:,} cases that every rater measured."
        names = ("icc_2_1", "icc_2_k", "icc_3_1", "icc_3_k")
        for name, estimate in zip(names, intraclass.two_way(complete), strict=True):
            estimates[name] = estimate if complete is ratings else estimate.noting(note)
    table = tabulate(estimates)
    return _part(record.question, table, ["icc_2_1", "icc_1_1"], _MEASUREMENTS)


def _part(question: str, table: pd.DataFrame, leads: list[str], undone: str) -> Part:
    lead = next((name for name in leads if pd.notna(table["value"].get(name))), leads[-1])
    summary = {"recommended": lead, "coefficients": table["value"].to_dict()}
    return Part(
        "coefficients",
        question,
        partial(chapter, table, lead, undone),
        table,
        tables={"agreement": table.reset_index()},
        summary={"agreement": summary},
        warnings=[undone],
    )


def _questions(job: Job) -> list[str]:
    counted = (name for name, grades in job.dataset.grades.items() if grades.anonymous)
    return [*counted, *job.dataset.measurements]


def _run(job: Job, question: str) -> Part:
    if question in job.dataset.measurements:
        return agree_on_measurements(job.dataset.measurements[question])
    return agree_on_counts(job.dataset.grades[question])


STEP = Step("coefficients", _questions, _run, UNANSWERED)
