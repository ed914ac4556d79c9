"""How the grades lie on the fine scale."""

import numpy as np
import pandas as pd

from panelscale.data import Floats, Grades
from panelscale.families.choice import Choice


def overlap_table(grades: Grades, severity: Floats, spread: Floats, lapse: Floats) -> pd.DataFrame:
    """By grade, over every time that a rater gave it, from draws (draw, case):

    `from` and `to` bound the middle 90% of those cases' severities. `overlap` is the chance that
    such a case is truly more severe than one given the next grade. `told_apart` is the chance
    that a comparison of two such cases picks the more severe.
    """
    given = [grades.case[grades.grade == grade] for grade in range(len(grades.scale))]
    random, rows = np.random.default_rng(0), []
    for own, following in zip(given, [*given[1:], given[0][:0]], strict=True):
        row = dict.fromkeys(["from", "median", "to", "overlap", "overlap_low", "overlap_high"])
        if len(own):
            row["from"], row["median"], row["to"] = np.quantile(severity[:, own], [0.05, 0.5, 0.95])
        if len(own) and len(following):
            overlap = [_share_above(draw[own], draw[following]) for draw in severity]
            row["overlap"] = np.mean(overlap)
            row["overlap_low"], row["overlap_high"] = np.quantile(overlap, [0.025, 0.975])
        first, second = random.choice(own, (2, 500 if len(own) else 0))
        gaps = np.abs(severity[:, first] - severity[:, second])[:, first != second]
        right = Choice(lapse[:, None]).expected_score(spread[:, None] * gaps)
        rows.append(row | {"told_apart": right.mean() if right.size else None})
    table = pd.DataFrame(rows, pd.Index(grades.scale.labels, name="grade"), dtype=float)
    table.insert(0, "n", [len(own) for own in given])
    return table


def _share_above(lower: Floats, upper: Floats) -> float:
    """A case that got both grades counts as half."""
    upper = np.sort(upper)
    passed = np.searchsorted(upper, lower, "left") + np.searchsorted(upper, lower, "right")
    return float(passed.mean() / (2 * len(upper)))
