"""The words with which cases and raters are flagged."""

import pandas as pd

from panelscale.data import Flags, Indices

ANOMALOUS = "anomalous"
IN_DOUBT = "in doubt"
NOT_GRADED = "not graded"
WITHIN_GROUP = "ranked only within group"

REVERSED = "reversed"
RANDOM = "random"
ONE_GRADE = "one grade only"
UNSPLIT = "noise cannot be split"
COPIED = "not independent"


def flag_table(names: pd.Index, marks: dict[str, Flags], group: Indices) -> pd.DataFrame:
    """A column for each flag, after one for each group if there are several."""
    groups = range(1, group.max() + 1) if group.max() > 1 else ()
    return pd.DataFrame({f"{WITHIN_GROUP} {own}": group == own for own in groups} | marks, names)
