"""Severities and raters' habits from grades."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part


def _questions(job: Job) -> list[str]:
    return [name for name in job.modelled if job.dataset.grades[name].scale.ordered]


def _run(job: Job, question: str) -> Part:
    from panelscale.grades.result import analyze_grades
    from panelscale.report.grades import chapter
    from panelscale.report.settled import settled_grades

    dataset, options, brief = job.dataset, job.options, job.is_brief(question)
    results = analyze_grades(
        dataset.grades[question],
        options.prior,
        options.repeats,
        job.lines.get(question),
        options.seed,
        options.model,
        brief,
    )
    return Part(
        "grades",
        question,
        partial(chapter, results, brief, dataset.pictures, settled_grades(dataset, question)),
        results,
        results.fit,
        results.tables,
        results.summary,
        results.converged,
        warnings=results.warnings,
    )


STEP = Step(
    "grades",
    _questions,
    _run,
    ("Grades", "How severe is each case?", "The cases cannot be ranked."),
)
