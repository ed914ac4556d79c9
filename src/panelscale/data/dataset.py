"""Everything that one analysis starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from panelscale.data.comparisons import Comparisons
from panelscale.data.grades import Grades
from panelscale.data.measurements import Measurements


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
    measurements: Mapping[str, Measurements] = field(default_factory=dict)
    # For each question named "NAME (CONDITION)", that name and that condition.
    conditions: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # By case: whose it is, and from which visit.
    patients: Mapping[str, str] = field(default_factory=dict)
    visits: Mapping[str, str] = field(default_factory=dict)
    # By question and then by case: the reference standard, as it was typed.
    truth: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # By rater, typed as `cases` is.
    raters: pd.DataFrame | None = None
    # The text of layout.toml, which says how the tables were read.
    layout: str = ""

    @property
    def records(self) -> list[Grades | Comparisons | Measurements]:
        return [*self.grades.values(), *self.comparisons.values(), *self.measurements.values()]

    def __repr__(self) -> str:
        lines = self.notes or [f"{record.question}: {record.describe()}" for record in self.records]
        return "\n".join([f"Dataset '{self.name}'{' (simulated)' * self.simulated}", *lines])
