"""How the raters do against a reference standard."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.analysis.steps.differences import is_brief, subjects


def _questions(job: Job) -> list[str]:
    known = {
        name
        for name, records in job.dataset.asked.items()
        if any(record.question in job.dataset.truth for record in records.values())
    }
    return [
        name
        for name, own in subjects(job).items()
        if known.issuperset([own] if isinstance(own, str) else own)
    ]


def _run(job: Job, name: str) -> Part:
    from panelscale.accuracy.result import measure_accuracy
    from panelscale.report.accuracy import chapter

    question, brief = subjects(job)[name], is_brief(job, name)
    results = measure_accuracy(
        job.dataset, question, decision_at=job.lines, margin=job.options.margin
    )
    return Part(
        "accuracy",
        name,
        partial(chapter, results, brief),
        results,
        # Questions that are compared each have their own rows already.
        tables=results.tables if name == question else {"differences": results.differences},
        summary={"accuracy": results.summary},
        brief=brief,
    )


STEP = Step(
    "accuracy",
    _questions,
    _run,
    ("Accuracy", "How accurate are the raters?", "That cannot be measured."),
    leads=True,
)
