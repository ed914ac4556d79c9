"""What a report is made of. Every string is plain text: the page escapes it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tone = Literal["plain", "good", "caution", "bad"]

# The first word of "rater Rater 1" and of "cases case-3b and case-7a".
_SAID_BY_THE_NAME = re.compile(r"\b(case|rater)s? (?=\1[ _-]?(\d|[a-z]\b|\w*\d))", re.IGNORECASE)


@dataclass(frozen=True)
class Finding:
    """A question that a clinician would ask, answered at the top of the report."""

    question: str
    answer: str
    tone: Tone = "plain"

    def __post_init__(self) -> None:
        object.__setattr__(self, "answer", _SAID_BY_THE_NAME.sub("", self.answer))


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are shown under their names, floats to two decimals; the index is not shown."""

    frame: pd.DataFrame
    caption: str
    # Cells to emphasise, as booleans of the frame's shape.
    marked: pd.DataFrame | None = None
    # The page shows this many rows at most, and says how many more there are.
    rows: int = 40
    # Lines under the table.
    notes: Sequence[str] = ()
    # Whether it supports the answer, and so belongs in the main part and the manuscript.
    main: bool = False


@dataclass(frozen=True)
class Plot:
    """A figure, drawn when the report is saved. `name` is ours, never a user's: it names files."""

    name: str
    draw: Callable[[], "Figure"]
    caption: str
    main: bool = False


Block = Text | Table | Plot


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Chapter:
    """One analysis of one question."""

    title: str
    findings: Sequence[Finding] = ()
    sections: Sequence[Section] = ()
    methods: str = ""
    citations: Sequence[str] = ()
    # A minor chapter keeps its findings to itself, out of the top of the report.
    minor: bool = False
    # A paragraph for a journal's Results, and the name of the measure that it rests on.
    results: str = ""
    primary: str = ""

    @property
    def plots(self) -> list[Plot]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Plot)]
