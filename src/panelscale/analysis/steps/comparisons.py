"""Severities from choices between pairs."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part


def _run(job: Job, question: str) -> Part:
    from panelscale.comparisons.fit import fit_comparisons
    from panelscale.report.comparisons import chapter

    fit = fit_comparisons(job.dataset.comparisons[question], job.options.method)
    return Part(
        "comparisons",
        question,
        partial(chapter, fit, job.dataset.pictures, brief=job.is_brief(question)),
        fit,
        fit,
        {"severity": fit.severity.reset_index(), "raters": fit.raters.reset_index()},
        fit.summary,
        fit.converged,
        warnings=fit.notes,
    )


STEP = Step(
    "comparisons",
    lambda job: job.dataset.comparisons,
    _run,
    ("Comparisons", "How severe is each case?", "The cases cannot be ranked."),
)
