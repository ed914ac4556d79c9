"""Effects of conditions, raters, patients and facts about cases, in the grade model."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.errors import InputError


def _questions(job: Job) -> list[str]:
    dataset = job.dataset
    clustered = len(set(dataset.patients.values())) < len(dataset.patients)
    described = job.options.adjust or clustered or dataset.visits or dataset.raters is not None
    return [name for name, records in dataset.asked.items() if described or len(records) > 1]


def _run(job: Job, question: str) -> Part | None:
    options = job.options
    parts = {
        condition: job.part("grades", record.question)
        for condition, record in job.dataset.asked[question].items()
    }
    fits = {
        condition: part.results.fit for condition, part in parts.items() if part and part.results
    }
    if options.adjust and not fits and len(job.dataset.asked) == 1:
        raise InputError("--adjust applies to the grade model, which was not fitted.")
    if not fits or (job.is_brief(question) and len(parts) == 1 and not options.adjust):
        return None
    from panelscale.effects.design import gather_design
    from panelscale.effects.fit import independent, sample_effects
    from panelscale.grades.model.building import Form
    from panelscale.report.effects import chapter

    records = {condition: independent(fit.given, fit.copies) for condition, fit in fits.items()}
    design = gather_design(job.dataset, question, records, options.adjust)
    if design.is_plain:
        if options.adjust:
            raise InputError(" ".join(design.notes))
        return None
    fit = sample_effects(design, Form(options.model), seed=options.seed)
    doubted = any(own.verdict.trusted != "yes" for own in fits.values())
    return Part(
        "effects",
        question,
        partial(chapter, fit, doubted),
        fit,
        tables=fit.tables,
        summary={"effects": fit.summary},
        converged=fit.converged,
    )


STEP = Step(
    "effects",
    _questions,
    _run,
    ("Effects", "What affects the grades?", "That cannot be modelled."),
    leads=True,
)
