"""Each patient's change in severity from one visit to the next."""

import numpy as np
import pandas as pd

from panelscale.data import Floats
from panelscale.grades.cases import describe_draws


def changes_between_visits(cases: pd.DataFrame, severity: Floats) -> pd.DataFrame:
    """`cases` are as `describe_cases` gives them, and `severity` is (draw, case).

    A knee or disc that can be followed has its own rows. Where a patient's cases cannot be matched
    from visit to visit, the change is that of their mean, if both visits have as many.
    """
    seen = cases.assign(site=cases["followed"], place=np.arange(len(cases))).dropna(subset="turn")
    grouped = seen.groupby(["patient", "site", "turn"])
    occasions, occasion = grouped.agg(at=("at", "first")), grouped.ngroup().to_numpy(int)
    order = occasion.argsort(kind="stable")
    counts = np.bincount(occasion)
    later = np.flatnonzero(occasions.index.droplevel("turn").duplicated())
    later = later[counts[later] == counts[later - 1]]
    if not len(later):
        return pd.DataFrame()
    totals = np.add.reduceat(severity[:, seen["place"].iloc[order]], counts.cumsum() - counts, 1)
    change = (totals[:, later] - totals[:, later - 1]) / counts[later]

    table = describe_draws(change, occasions.index[later].droplevel("turn"))
    table = table.rename(columns={"severity": "change"}).assign(p_worse=(change > 0).mean(axis=0))
    at = occasions["at"].to_numpy()
    table.insert(0, "from", at[later - 1])
    table.insert(1, "to", at[later])
    return table.reset_index()
