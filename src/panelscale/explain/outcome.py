"""Which question the others explain."""

import pandas as pd

from panelscale.data import Dataset
from panelscale.errors import InputError, list_some


def choose_outcome(dataset: Dataset, outcome: str | None = None) -> str | None:
    """The question asked for; else the only pair question, or the one named `severity`."""
    questions = [*dataset.comparisons, *dataset.grades]
    if outcome is not None and outcome not in questions:
        raise InputError(f"--outcome '{outcome}' is not one of {list_some(questions, 20)}.")
    if outcome is None and len(dataset.comparisons) == 1:
        return questions[0]
    return outcome or next((name for name in questions if name.lower() == "severity"), None)


def why_unexplained(dataset: Dataset) -> str:
    """What to say when no outcome could be chosen; "" if there is nothing to explain it with."""
    questions = [*dataset.comparisons, *dataset.grades]
    if len(questions) < 2 and not case_features(dataset):
        return ""
    return (
        "No question is explained by the others, because none stands out as the overall "
        f"judgement. To choose among {list_some(questions)}, use --outcome."
    )


def case_features(dataset: Dataset) -> dict[str, pd.Series]:
    """The columns about the cases, but for `side`: left or right is no feature of a disease."""
    columns = {} if dataset.cases is None else dict(dataset.cases.items())
    return {name: column for name, column in columns.items() if name.casefold() != "side"}


def answered_by_rule(dataset: Dataset, outcome: str | None) -> set[str]:
    """The yes/no questions that only serve as features, and so need no model of their own."""
    binary = {name for name, grades in dataset.grades.items() if len(grades.scale) == 2}
    return binary - {outcome} if outcome else set()
