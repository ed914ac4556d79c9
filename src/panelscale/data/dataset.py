"""Everything that one analysis starts from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from panelscale.data.comparisons import Comparisons
from panelscale.data.grades import Grades
from panelscale.data.measurements import Measurements
from panelscale.data.spelling import fold, spell_number
from panelscale.errors import InputError, list_some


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
    # By question, the answers of each rater who is judged against the panel and not part of it.
    candidates: Mapping[str, tuple[Grades | Measurements, ...]] = field(default_factory=dict)
    # The text of layout.toml, which says how the tables were read.
    layout: str = ""
    # By the name of a question or of a column of cases: what it means, or the words asked.
    wording: Mapping[str, str] = field(default_factory=dict)
    # For a question with merged grades: what each grade that the raters could give is now called.
    merged: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # For a question that nobody was asked, the questions of which it is the sum.
    sums: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A record that is taken out of the dataset must still know whose its cases are.
        for kind in ("grades", "measurements") if self.patients else ():
            records = getattr(self, kind).items()
            told = {name: replace(record, patients=self.patients) for name, record in records}
            object.__setattr__(self, kind, told)

    @property
    def asked(self) -> dict[str, dict[str, Grades | Measurements]]:
        """Grades and measurements by the question's own name, then by condition or else ""."""
        asked: dict[str, dict[str, Grades | Measurements]] = {}
        for title in (*self.grades, *self.measurements):
            name, condition = self.conditions.get(title, (title, ""))
            record = self.grades[title] if title in self.grades else self.measurements[title]
            asked.setdefault(name, {})[condition] = record
        return asked

    @property
    def groups(self) -> dict[str, str]:
        """By rater, their `group`; failing that column, the first in words that some share."""
        columns = [] if self.raters is None else [c.dropna() for _, c in self.raters.items()]
        named = [column for column in columns if fold(str(column.name)) == "group"]
        worded = [c for c in columns if c.dtype != float and 1 < c.nunique() < len(c)]
        for column in named + worded:
            if column.dtype == "boolean":
                names = column.map({True: str(column.name), False: f"not {column.name}"})
            else:
                names = column.map(spell_number if column.dtype == float else str)
            # "Resident" and "resident" are one group.
            return names.groupby(names.map(fold)).transform("first").to_dict()
        return {}

    @property
    def records(self) -> list[Grades | Comparisons | Measurements]:
        return [*self.grades.values(), *self.comparisons.values(), *self.measurements.values()]

    @property
    def questions(self) -> list[str]:
        return [*dict.fromkeys([*self.comparisons, *self.grades, *self.measurements])]

    def spell_out(self, question: str) -> str:
        """As in "medial osteophytes (OPM)", or just one of them if that says it all."""
        name, condition = self.conditions.get(question, (question, ""))
        words = self.wording.get(name, name)
        if words != name and not (len(name) > 3 and name.casefold() in words.casefold().split()):
            words = f"“{words}” ({name})" if words.endswith("?") else f"{words} ({name})"
        return f"{words} ({condition})" if condition else words

    def require_columns(self, names: Iterable[str], option: str) -> None:
        """That each of those, which `option` gave, is a column about the cases."""
        known = [] if self.cases is None else list(self.cases)
        if unknown := [name for name in names if name not in known]:
            remedy = f"Its columns are {list_some(known)}." if known else "Add such a table."
            raise InputError(
                f"{option} names '{unknown[0]}', which is not in a table of cases. {remedy}"
            )

    def __repr__(self) -> str:
        lines = self.notes or [f"{record.question}: {record.describe()}" for record in self.records]
        return "\n".join([f"Dataset '{self.name}'{' (simulated)' * self.simulated}", *lines])
