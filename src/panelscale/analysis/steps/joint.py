"""One scale from the grades and the pairs of one question."""

import warnings
from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.errors import MismatchWarning


def _questions(job: Job) -> list[str]:
    graded, compared = job.dataset.grades.items(), job.dataset.comparisons
    return [name for name, grades in graded if name in compared and not grades.anonymous]


def _run(job: Job, question: str) -> Part:
    from panelscale.joint.fit import fit_joint
    from panelscale.report.joint import chapter

    dataset, options = job.dataset, job.options
    graded, compared = job.part("grades", question), job.part("comparisons", question)
    grades = graded.results.fit if graded and graded.results else dataset.grades[question]
    pairs = compared.results if compared and compared.results else dataset.comparisons[question]
    # The part carries this warning itself.
    with warnings.catch_warnings(action="ignore", category=MismatchWarning):
        fit = fit_joint(grades, pairs, options.prior, seed=options.seed, model=options.model)
    line = job.lines.get(question)
    tables = {"severity": fit.severity if line is None else fit.decide(line)}
    if not fit.sameness.different:
        tables |= {"overlap": fit.overlap, "contributions": fit.contributions}
    return Part(
        "joint",
        question,
        partial(chapter, fit, brief=job.is_brief(question)),
        fit,
        tables={name: table.reset_index() for name, table in tables.items()},
        summary=fit.summary,
        converged=fit.converged,
        warnings=[fit.sameness.verdict] if fit.sameness.different else [],
    )


STEP = Step(
    "joint",
    _questions,
    _run,
    ("One scale", "Do grades and pairs tell one story?", "They cannot be combined."),
)
