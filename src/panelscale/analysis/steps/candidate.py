"""A rater who is judged against the panel without joining it."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.analysis.steps.differences import is_brief
from panelscale.errors import InputError


def _questions(job: Job) -> list[str]:
    dataset = job.dataset
    names = [dataset.conditions.get(title, (title, ""))[0] for title in dataset.candidates]
    judged = [name for name in dict.fromkeys(names) if name in dataset.asked]
    return judged or [""] * bool(job.options.candidate)


def _run(job: Job, name: str) -> Part:
    if not name:
        raise InputError("That needs grades or measurements, from it and from the panel.")
    from panelscale.accuracy.candidate import judge_candidate
    from panelscale.report.candidate import chapter

    copies = {r.question: job.copies(r.question) for r in job.dataset.asked[name].values()}
    results = judge_candidate(
        job.dataset, question=name, decision_at=job.lines, margin=job.options.margin, copies=copies
    )
    brief = is_brief(job, name)
    return Part(
        "candidate",
        name,
        partial(chapter, results, brief),
        results,
        tables={"candidate": results.table},
        summary={"candidate": results.summary},
        brief=brief,
    )


STEP = Step(
    "candidate",
    _questions,
    _run,
    ("The candidate", "Does the candidate do as well as the panel?", "It cannot be judged."),
    leads=True,
)
