"""Whether agreement differs between conditions, groups of raters, rounds or questions."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part


def subjects(job: Job) -> dict[str, str | list[str]]:
    """By the name of its part: the questions that are compared, and then each question alone."""
    compared = job.options.compared(job.dataset)
    alone: dict[str, str | list[str]] = {name: name for name in job.dataset.asked}
    return {" vs ".join(compared): compared, **alone} if compared else alone


def is_brief(job: Job, name: str) -> bool:
    records = job.dataset.asked.get(name, {}).values()
    return bool(records) and all(job.is_brief(record.question) for record in records)


def _run(job: Job, name: str) -> Part | None:
    from panelscale.differences.result import compare_agreement, find_splits

    question = subjects(job)[name]
    found = find_splits(job.dataset, question)
    if not found:
        return None
    from panelscale.report.differences import chapter

    titles = {answers.record.question for split in found for answers in split.levels.values()}
    copies = {title: job.copies(title) for title in sorted(titles)}
    results = compare_agreement(job.dataset, question, margin=job.options.margin, copies=copies)
    brief = is_brief(job, name) or not any(split.designed for split in found)
    return Part(
        "differences",
        name,
        partial(chapter, results, brief),
        results,
        tables=results.tables,
        summary={"differences": results.summary},
        brief=brief,
        # Rounds are there to show agreement within raters. That they differ is a side issue.
        follows=not brief and all(split.by == "reading" for split in found),
    )


STEP = Step(
    "differences",
    subjects,
    _run,
    ("Differences in agreement", "Does agreement differ?", "That cannot be tested."),
    leads=True,
)
