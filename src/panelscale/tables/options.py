"""What the user said about the tables, from Python or from the command line."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from panelscale.data import Scale
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables import limits
from panelscale.tables.cells.sheet import spell
from panelscale.tables.doubts import Arguments
from panelscale.tables.layout.headings import NAMES
from panelscale.tables.layout.record import FORMS, Layout
from panelscale.tables.layout.saving import load_layout

NOMINAL, MEASURED = Scale((), ordered=False), Scale(())
EVERY_QUESTION = ""

ScaleOption = Scale | str | Iterable[Any] | Mapping[str, Any] | None
LayoutOption = str | os.PathLike[str] | Layout | None
ColumnsOption = Mapping[str, Any] | Iterable[str] | str | None

_PART = "(case|rater|question|reading|condition)"
_COLUMNS = (*NAMES, "total", "about", "ignore")
_FOR_QUESTION = re.compile(r"([^=]*[^=,<>])=((?:[^=]|(?<=[<>])=)+)")  # a grade may be >=5
_RANGE = re.compile(r"(-?[0-9]{1,9}) ?(?:\.\.|-|–|:) ?(-?[0-9]{1,9})")


@dataclass(frozen=True)
class Options:
    scales: Mapping[str, Scale] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    choice: str = ""
    layout: str = ""
    columns: tuple[tuple[str, str], ...] = ()
    sheets: tuple[str, ...] = ()
    header: tuple[int, ...] | None = None
    saved: Layout | None = None
    # For the readers of one question: "grades" or "comparisons", and perhaps its name.
    only: str = ""
    question: str | None = None

    def plus(
        self,
        scale: ScaleOption = None,
        missing: object = None,
        choice: str | None = None,
        layout: LayoutOption = None,
        columns: ColumnsOption = None,
        sheet: object = None,
        header: int | str | None = None,
    ) -> Self:
        word, saved = _parse_layout(layout)
        if word and (self.layout or self.saved):
            raise InputError("--layout is given twice.")
        options = replace(
            self,
            scales={**self.scales, **_parse_scales(scale)},
            missing=self.missing + _texts(missing),
            choice=_check_choice(choice) or self.choice,
            layout=word or self.layout,
            columns=self.columns + _parse_columns(columns),
            sheets=self.sheets + tuple(map(fold, _texts(sheet))),
            header=self.header if header is None else _parse_header(str(header)),
            saved=saved or self.saved,
        )
        if options.saved and (options.columns or options.sheets or options.header is not None):
            raise InputError(
                "--column, --sheet and --header do not go with a saved layout. Edit it."
            )
        return options

    def with_arguments(self, arguments: Arguments) -> Self:
        options = self
        for name, value in arguments:
            options = options.plus(**{name.replace("column", "columns"): value})
        return options

    @property
    def parts(self) -> list[str]:
        """What the parts of each heading are, under a layout such as rater-by-question."""
        return self.layout.split("-by-") if "-by-" in self.layout else []


def _texts(values: object) -> tuple[str, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return () if values is None else (spell(values),)
    return tuple(spell(value) for value in values)


def _parse_layout(layout: LayoutOption) -> tuple[str, Layout | None]:
    if layout is None or isinstance(layout, Layout):
        return "", layout
    if layout in FORMS or re.fullmatch(f"{_PART}(-by-{_PART})+", str(layout)):
        return str(layout), None
    if not Path(layout).is_file():
        raise InputError(
            f"--layout cannot be '{layout}': there is no such file. Give a saved layout, or one "
            f"of: {', '.join(FORMS)}, rater-by-question and the like."
        )
    return "", load_layout(Path(layout))


def _parse_header(header: str) -> tuple[int, ...]:
    if fold(header) == "none":
        return ()
    if not (rows := re.fullmatch(r"([1-9][0-9]{0,5})(?:[-,]([1-9][0-9]{0,5}))?", header)):
        raise InputError(f"--header takes a row, as 3; rows, as 1-2; or none. Not '{header}'.")
    first, last = sorted(map(int, rows.groups(rows[1])))
    return tuple(range(first, last + 1))


def _check_choice(choice: str | None) -> str | None:
    side = "(left|right|tie)=[^,]+"
    if choice is not None and not re.fullmatch(f"side|case|{side}(, ?{side})+", str(choice)):
        raise InputError(f"--choice takes side, case or codes as left=1,right=0, not '{choice}'.")
    return choice


def _parse_columns(columns: ColumnsOption) -> tuple[tuple[str, str], ...]:
    if isinstance(columns, Mapping):
        columns = [f"{role}={name}" for role, names in columns.items() for name in _texts(names)]
    named = [(fold(r), name.strip()) for r, _, name in (t.partition("=") for t in _texts(columns))]
    named = [("grade" if role == "value" else role, name) for role, name in named]
    for role, name in named:
        if role not in _COLUMNS or not name:
            raise InputError(
                f"--column takes ROLE=NAME, as in case=Knee, not '{role}={name}'. "
                f"The roles are {', '.join(_COLUMNS)}."
            )
    return tuple(named)


def _parse_scales(scale: ScaleOption) -> dict[str, Scale]:
    if isinstance(scale, Mapping):
        return {fold(question): _parse_scale(labels) for question, labels in scale.items()}
    if isinstance(scale, Scale):
        return {EVERY_QUESTION: _parse_scale(scale)}
    texts = _texts(scale)
    # A list is the labels of one scale, unless each item is a whole scale, as on the command line.
    if len(texts) > 1 and not all(
        re.search(r",| < |\.\.|=(nominal|measured)$|=\d+-\d+$", text) for text in texts
    ):
        return {EVERY_QUESTION: _parse_scale(texts)}
    scales = {}
    for text in texts:
        named = _FOR_QUESTION.fullmatch(text)
        question = fold(named[1]) if named else EVERY_QUESTION
        if question in scales:
            raise InputError("--scale is given twice. Name the question in each: --scale KL=0..4.")
        scales[question] = _parse_scale(named[2] if named else text)
    return scales


def _parse_scale(scale: object) -> Scale:
    if isinstance(scale, str) and fold(scale) in ("nominal", "measured"):
        return NOMINAL if fold(scale) == "nominal" else MEASURED
    ordered = True
    if isinstance(scale, Scale):
        ordered, scale = scale.ordered, scale.labels
    elif isinstance(scale, str):
        ends = _RANGE.fullmatch(scale.strip())
        between = " < " if " < " in scale else ","  # so that a grade can hold a comma
        scale = scale.split(between)
        if ends:
            step = 1 if int(ends[2]) >= int(ends[1]) else -1
            scale = range(int(ends[1]), int(ends[2]) + step, step)[: limits.GRADES + 1]
    labels = _texts(scale)
    if len(labels) > limits.GRADES:
        raise InputError(f"--scale has more than the limit of {limits.GRADES} grades.")
    if len(labels) < 2 or "" in labels or len(set(labels)) < len(labels):
        raise InputError(
            "--scale needs two or more different grades from lowest to highest, as in I,II,III or "
            f"0..4, and was given {list_some(map(repr, labels)) or 'none'}."
        )
    return Scale(labels, ordered)
