"""Flags are booleans, a column for each, until a table is shown or written."""

from itertools import compress

import pandas as pd

# Below this chance a grade, or a side of the decision line, is in doubt.
SURE = 0.9


def join_flags(flags: pd.DataFrame) -> pd.Series:
    """For each row, the names of the flags that it bears, as in "anomalous; in doubt"."""
    names = ["; ".join(compress(flags.columns, row)) for row in flags.to_numpy().tolist()]
    return pd.Series(names, flags.index, name="flags")
