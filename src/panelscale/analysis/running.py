"""Which analyses the data allow, and running them."""

import warnings
from collections.abc import Iterator
from typing import Any

from panelscale.analysis import steps
from panelscale.analysis.options import Options
from panelscale.analysis.part import Part
from panelscale.analysis.result import Analysis
from panelscale.analysis.sources import Source, gather
from panelscale.data import Dataset
from panelscale.errors import ConvergenceWarning, InputError
from panelscale.explain.outcome import answered_by_rule, choose_outcome, why_unexplained

# With more questions than this, only the outcome and those with a treatment line get full chapters.
_MOST_IN_FULL = 6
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


def run(dataset: Dataset, options: Options) -> Analysis:
    # Each part says whether it converged, and one warning covers them all.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        parts = list(_parts(dataset, options))
    if all(part.failure for part in parts):
        raise InputError(parts[0].failure if parts else _NOTHING)
    return Analysis(dataset, options, tuple(parts))


def _is_joint_fit(part: Part) -> bool:
    return part.analysis == "joint" and not part.failure


def _parts(dataset: Dataset, options: Options) -> Iterator[Part]:
    """In the order of the report: the outcome first, then what explains it, then the others."""
    lines, rules = options.decision_lines(dataset), options.rules(dataset)
    options.check_outside(dataset)
    outcome = choose_outcome(dataset, options.outcome)
    predictors = answered_by_rule(dataset, outcome) - lines.keys()
    questions = list(dict.fromkeys([*dataset.comparisons, *dataset.grades, *dataset.measurements]))
    in_full = options.full or len(questions) <= _MOST_IN_FULL

    parts = [
        part
        for name in questions
        for part in steps.Question(
            name,
            dataset,
            options,
            decision_at=lines.get(name),
            modelled=options.full or name not in predictors,
            brief=not (in_full or name == outcome or name in lines),
        ).analyze()
    ]
    joint_first = sorted(
        parts, key=lambda part: (questions.index(part.question), not _is_joint_fit(part))
    )
    yield from (part for part in joint_first if part.question == outcome)
    if outcome is not None:
        yield from steps.explain(dataset, outcome, parts, options, rules)
    yield from (part for part in joint_first if part.question != outcome)
    # One table of one question was not brought to be explained, whatever stands beside its grades.
    asked = {dataset.conditions.get(name, [name])[0] for name in questions}
    alone = len(asked) == 1 == len(dataset.hashes) and bool(dataset.layout)
    modelled = dataset.grades or dataset.comparisons
    if outcome is None and modelled and not alone and (reason := why_unexplained(dataset)):
        yield steps.failure("explanation", "", reason)
