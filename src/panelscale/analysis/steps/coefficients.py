"""Counts of grades get coefficients of agreement, and no model."""

from functools import partial

from panelscale.agreement import measure_agreement
from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.analysis.steps.agreement import UNANSWERED
from panelscale.report.coefficients import chapter

_UNDONE = (
    "The table counts the raters who gave each grade, but does not say who gave which. So there "
    "are no severities, no checks of the raters, and no coefficients that follow each rater."
)


def _questions(job: Job) -> list[str]:
    return [name for name, grades in job.dataset.grades.items() if grades.anonymous]


def _run(job: Job, question: str) -> Part:
    grades = job.dataset.grades[question]
    table = measure_agreement(grades)
    lead = "alpha_ordinal" if grades.scale.ordered else "fleiss_kappa"
    summary = {"recommended": lead, "coefficients": table["value"].to_dict()}
    return Part(
        "coefficients",
        question,
        partial(chapter, table, lead, _UNDONE),
        table,
        tables={"agreement": table.reset_index()},
        summary={"agreement": summary},
        warnings=[_UNDONE],
    )


STEP = Step("coefficients", _questions, _run, UNANSWERED)
