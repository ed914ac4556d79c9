"""Everything that one analysis starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from panelscale.data.comparisons import Comparisons
from panelscale.data.grades import Grades


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Judgements by question, and what else is known of the cases."""

    name: str
    grades: Mapping[str, Grades] = field(default_factory=dict)
    comparisons: Mapping[str, Comparisons] = field(default_factory=dict)
    # By case: numbers as floats, yes/no as nullable booleans, a consensus grade as an ordered
    # categorical named after its question, anything else as text.
    cases: pd.DataFrame | None = None
    pictures: Mapping[str, Path] = field(default_factory=dict)
    # Sentences that say how the input was read and what was left out.
    notes: tuple[str, ...] = ()
    # SHA-256 of each input file, by its name.
    hashes: Mapping[str, str] = field(default_factory=dict)
    # Sentences on how the judgements were collected, for the report's methods.
    protocol: tuple[str, ...] = ()
    # Questions whose raters' answers are combined by a rule: "any" or "consensus".
    resolve: Mapping[str, str] = field(default_factory=dict)
    simulated: bool = False

    def __repr__(self) -> str:
        records: list[Grades | Comparisons] = [*self.grades.values(), *self.comparisons.values()]
        lines = self.notes or [f"{record.question}: {record.describe()}" for record in records]
        return "\n".join([f"Dataset '{self.name}'{' (simulated)' * self.simulated}", *lines])
