"""How many grades the raters can tell apart, and where to cut them."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.errors import InputError


def _fitted(job: Job, question: str) -> Part | None:
    if question in job.dataset.comparisons:
        return job.part("comparisons", question) if job.options.method == "bayes" else None
    graded = job.part("grades", question)
    return graded if graded and len(job.dataset.grades[question].scale) > 2 else None


def _run(job: Job, question: str) -> Part | None:
    fitted = _fitted(job, question)
    if fitted is None or fitted.fit is None:
        return None
    from panelscale.design.scales.designing import design_scale
    from panelscale.report.scales import chapter

    try:
        design = design_scale(fitted.fit, pictured=job.dataset.pictures)
    except InputError:  # too few cases for a scale is no fault, and not worth a word
        return None
    summary = {"scale_design": {"distinct_grades": design.distinct, "cuts": design.cuts}}
    write = partial(chapter, design, minor=True)
    return Part("scale", question, write, design, summary=summary, converged=fitted.converged)


STEP = Step("scale", lambda job: [name for name in job.questions if not job.is_brief(name)], _run)
