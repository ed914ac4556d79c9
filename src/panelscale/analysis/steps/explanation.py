"""What drives the judgement of the outcome."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.explain.outcome import why_unexplained
from panelscale.report.blocks import Chapter, Finding


def _questions(job: Job) -> list[str]:
    """The outcome, if anything might explain it; or no name, to say why there is no outcome."""
    dataset = job.dataset
    modelled = len(dataset.grades) + len(dataset.comparisons)
    if job.outcome is not None:
        return [job.outcome] if modelled > 1 or dataset.cases is not None else []
    # One table of one question was not brought to be explained, whatever stands beside its grades.
    asked = {dataset.conditions.get(name, [name])[0] for name in job.questions}
    alone = len(asked) == 1 == len(dataset.hashes) and bool(dataset.layout)
    # Nor was a study that was designed to compare, or whose table of cases names its patients.
    designs = dataset.conditions, dataset.truth, dataset.groups, dataset.candidates, dataset.sums
    alone |= any([*designs, job.options.compare, dataset.patients and len(asked) == 1])
    return [""] if modelled and not alone and why_unexplained(dataset) else []


def _run(job: Job, outcome: str) -> Part | None:
    dataset, options = job.dataset, job.options
    if not outcome:
        # Several questions need not include an overall one, so this is no weakness of the study.
        why, (title, asked, _) = why_unexplained(dataset), STEP.unanswered
        aside = partial(Chapter, title, [Finding(asked, why)], minor=True)
        return Part("explanation", "", aside, summary={"no_explanation": why}, failure=why)
    # A question that was answered both ways enters by its comparisons.
    keys = [("grades", outcome), *(("comparisons", name) for name in dataset.comparisons)]
    used = {key[1]: part for key in keys if (part := job.part(*key)) and part.fit is not None}
    if outcome not in used:
        return None
    from panelscale.explain.dataset import explain_dataset
    from panelscale.report.explanation import chapter

    results = explain_dataset(
        dataset,
        {name: part.fit for name, part in used.items() if part.fit},
        outcome,
        method=options.explain,
        resolve=job.rules,
        outside=options.outside,
        seed=options.seed,
    )
    if results is None:
        return None
    return Part(
        "explanation",
        outcome,
        partial(chapter, results, dataset.spell_out),
        results,
        tables={"explanation": results.coefficients.reset_index(), **results.tables},
        summary={"explanation": results.summary},
        converged=results.converged and all(part.converged for part in used.values()),
    )


STEP = Step(
    "explanation",
    _questions,
    _run,
    ("Explanation", "What drives the judgement?", "There is no explanation."),
)
