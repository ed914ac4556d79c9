"""Agreement on codes such as 31A2 at each coarser level."""

from functools import partial

from panelscale.analysis.job import Job, Step
from panelscale.analysis.part import Part
from panelscale.data.codes import coarser_levels


def _questions(job: Job) -> list[str]:
    return [name for name, grades in job.dataset.grades.items() if coarser_levels(grades.scale)]


def _run(job: Job, question: str) -> Part | None:
    agreed = job.part("agreement", question)
    if not agreed or agreed.failure or agreed.results.pairs.empty:
        return None
    from panelscale.agreement.levels import by_level
    from panelscale.report.levels import chapter

    table = by_level(agreed.results.grades)
    write = partial(chapter, table, agreed.results.plain_kappa)
    return Part("levels", question, write, table, tables={"agreement_levels": table})


STEP = Step("levels", _questions, _run)
