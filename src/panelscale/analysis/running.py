"""Running every analysis that the data allow."""

import warnings
from typing import Any

from panelscale.analysis.job import Job
from panelscale.analysis.options import Options
from panelscale.analysis.result import Analysis
from panelscale.analysis.sources import Source, gather
from panelscale.analysis.steps import STEPS
from panelscale.data import Dataset
from panelscale.data.candidates import set_aside
from panelscale.data.questions import check_margin
from panelscale.errors import ConvergenceWarning, InputError

_NOTHING = "There are no grades or comparisons to analyse. Add a table of them, or collect some."


def analyze(*sources: Source, **options: Any) -> Analysis:
    """Run every analysis that the data allow. `.save(folder)` then writes the report.

    A source is a file, a folder of files, a study's folder, a DataFrame, or grades or comparisons
    already read. The options are those of `panelscale analyze`, as in `decision_at="III"`.
    """
    chosen = Options(**options)
    analysis = run(gather(sources, chosen), chosen)
    if not analysis.converged:
        warnings.warn(analysis.convergence_warning, ConvergenceWarning, stacklevel=2)
    return analysis


def plan_job(dataset: Dataset, options: Options) -> Job:
    """Works out nothing yet, but refuses options that do not fit the data."""
    check_margin(options.margin, dataset)
    return Job(set_aside(dataset, options.candidate), options, STEPS)


def run(dataset: Dataset, options: Options) -> Analysis:
    job = plan_job(dataset, options)
    # Each part says whether it converged, and one warning covers them all.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        parts = job.parts()
    if all(part.failure for part in parts):
        reasons = [part.failure for part in parts if part.question == parts[0].question]
        raise InputError(" ".join(dict.fromkeys(reasons)) or _NOTHING)
    return Analysis(job.dataset, options, tuple(parts))
