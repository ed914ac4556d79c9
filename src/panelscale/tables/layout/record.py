"""The layout: an explicit record of how to read some tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# What a column can hold, in each kind of table.
_ANYWHERE = ("nothing", "status", "simulated")
_BY_RATER = (*_ANYWHERE, "rater", "about rater")
_JUDGED = (*_BY_RATER, "question", "condition", "count", "total", "seconds")
_BY_CASE = ("case", "patient", "visit", "truth", "about case")
SIDES = ("left", "right")
_OUTCOMES = ("choice", "winner", "loser", "tie", "left_score", "right_score")
ROLES = {
    "grades": (*_JUDGED, *_BY_CASE, "grade", "reading"),
    "comparisons": (*_JUDGED, *SIDES, *_OUTCOMES, "pairing"),
    "cases": (*_ANYWHERE, *_BY_CASE, "picture"),
    "raters": _BY_RATER,
    "nothing": ("nothing",),
}
# What a heading, or the name of a file, can say of every cell under it.
LABELS = ("case", "rater", "question", "condition", "reading", "grade", "choice", "winner", "loser")
# The words that --layout takes, and what each says.
FORMS = {
    "long": "each row is one rater's answer",
    "cases-in-rows": "each column is one rater",
    "raters-in-rows": "each row is one rater",
    "file-per-rater": "each table is one rater's, with a column a question or condition",
    "counts": "the columns count the raters who gave each grade",
    "cross-table": "it counts cases by the grades of two raters",
    "matrix": "it counts how often the row's case was chosen over the column's",
    "cases": "it holds facts about the cases",
    "raters": "it holds facts about the raters",
}
# As the reading of a table, this numbers the readings in the order of the rows.
BY_ROW = "rows"


@dataclass(frozen=True)
class Column:
    """Several columns that hold the same are joined into one name, in the order of `part`.

    `cells` are read in place of the column's own, as where a cross table does not name its rows.
    """

    column: str
    heading: str
    holds: tuple[str, ...]
    labels: Mapping[str, str] = field(default_factory=dict)
    part: int = 0
    why: str = ""
    cells: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    """A row that is left out. Its first text shows whether it is still the same row."""

    row: int
    starts: str
    why: str = "as the layout says"


@dataclass(frozen=True)
class Table:
    """`truth` names a rater whose answers are the reference standard."""

    file: str
    sheet: str = ""
    holds: Literal["grades", "comparisons", "cases", "raters", "nothing"] = "nothing"
    why: str = ""
    header: tuple[int, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    truth: str = ""
    left_out: tuple[Row, ...] = ()
    columns: tuple[Column, ...] = ()

    def holding(self, role: str) -> list[Column]:
        return sorted((c for c in self.columns if role in c.holds), key=lambda c: c.part)


@dataclass(frozen=True)
class Question:
    """`spellings` give the grade or the side that other texts stand for."""

    name: str
    answers: Literal["grades", "categories", "measurements", "sides", "chosen cases"]
    scale: tuple[str, ...] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    why: str = ""

    @property
    def paired(self) -> bool:
        return self.answers in ("sides", "chosen cases")


@dataclass(frozen=True)
class Layout:
    __pydantic_config__ = {"extra": "forbid", "coerce_numbers_to_str": True}  # noqa: RUF012
    tables: tuple[Table, ...]
    questions: tuple[Question, ...] = ()
