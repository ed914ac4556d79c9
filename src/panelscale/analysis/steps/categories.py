"""Each case's category and the raters' habits, where the answers have no order."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part


def _questions(job: Job) -> list[str]:
    return [name for name in job.modelled if not job.dataset.grades[name].scale.ordered]


def _run(job: Job, question: str) -> Part:
    from panelscale.categories.fit import fit_categories
    from panelscale.report.categories import chapter

    grades = job.dataset.grades[question]
    fit = fit_categories(grades, job.options.repeats, seed=job.options.seed)
    # The user may overrule our reading that there is no order, or that two spellings differ.
    assumed = [note for note in grades.notes if "--scale" in note or "--merge" in note]
    return Part(
        "categories",
        question,
        partial(chapter, fit, job.is_brief(question)),
        fit,
        tables=fit.tables,
        summary=fit.summary,
        converged=fit.converged,
        warnings=[*assumed, *fit.verdict.reasons],
    )


STEP = Step(
    "categories",
    _questions,
    _run,
    ("Categories", "Which category is each case?", "That cannot be estimated."),
)
