"""Where raters agree and where they do not: by grade, and across a line."""

import numpy as np
import pandas as pd

from panelscale.agreement import kappa as family
from panelscale.agreement.coefficients import nominal_coefficients
from panelscale.agreement.estimate import Estimate, ratio, tabulate
from panelscale.agreement.kappa import kappa
from panelscale.agreement.ratings import Ratings
from panelscale.data import Floats, Scale
from panelscale.data.readings import tally


def confusion(ratings: Ratings, scale: Scale) -> pd.DataFrame:
    """Two raters: the first's grades down, the second's across. More: all pairs, both ways."""
    paired = ratings.graded_by(2)
    if ratings.raters == 2:
        first, second = paired.grade.reshape(-1, 2).T
        table = tally(first, second, (len(scale), len(scale)))
    else:
        table = paired.counts.T @ paired.counts - np.diag(paired.counts.sum(axis=0))
    return pd.DataFrame(table.astype(np.int64), pd.Index(scale.labels, name="grade"), scale.labels)


def by_grade(ratings: Ratings, scale: Scale) -> pd.DataFrame:
    """For each grade: the chance that another rater gives it too, and kappa against the rest."""
    paired, places = ratings.graded_by(2), np.arange(len(scale))
    rows = [
        {"n": int(ratings.counts[:, place].sum())}
        | _specific(paired.counts[:, place], paired).columns("specific")
        | kappa(paired.split(places == place), np.eye(2), family.pooled_chance).columns(
            "fleiss_kappa"
        )
        for place in places
    ]
    return pd.DataFrame(rows, pd.Index(scale.labels, name="grade"))


def across_line(ratings: Ratings, line: int) -> pd.DataFrame:
    """The coefficients for "at or over `line`" against "under it", and each side's agreement."""
    sides = ratings.graded_by(2).split(np.arange(ratings.levels) >= line)
    estimates = nominal_coefficients(sides)
    estimates["specific_under"] = _specific(sides.counts[:, 0], sides)
    estimates["specific_over"] = _specific(sides.counts[:, 1], sides)
    return tabulate(estimates)


def _specific(given: Floats, ratings: Ratings) -> Estimate:
    """Of the pairs of raters in which one gave a grade, the share in which the other did too."""
    asked, agreed = given * (ratings.per_case - 1), given * (given - 1)
    if not asked.any():
        return Estimate(note="Undefined: nobody gave this grade.")
    return ratio(agreed, asked, ratings.whose)
