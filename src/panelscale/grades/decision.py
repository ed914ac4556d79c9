"""What the grades mean for a treatment that changes at one grade."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from panelscale.data import Flags, Grades, Scale
from panelscale.errors import InputError
from panelscale.fits.flags import SURE
from panelscale.grades.merging import cost_of_merging
from panelscale.grades.panel import Panel


@dataclass(frozen=True, eq=False)
class Decision:
    """Results for the line just below the grade `at`."""

    at: str
    # By case: p_over_line, and another_opinion where neither side is sure.
    cases: pd.DataFrame
    # By rater, as shares of their grades: overtreats (over the line for a case under it) and
    # undertreats.
    raters: pd.DataFrame
    # The share of single grades on the other side of the line from their case: expected, with
    # low and high, and as counted against each case's likelier side.
    changed: pd.Series
    # By number of raters, for the full and the merged scale: the share of cases put on the wrong
    # side, and the typical error of a severity.
    merging: pd.DataFrame

    def __repr__(self) -> str:
        doubtful = self.cases.loc[self.cases["another_opinion"], ["p_over_line"]]
        return (
            f"Decision at grade {self.at}: one rater alone would change the treatment in "
            f"{self.changed['expected']:.0%} of readings; {len(doubtful):,} of "
            f"{len(self.cases):,} cases need another opinion."
            + (f"\n{doubtful.round(2)}" if len(doubtful) else "")
        )


def find_line(scale: Scale, at: object) -> int:
    """The place of the lowest grade that changes the treatment."""
    line = scale.index(at)
    if line == 0:
        raise InputError(
            f"Every case is at grade '{at}' or above, so it cannot be a decision line. Give the "
            f"lowest grade that changes the treatment, from '{scale.labels[1]}' up."
        )
    return line


def sides_of_line(chances: pd.DataFrame, line: int) -> pd.DataFrame:
    """By case: the chance of being over the line, and whether that needs another opinion."""
    over = chances.iloc[:, line:].sum(axis=1, skipna=False).clip(0.0, 1.0)
    return pd.DataFrame(
        {"p_over_line": over, "another_opinion": ~(np.maximum(over, 1 - over) >= SURE)}
    )


def decide(
    grades: Grades, panel: Panel, sides: Flags, chances: pd.DataFrame, line: int, seed: int
) -> Decision:
    """`sides` (draw, case) marks the cases over the line; `chances` is by case and grade."""
    cases = sides_of_line(chances, line)
    over = cases["p_over_line"]
    says_over, is_over = grades.grade >= line, over.to_numpy()[grades.case]
    errors = pd.DataFrame(
        {"overtreats": says_over * (1 - is_over), "undertreats": ~says_over * is_over}
    )
    raters = errors.groupby(grades.rater).mean().reindex(range(len(grades.raters)))

    # A case's grades over the line are errors, until the case is over it and the rest are.
    swing = np.bincount(grades.case, np.where(says_over, -1, 1), len(grades.cases))
    wrong = says_over.sum() + sides @ swing
    low, high = np.quantile(wrong / len(grades), [0.025, 0.975])
    changed = {
        "expected": errors.mean().sum(),
        "low": low,
        "high": high,
        "counted": (says_over != (is_over > 0.5)).mean(),
    }
    return Decision(
        grades.scale.labels[line],
        cases,
        raters.set_axis(pd.Index(grades.raters, name="rater")),
        pd.Series(changed),
        cost_of_merging(panel, line, seed),
    )
