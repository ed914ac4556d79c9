"""One question's grades under all its conditions, with what is known of its cases and raters.

A case under one condition is a *showing*, and a rater under one condition is a *reader*.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from panelscale.data import Dataset, Grades, Indices
from panelscale.data.names import encode
from panelscale.data.spelling import fold
from panelscale.data.wording import count_of
from panelscale.effects.columns import Fact, estimable
from panelscale.effects.visits import describe_cases
from panelscale.errors import InputError

# Unless this share of a column's variation lies within cases, it cannot be told from severity.
_LEAST_WITHIN_CASES = 0.1
_MOST_INTERACTIONS = 6
_PERSONAL = re.compile(r"(\w+[ _])?(name|surname|initials|e-?mail( address)?|comments?|notes?)")


@dataclass(frozen=True, eq=False)
class Design:
    # Its cases are the showings, and its raters the readers.
    grades: Grades
    conditions: tuple[str, ...]
    # As `describe_cases` gives them.
    cases: pd.DataFrame
    raters: tuple[str, ...]
    # By showing, its case. By reader, their rater and condition.
    case: Indices
    rater: Indices
    condition: Indices
    # By showing, and by reader.
    case_facts: Sequence[Fact]
    reader_facts: Sequence[Fact]
    notes: tuple[str, ...]

    @property
    def is_plain(self) -> bool:
        """Whether there is nothing here that the grade model alone would not say."""
        clustered = self.cases["patient"].duplicated().any()
        return not (self.case_facts or self.reader_facts or clustered)

    def shares_cases(self, fact: Fact) -> bool:
        """Whether raters who differ in it graded the same cases, so that harshness shows."""
        column = pd.DataFrame(fact.columns[self.grades.rater])
        within = column - column.groupby(self.case[self.grades.case]).transform("mean")
        spread = np.linalg.solve(column.cov().to_numpy(), within.cov().to_numpy())
        return bool(np.linalg.eigvals(spread).real.min() >= _LEAST_WITHIN_CASES)


def gather_design(
    dataset: Dataset, question: str, records: Mapping[str, Grades], adjust: Sequence[str] = ()
) -> Design:
    """`records` are by condition, with one grade from each rater for each case."""
    first, *others = records.values()
    if any(other.scale != first.scale for other in others):
        raise InputError("The conditions have different scales. Give them one with --scale.")
    own = records.values()
    cases, case = encode(np.concatenate([np.array(g.cases, object)[g.case] for g in own]))
    raters, rater = encode(np.concatenate([np.array(g.raters, object)[g.rater] for g in own]))
    condition, count = np.repeat(np.arange(len(own)), [len(g) for g in own]), len(own)
    showings, showing = np.unique(case * count + condition, return_inverse=True)
    readers, reader = np.unique(rater * count + condition, return_inverse=True)
    grade = np.concatenate([g.grade for g in own])
    grades = Grades.build(question, first.scale, showing, reader, grade)
    suffixes = [f" ({name})" * bool(name) for name in records]
    grades = replace(
        grades,
        cases=tuple(cases[own // count] + suffixes[own % count] for own in showings),
        raters=tuple(raters[own // count] + suffixes[own % count] for own in readers),
    )

    dataset.require_columns(adjust, "adjust")
    described, visit_notes = describe_cases(dataset, pd.Index(cases, name="case"))
    about_cases = [described["visit"]] if described["visit"].nunique() > 1 else []
    if dataset.cases is not None:
        asked = dataset.cases[[*dict.fromkeys(adjust)]].reindex(cases)
        about_cases += _named_apart(asked, ["visit", "condition"], "case")
    about_raters = _about_raters(dataset, raters)
    taken = ["visit", "condition", *adjust]
    case_facts, case_notes = _facts(about_cases, "case")
    rater_facts, rater_notes = _facts(_named_apart(about_raters, taken, "rater"), "rater")

    reader_facts = [fact.take(readers // count) for fact in rater_facts]
    if count > 1:
        under = pd.Categorical.from_codes(readers % count, list(records))
        conditions = Fact.of(pd.Series(under, name="condition"))
        reader_facts, reasons = estimable([conditions, *reader_facts], "rater")
        rater_notes += reasons
        for fact in reader_facts[1:2]:
            if len((both := conditions.times(fact)).terms) <= _MOST_INTERACTIONS:
                reader_facts = estimable([*reader_facts, both], "rater")[0]
    return Design(
        grades,
        tuple(records),
        described,
        raters,
        showings // count,
        readers // count,
        readers % count,
        [fact.take(showings // count) for fact in case_facts],
        reader_facts,
        (*visit_notes, *case_notes, *rater_notes),
    )


def _about_raters(dataset: Dataset, raters: Sequence[str]) -> pd.DataFrame:
    """The groups come first and the numbers last. Nobody asks for the effect of a name."""
    table = pd.DataFrame() if dataset.raters is None else dataset.raters.reindex(raters)
    names = [name for name in table if not _PERSONAL.fullmatch(fold(str(name)))]
    return table[sorted(names, key=lambda n: (fold(str(n)) != "group", table[n].dtype == float))]


def _named_apart(table: pd.DataFrame, taken: Sequence[str], noun: str) -> list[pd.Series]:
    """Its columns. A rater has an age, and so has a case."""
    return [own.rename(f"{noun}'s " * (name in taken) + str(name)) for name, own in table.items()]


def _facts(columns: Sequence[pd.Series], noun: str) -> tuple[list[Fact], list[str]]:
    facts, notes = estimable([Fact.of(column) for column in columns], noun)
    missing = {str(column.name): column.isna().sum() for column in columns}
    for fact in facts:
        if missing[fact.name]:
            count = count_of(missing[fact.name], noun)
            notes.append(f"'{fact.name}' is missing for {count}, and is taken there as average.")
        sizes = np.bincount(fact.level[fact.level >= 0])
        notes += [
            f"Only one {noun} has '{level}' for '{fact.name}', so that effect rests on one {noun}."
            for level, size in zip(fact.levels, sizes, strict=True)
            if size == 1
        ]
    return facts, notes
