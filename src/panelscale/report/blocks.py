"""What a report is made of. Every string is plain text: the page escapes it."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from panelscale.figures.files import FigureFiles

Tone = Literal["plain", "good", "caution", "bad"]


@dataclass(frozen=True)
class Finding:
    """A question that a clinician would ask, answered at the top of the report."""

    question: str
    answer: str
    tone: Tone = "plain"
    # A caution in a few words, for a list of many: "The raters agree only moderately".
    point: str = ""
    # Whether it holds for every question alike, and so is said once.
    general: bool = False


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
    # Given by `outline.arrange`.
    number: int = 0

    @property
    def label(self) -> str:
        return f"Table {self.number}"

    @property
    def full_caption(self) -> str:
        cut = f" The first {self.rows} of {len(self.frame):,} rows are shown."
        return self.caption + cut * (len(self.frame) > self.rows)


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure, drawn when the report is saved. `name` is ours, never a user's: it names files."""

    name: str
    draw: Callable[[], "Figure"]
    caption: str
    main: bool = False
    # Whether only a full report has it.
    extra: bool = False
    # These are given by `outline.arrange`.
    stamp: str = ""
    number: int = 0

    @property
    def label(self) -> str:
        return f"Figure {self.number}"

    @cached_property
    def files(self) -> "FigureFiles":
        from panelscale.figures.files import render_figure  # matplotlib is slow to load

        files = render_figure(self.draw(), self.stamp)
        gc.collect(0)  # a figure refers to itself, and would keep its megabytes of pixels
        return files


Exhibit = Table | Plot
Block = Text | Exhibit


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, eq=False)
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
    # The rest is filled in when the chapters are put together. The question is named if there
    # are several, and the stamp is for the corner of each figure. Each fault of the verdict comes
    # with the results that it puts in doubt.
    question: str = ""
    leads: bool = False
    stamp: str = ""
    trusted: str = ""
    faults: Sequence[tuple[str, str]] = ()
    exhibits: Sequence[Exhibit] = ()

    @property
    def heading(self) -> str:
        return f"{self.title}: {self.question}" if self.question else self.title

    @property
    def blocks(self) -> list[Block]:
        return [*self.exhibits, *(block for section in self.sections for block in section.blocks)]

    @property
    def plots(self) -> list[Plot]:
        return [block for block in self.blocks if isinstance(block, Plot)]

    @property
    def doubts(self) -> list[Finding]:
        """The findings that call for care, the serious first."""
        return [f for tone in ("bad", "caution") for f in self.findings if f.tone == tone]
