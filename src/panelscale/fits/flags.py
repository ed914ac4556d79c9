"""Flags are booleans, a column for each, until a table is shown or written."""

from itertools import compress

import numpy as np
import pandas as pd

# Below this chance a grade, or a side of the decision line, is in doubt.
SURE = 0.9


def join_flags(flags: pd.DataFrame) -> pd.Series:
    """For each row, the names of the flags that it bears, as in "anomalous; in doubt"."""
    borne = flags.to_numpy(bool)
    names = np.full(len(flags), "", object)
    columns, flagged = flags.columns.tolist(), borne.any(axis=1)
    names[flagged] = ["; ".join(compress(columns, row)) for row in borne[flagged].tolist()]
    return pd.Series(names, flags.index, str, name="flags")
