"""What the grades mean for a treatment that changes at one grade."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Scale
from panelscale.errors import InputError
from panelscale.grades.calibrated import Panel
from panelscale.grades.curves import log_likelihood, normalised
from panelscale.grades.flags import SURE

_SIMULATED_CASES = 4000
_LARGEST_PANEL = 5
_GRID = np.linspace(-4.0, 4.0, 65)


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


def cost_of_merging(panel: Panel, line: int, seed: int) -> pd.DataFrame:
    """Score simulated cases from the same answers twice: as grades, and as sides of the line."""
    rng = np.random.default_rng(seed)
    count, sizes = _SIMULATED_CASES, min(len(panel.raters), _LARGEST_PANEL)
    draw = np.arange(count) % len(panel.slope)
    chosen = [rng.choice(len(panel.raters), sizes, replace=False) for _ in draw]
    severity = rng.standard_normal(count)
    step = _GRID[1] - _GRID[0]
    share_over = ((_GRID - panel.cutpoints[draw, line - 1, None]) / step + 0.5).clip(0.0, 1.0)

    full = merged = -(_GRID**2) / 2
    rows = []
    for rater in np.transpose(chosen):
        slope, threshold = panel.slope[draw, rater], panel.threshold[draw, rater]
        seen = severity + rng.standard_normal(count) / slope
        grade = (seen[:, None] > threshold).sum(axis=1)
        full = full + log_likelihood(slope, threshold, grade, _GRID)
        merged = merged + log_likelihood(slope, threshold[:, [line - 1]], grade >= line, _GRID)
        rows.append([*_losses(full, share_over), *_losses(merged, share_over)])
    return pd.DataFrame(
        rows,
        pd.RangeIndex(1, sizes + 1, name="raters"),
        ["wrong_side", "error", "wrong_side_merged", "error_merged"],
    )


def _losses(log_posterior: Floats, share_over: Floats) -> tuple[float, float]:
    """The expected share of wrong decisions, and the root mean square error of severity."""
    mass = normalised(log_posterior)
    over = (mass * share_over).sum(axis=1)
    variance = mass @ _GRID**2 - (mass @ _GRID) ** 2
    return np.minimum(over, 1 - over).mean(), np.sqrt(variance.mean())
