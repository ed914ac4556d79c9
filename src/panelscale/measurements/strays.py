"""Values so far from the others of their case that they look like slips of the pen."""

import numpy as np
import pandas as pd

from panelscale.data import Measurements

# In SDs of the other distances. Real errors have long tails, so this is far beyond the normal's.
_FAR = 8.0


def find_strays(record: Measurements) -> pd.DataFrame:
    """Case, rater, reading, value, and what the case's values and the rater's habit suggest.

    Of only two values that are far apart, both are listed.
    """
    table = record.to_frame()
    value, case, rater = table["value"], record.case, record.rater
    habit = (value - value.groupby(case).transform("median")).groupby(rater).transform("median")
    by_case = (value - habit).groupby(case)
    table["expected"] = by_case.transform("median") + habit
    gap = (value - table["expected"]).abs()[by_case.transform("size") > 1]
    # The largest few are left out of the yardstick, so that slips do not hide each other.
    usual = gap[gap <= gap.quantile(0.95, "lower")] if len(gap) else gap
    overall = np.sqrt((usual**2).mean())
    own = np.sqrt((usual**2).groupby(rater[usual.index]).mean()).reindex(rater[gap.index])
    # Where most values agree exactly, a difference of one step in the last digit is no slip.
    step = np.diff(np.unique(value)).min(initial=np.inf)
    yardstick = np.fmax(own.to_numpy(), max(overall, step)) / 0.87
    far = gap[gap > _FAR * yardstick].sort_values(ascending=False, kind="stable")
    return table.loc[far.index, ["case", "rater", "reading", "value", "expected"]].reset_index(
        drop=True
    )
