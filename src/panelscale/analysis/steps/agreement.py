"""How well named raters agree on grades."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.errors import InputError

UNANSWERED = "Agreement", "How well do the raters agree?", "That cannot be measured."


def _questions(job: Job) -> list[str]:
    return [name for name, grades in job.dataset.grades.items() if not grades.anonymous]


def _run(job: Job, question: str) -> Part:
    from panelscale.agreement import assess_agreement
    from panelscale.report.agreement import chapter

    copies = job.copies(question)
    results = assess_agreement(
        job.dataset.grades[question], job.options.repeats, job.lines.get(question), copies
    )
    if results.pairs.empty and results.within.empty:
        raise InputError("Agreement needs cases that were graded more than once.")
    return Part(
        "agreement",
        question,
        partial(chapter, results, brief=job.is_brief(question)),
        results,
        tables=results.tables,
        summary={"agreement": results.summary},
    )


STEP = Step("agreement", _questions, _run, UNANSWERED)
