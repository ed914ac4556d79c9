"""Which questions and columns of a data set explain which."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from panelscale.comparisons.fit import ComparisonFit
from panelscale.data import Dataset, Grades
from panelscale.errors import InputError, list_some
from panelscale.explain.features import Method
from panelscale.explain.result import Explanation
from panelscale.explain.severity import explain_severity
from panelscale.explain.variables import Source, combine_raters, combining_rule
from panelscale.grades.fit import GradesFit

Fits = Mapping[str, ComparisonFit | GradesFit]
_RULES = {
    "any": "the highest answer that any rater gave",
    "median": "the raters' median answer, the higher of two",
    "commonest": "the raters' commonest answer",
}


def explain_dataset(
    dataset: Dataset,
    fits: Fits,
    outcome: str,
    *,
    method: Method = "corrected",
    resolve: Mapping[str, str] | None = None,
    outside: Collection[str] = (),
    seed: int = 0,
) -> Explanation | None:
    """Explain one fitted question by everything else that is known; None if nothing is.

    Pair questions, yes/no questions and the columns of the table of cases are the features.
    Each longer scale is a grading system; these are the features too if there are no others.
    """
    columns = {} if dataset.cases is None else dict(dataset.cases.items())
    if unknown := set(outside) - set(columns):
        raise InputError(f"--outside {list_some(sorted(unknown))}: no such column about the cases.")
    measures = {name: columns.pop(name) for name in dict.fromkeys(outside)}
    rules = {**dataset.resolve, **(resolve or {})}
    notes = []
    for name, grades in dataset.grades.items():
        if name != outcome or name in dataset.comparisons:
            columns[name], note = _settle(grades, columns.get(name), rules.get(name))
            notes.append(note)
        else:
            columns.pop(name, None)
    compared = {q: fits[q] for q in dataset.comparisons if q in fits and q != outcome}
    columns = {
        f"{name} (graded)" if name in dataset.comparisons else name: column
        for name, column in columns.items()
    }
    systems = {name: column for name, column in columns.items() if _is_long_scale(column)}
    features: dict[str, Source] = compared | {n: c for n, c in columns.items() if n not in systems}
    if not (features or systems or measures):
        return None
    explanation = explain_severity(
        fits[outcome], features or systems, method, grades=systems, outside=measures, seed=seed
    )
    return replace(explanation, notes=(*_merge(notes), *explanation.notes))


def _is_long_scale(column: pd.Series) -> bool:
    dtype = column.dtype
    return isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and len(dtype.categories) > 2


def _settle(
    grades: Grades, consensus: pd.Series | None, rule: str | None
) -> tuple[pd.Series, tuple[str, str]]:
    """One answer for each case; and the question with where its answers came from."""
    rule = "any" if rule == "any" else combining_rule(grades) if consensus is None else None
    if rule:
        return combine_raters(grades, rule), (grades.question, _RULES[rule])
    assert consensus is not None
    # A consensus is often recorded only where the raters disagreed.
    answers = grades.to_frame().groupby("case")["grade"]
    unanimous = answers.first()[answers.nunique() == 1]
    settled = consensus.astype(object).combine_first(unanimous)
    scale = pd.CategoricalDtype(grades.scale.labels, grades.scale.ordered)
    return settled.astype(scale), (grades.question, "the consensus")


def _merge(sources: list[tuple[str, str]]) -> list[str]:
    """One sentence for all the questions whose answers came the same way."""
    ways = dict.fromkeys(way for _, way in sources)
    return [
        f"For {list_some(name for name, own in sources if own == way)}, each case has {way}."
        for way in ways
    ]
