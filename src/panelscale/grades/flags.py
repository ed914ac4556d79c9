"""The words with which cases and raters are flagged."""

from collections.abc import Collection
from itertools import compress

from panelscale.data import Flags, Indices
from panelscale.errors import list_some

ANOMALOUS = "anomalous"
IN_DOUBT = "in doubt"
NOT_GRADED = "not graded"
WITHIN_GROUP = "ranked only within group"

REVERSED = "reversed"
RANDOM = "random"
ONE_GRADE = "one grade only"
UNSPLIT = "noise cannot be split"

# Below this chance a grade, or a side of the decision line, is in doubt.
SURE = 0.9


def name_some(kind: str, names: Collection[str]) -> str:
    """Such as "case 4", or "raters A, B and 40 more"."""
    return f"{kind}{'s' * (len(names) > 1)} {list_some(names, 6)}"


def join_flags(marks: dict[str, Flags], group: Indices) -> list[str]:
    """For each row, its group if there are several, and the names of the marks that it bears."""
    several = group.max() > 1
    return [
        "; ".join([*[f"{WITHIN_GROUP} {own}"] * bool(several and own), *compress(marks, row)])
        for own, *row in zip(group, *marks.values(), strict=True)
    ]
