"""What is known of cases, raters and conditions, as the columns of a regression."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Self

import numpy as np
import pandas as pd

from panelscale.data import Floats, Indices
from panelscale.data.spelling import fold, parse_number, spell_number
from panelscale.data.wording import count_of

MOST_LEVELS = 20
# Under such a heading, a number is a name and not an amount.
_CODES = re.compile(
    r"(\w+ )?(id|no|nr|number|code|phone)|telephone|mobile|group|centre|center|site|hospital|clinic"
    r"|institution|country|scanner|type|sex|gender|specialty|speciality"
)


@dataclass(frozen=True, eq=False)
class Fact:
    """A number, or a level against the first. Its columns have mean 0, so that each other effect
    is an average over it, and a missing value counts as that mean."""

    name: str
    # (unit, column)
    columns: Floats
    # Of each column: its name in files, and what it compares, in words.
    terms: tuple[str, ...]
    contrasts: tuple[str, ...]
    # Empty for a number.
    levels: tuple[str, ...] = ()
    # By unit: the place of its level, or −1.
    level: Indices = field(default_factory=lambda: np.zeros(0, np.int64))
    # A number's column is in SDs, and this is the SD, to two digits.
    sd: float = 1.0

    @classmethod
    def of(cls, values: pd.Series) -> Self:
        name, known = str(values.name), values.notna().to_numpy()
        if pd.api.types.is_bool_dtype(values):
            values = values.astype("category").cat.rename_categories({False: "no", True: "yes"})
        elif pd.api.types.is_numeric_dtype(values):
            if values.nunique() > 2 and not _CODES.fullmatch(fold(re.sub(r"[\W_]", " ", name))):
                sd = float(f"{values.std(ddof=0):.2g}")
                column = ((values - values.mean()) / sd).fillna(0).to_numpy(float)
                return cls(name, column[:, None], (name,), (f"{name} higher by {sd:g}",), sd=sd)
            values = values.astype("category").cat.rename_categories(spell_number)
        elif not isinstance(values.dtype, pd.CategoricalDtype):  # "Resident" is "resident"
            values = values.groupby(values.map(fold, na_action="ignore")).transform("first")
        level, names = pd.factorize(values, sort=isinstance(values.dtype, pd.CategoricalDtype))
        levels = tuple(map(str, names))
        marks = level[:, None] == np.arange(1, min(len(levels), MOST_LEVELS + 1))
        columns = (marks - marks.sum(axis=0) / max(known.sum(), 1)) * known[:, None]
        numbered = all(parse_number(own) is not None for own in levels)
        named = levels if numbered else [f"“{own}”" for own in levels]
        about = f"{name} " * (numbered or name not in ("condition", "visit"))
        terms = tuple(f"{name}={own}" for own in levels[1:])
        contrasts = tuple(f"{about}{own} against {named[0]}" for own in named[1:])
        return cls(name, columns, terms, contrasts, levels, level)

    @property
    def is_description(self) -> bool:
        """Whether it describes cases or raters, and not the conditions."""
        return self.name != "condition" and not is_interaction(self.name)

    def take(self, units: Indices) -> Self:
        level = self.level[units] if self.levels else self.level
        return replace(self, columns=self.columns[units], level=level)

    def times(self, other: Self) -> Self:
        """How this one's effect depends on the other."""
        columns = (self.columns[:, :, None] * other.columns[:, None]).reshape(len(self.columns), -1)
        terms = tuple(map(" × ".join, product(self.terms, other.terms)))
        contrasts = tuple(map(", in ".join, product(self.contrasts, other.contrasts)))
        name = f"{self.name} × {other.name}"
        return type(self)(name, columns, terms, contrasts, sd=self.sd * other.sd)


def is_interaction(name: str) -> bool:
    return name.startswith("condition × ")


def estimable(facts: Sequence[Fact], noun: str) -> tuple[list[Fact], list[str]]:
    """The facts, about cases or raters, whose effects can be told from those before them and from
    chance; and the reason for each of the others."""
    kept: list[Fact] = []
    reasons = []
    for fact in facts:
        units = len(fact.columns)
        together = np.hstack([np.ones((units, 1)), *(own.columns for own in (*kept, fact))])
        known, levels = int((fact.level >= 0).sum()), len(fact.levels)
        if not known and not fact.terms:
            reason = "it is empty"
        elif not fact.terms:
            reason = f"it is the same for every {noun}{' that has it' * (known < units)}"
        elif levels > max(min(MOST_LEVELS, (known + 1) // 2), 2):
            reason = f"it has {levels:,} values among {count_of(known, noun)}"
        elif together.shape[1] >= units or 0 < known <= levels:
            reason = f"{count_of(known or units, noun)} are too few for it"
        elif np.linalg.matrix_rank(together) < together.shape[1]:
            reason = "the columns before it already say the same"
        else:
            kept.append(fact)
            continue
        reasons.append(f"The effect of '{fact.name}' is not estimated, as {reason}.")
    return kept, reasons
