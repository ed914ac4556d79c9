"""Tables with a row for each case."""

from typing import Literal

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.errors import InputError, list_some

_CASES_AT_ONCE = 256


def describe_draws(draws: Floats, cases: pd.Index) -> pd.DataFrame:
    """The mean, SD and 95% interval of severities (draw, case)."""
    blocks = np.split(draws, range(_CASES_AT_ONCE, len(cases), _CASES_AT_ONCE), axis=1)
    figures = [
        [block.mean(axis=0), block.std(axis=0, ddof=1), *np.quantile(block, [0.025, 0.975], axis=0)]
        for block in blocks
    ]
    return pd.DataFrame(np.hstack(figures).T, cases, ["severity", "sd", "low", "high"])


def rank_within(values: pd.Series, group: Indices, ties: Literal["min", "first"]) -> pd.Series:
    """1 for the highest of each group."""
    return values.groupby(group).rank(ties, ascending=False).astype("Int64")


def shared_by_alike(grades: Grades, by_case: pd.DataFrame) -> pd.DataFrame:
    """Cases with the same grades from the same raters share their mean, so that the sampler's
    noise cannot give them different ranks or verdicts. An ungraded case has none."""
    answers = grades.rater * len(grades.scale) + grades.grade
    own_answers = np.split(answers, np.searchsorted(grades.case, range(1, len(grades.cases))))
    patterns = [np.sort(own).tobytes() or None for own in own_answers]
    return by_case.groupby(np.array(patterns, object), sort=False).transform("mean")


def showings_of(grades: Grades, case: object, separated: bool) -> tuple[Flags, Flags]:
    """Which grades are of this case; and which are of it or, if `separated`, of its repeats."""
    name = str(case)
    if name not in grades.cases:
        raise InputError(f"'{name}' is not one of the cases: {list_some(grades.cases)}.")
    own = grades.case == grades.cases.index(name)
    if not own.any():
        raise InputError(f"Nobody graded case '{name}', so there is nothing to rescore it from.")
    alike = np.array([other.rstrip("*") == name.rstrip("*") for other in grades.cases])
    return own, alike[grades.case] if separated else own
