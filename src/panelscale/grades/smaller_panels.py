"""Would fewer raters have said the same of the least certain case?"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelscale.errors import ConvergenceWarning, InputError
from panelscale.grades.decision import find_line, sides_of_line
from panelscale.grades.fit import GradesFit
from panelscale.grades.rescoring import panel_rescorer

# Leaving a case out takes a second fit, which is made only for a table this small.
_MOST_GRADES, _MOST_RATERS = 2000, 30
_SIZES, _PANELS_OF_A_SIZE = (1, 2, 3), 220


class SmallerPanels(NamedTuple):
    case: str
    # By number of raters: how many panels, their mean chance of each grade, and the range of
    # their chances over the line. The last row is the study's own result.
    table: pd.DataFrame


def try_smaller_panels(fit: GradesFit, decision_at: object) -> SmallerPanels | None:
    """None for a large table, a case with two raters, or a poor fit without the case."""
    case = fit.certainty(decision_at).idxmin()
    given = fit.grades.select(fit.grades.case == fit.grades.cases.index(case)).to_frame()
    everyone = given["rater"].nunique()
    small = len(fit.grades) <= _MOST_GRADES and len(fit.grades.raters) <= _MOST_RATERS
    if not (small and fit.converged and everyone > 2):
        return None
    try:
        with warnings.catch_warnings(action="error", category=ConvergenceWarning):
            panel = fit.leave_out(case).panel
    except (InputError, ConvergenceWarning):
        return None

    # The study's result rests on every showing, so each takes its turn.
    showings = [rows.set_index("rater")["grade"].to_dict() for _, rows in given.groupby("reading")]
    showings = [showing for showing in showings if len(showing) == everyone] or showings[:1]
    most, rescore = -(-_PANELS_OF_A_SIZE // len(showings)), panel_rescorer(panel, everyone)
    chances = {
        size: pd.concat([rescore(showing, size, most) for showing in showings])
        for size in _SIZES
        if size < everyone and size <= len(showings[0])
    }
    rows = {}
    for size, table in (chances | {everyone: fit.chances.loc[[case]]}).items():
        rows[size] = {"panels": len(table), **table.mean().add_prefix("p_")}
        if decision_at is not None:
            over = sides_of_line(table, find_line(fit.grades.scale, decision_at))["p_over_line"]
            rows[size] |= {"least_over_line": np.min(over), "most_over_line": np.max(over)}
    return SmallerPanels(case, pd.DataFrame.from_dict(rows, orient="index").rename_axis("raters"))
