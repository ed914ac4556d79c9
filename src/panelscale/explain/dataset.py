"""Which questions and columns of a data set explain which."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import pandas as pd

from panelscale.data import Dataset, Grades
from panelscale.errors import InputError, list_some
from panelscale.explain.features import Method
from panelscale.explain.outcome import case_features
from panelscale.explain.result import Explanation
from panelscale.explain.severity import explain_severity
from panelscale.explain.variables import Measure, combine_raters, combining_rule
from panelscale.fits.interface import SeverityFit

Fits = Mapping[str, SeverityFit]
_WAYS = {
    "consensus": "the consensus",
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
    measures = {name: columns[name] for name in outside}
    columns = {name: v for name, v in case_features(dataset).items() if name not in measures}
    rules = {**dataset.resolve, **(resolve or {})}
    settled = {
        name: _settle(grades, columns.get(name), rules.get(name))
        for name, grades in dataset.grades.items()
        if name != outcome or name in dataset.comparisons
    }
    columns |= {name: answers for name, (answers, _) in settled.items()}
    # A question may be both compared and graded; a graded outcome must not explain itself.
    columns = {
        f"{name} (grades)" if name in dataset.comparisons else name: column
        for name, column in columns.items()
        if name != outcome or name in dataset.comparisons
    }
    systems = {name: column for name, column in columns.items() if _is_long_scale(column)}
    features: dict[str, Measure] = {q: fits[q] for q in dataset.comparisons if q in fits}
    features.pop(outcome, None)
    features |= {name: column for name, column in columns.items() if name not in systems}
    if method == "corrected":
        # The raters' own answers show their error, unless a consensus or option defines the sign.
        features |= {
            name: dataset.grades[name]
            for name, (_, way) in settled.items()
            if name in features
            and name not in (*dataset.comparisons, *(resolve or ()))
            and way in ("any", "median")
        }
    if not features:
        # A panel's fit knows its own noise, which the median of its grades does not.
        panels = {name for name, (_, way) in settled.items() if way == "median" and name in fits}
        features = {name: fits[name] if name in panels else systems[name] for name in systems}
    if not (features or measures):
        return None
    explanation = explain_severity(
        fits[outcome],
        features,
        method,
        grades=systems,
        outside=measures,
        patients=dataset.patients,
        seed=seed,
    )
    notes = _note_ways({name: way for name, (_, way) in settled.items()})
    return replace(explanation, notes=(*notes, *explanation.notes))


def _is_long_scale(column: pd.Series) -> bool:
    dtype = column.dtype
    return isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and len(dtype.categories) > 2


def _settle(grades: Grades, consensus: pd.Series | None, rule: str | None) -> tuple[pd.Series, str]:
    """One answer for each case, and the way in which it was reached."""
    if rule == "any" or consensus is None:
        way = "any" if rule == "any" else combining_rule(grades)
        return combine_raters(grades, way), way
    if consensus.dtype == "boolean":
        consensus = consensus.map({False: grades.scale.labels[0], True: grades.scale.labels[-1]})
    # A consensus is often recorded only where the raters disagreed.
    answers = grades.to_frame().groupby("case")["grade"]
    unanimous = answers.first()[answers.nunique() == 1]
    scale = pd.CategoricalDtype(grades.scale.labels, grades.scale.ordered)
    return consensus.astype(object).combine_first(unanimous).astype(scale), "consensus"


def _note_ways(ways: Mapping[str, str]) -> Iterator[str]:
    for way, words in _WAYS.items():
        if questions := [name for name in ways if ways[name] == way]:
            yield f"For {list_some(questions)}, each case has {words}."
