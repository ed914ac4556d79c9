"""The error of measurement and the limits of agreement, for angles, lengths and long scores."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part


def _run(job: Job, question: str) -> Part:
    from panelscale.measurements.fit import fit_measurements
    from panelscale.report.measurements import chapter

    fit = fit_measurements(job.dataset.measurements[question])
    return Part(
        "measurements",
        question,
        partial(chapter, fit, job.is_brief(question)),
        fit,
        tables=fit.tables,
        summary=fit.summary,
        warnings=fit.verdict.reasons,
    )


STEP = Step(
    "measurements",
    lambda job: job.dataset.measurements,
    _run,
    ("Measurements", "How large is the error of one measurement?", "That is not known."),
)
