"""Tables with a row for each case."""

from typing import Literal

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.errors import InputError, list_some
from panelscale.grades.checks import Checks
from panelscale.grades.flags import ANOMALOUS, IN_DOUBT, NOT_GRADED, SURE, join_flags

_CASES_AT_ONCE = 256


def case_table(
    count: Indices, group: Indices, severity: Floats, chances: pd.DataFrame, anomalous: Flags
) -> pd.DataFrame:
    """Summarise draws (draw, case). A case with a `count` of no judgements is left blank."""
    blocks = np.split(severity, range(_CASES_AT_ONCE, len(count), _CASES_AT_ONCE), axis=1)
    table = pd.DataFrame(
        np.hstack([_describe(block) for block in blocks]).T,
        chances.index,
        ["severity", "sd", "low", "high"],
    )
    table.loc[count == 0] = np.nan
    table["rank"] = rank_within(table["severity"], group, "min")
    table["n"] = count
    table["flags"] = case_flags(group, anomalous, chances.max(axis=1).to_numpy() < SURE)
    table["grade"] = chances.dropna().idxmax(axis=1)
    table = table.join(chances.add_prefix("p_"))
    return table.assign(group=group) if group.max() > 1 else table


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


def case_flags(group: Indices, anomalous: Flags, in_doubt: Flags) -> list[str]:
    marks = {ANOMALOUS: anomalous, IN_DOUBT: in_doubt & (group > 0), NOT_GRADED: group == 0}
    return join_flags(marks, group)


def checked_grades(grades: Grades, checks: Checks) -> pd.DataFrame:
    """The tidy table, with what the other raters' grades would lead one to expect of each row."""
    return grades.to_frame().assign(
        expected=np.array(grades.scale.labels, object)[checks.expected],
        p=checks.tail,
    )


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


def _describe(draws: Floats) -> Floats:
    interval = np.quantile(draws, [0.025, 0.975], axis=0)
    return np.vstack([draws.mean(axis=0), draws.std(axis=0, ddof=1), interval])
