"""What the user said about the tables, from Python or from the command line."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from panelscale.data import Scale
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables import limits
from panelscale.tables.cells import spell
from panelscale.tables.headings import ROLES

LAYOUTS = ("long", "cases-in-rows", "raters-in-rows", "cases")
NOMINAL = Scale((), ordered=False)
EVERY_QUESTION = ""

ScaleOption = Scale | str | Iterable[Any] | Mapping[str, Any] | None
ColumnsOption = Mapping[str, Any] | Iterable[str] | str | None

_FOR_QUESTION = re.compile(r"([^=,<>]+)=([^=]+)")
_RANGE = re.compile(r"(-?[0-9]{1,9}) ?(?:\.\.|-|–|:) ?(-?[0-9]{1,9})")


@dataclass(frozen=True)
class Options:
    scales: Mapping[str, Scale] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    choice: str | None = None
    layout: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()

    @classmethod
    def parse(
        cls,
        scale: ScaleOption = None,
        missing: object = None,
        choice: str | None = None,
        layout: str | None = None,
        columns: ColumnsOption = None,
        sheet: object = None,
    ) -> Self:
        _check_among("--layout", layout, LAYOUTS)
        _check_among("--choice", choice, ("side", "case"))
        named = _parse_columns(columns)
        return cls(
            _parse_scales(scale),
            _texts(missing),
            choice,
            layout,
            {role: name for role, name in named if role != "ignore"},
            tuple(name for role, name in named if role == "ignore"),
            _texts(sheet),
        )

    def scale_named(self, question: str) -> Scale | None:
        return self.scales.get(fold(question))


def quote_option(value: str) -> str:
    """A value as it is typed on a command line."""
    return f'"{value}"' if " " in value else value


def _check_among(option: str, value: str | None, allowed: Iterable[str]) -> None:
    if value is not None and value not in allowed:
        raise InputError(f"{option} cannot be '{value}'. Give one of: {', '.join(allowed)}.")


def _texts(values: object) -> tuple[str, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return () if values is None else (spell(values),)
    return tuple(spell(value) for value in values)


def _parse_columns(columns: ColumnsOption) -> list[tuple[str, str]]:
    if isinstance(columns, Mapping):
        named = [(role, name) for role, names in columns.items() for name in _texts(names)]
    else:
        named = [
            (fold(r), name.strip()) for r, _, name in (t.partition("=") for t in _texts(columns))
        ]
    for role, name in named:
        if role not in (*ROLES, "ignore") or not name:
            raise InputError(
                f"--column takes ROLE=NAME, as in case=Knee, not '{role}={name}'. "
                f"The roles are {', '.join(ROLES)} and ignore."
            )
    return named


def _parse_scales(scale: ScaleOption) -> dict[str, Scale]:
    if isinstance(scale, Mapping):
        return {fold(question): _parse_scale(labels) for question, labels in scale.items()}
    if isinstance(scale, Scale):
        return {EVERY_QUESTION: _parse_scale(scale)}
    texts = _texts(scale)
    # A list is the labels of one scale, unless each item is a whole scale, as on the command line.
    if len(texts) > 1 and not all(re.search(r",|\.\.|=nominal$|=\d+-\d+$", text) for text in texts):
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
    if isinstance(scale, str) and fold(scale) == "nominal":
        return NOMINAL
    ordered = True
    if isinstance(scale, Scale):
        ordered, scale = scale.ordered, scale.labels
    elif isinstance(scale, str):
        ends = _RANGE.fullmatch(scale.strip())
        scale = _count(int(ends[1]), int(ends[2])) if ends else re.split(r",| < ", scale)
    labels = _texts(scale)
    if len(labels) > limits.GRADES:
        raise InputError(f"--scale has more than the limit of {limits.GRADES} grades.")
    if len(labels) < 2 or "" in labels or len(set(labels)) < len(labels):
        raise InputError(
            "--scale needs two or more different grades from lowest to highest, as in I,II,III or "
            f"0..4, and was given {list_some(map(repr, labels)) or 'none'}."
        )
    return Scale(labels, ordered)


def _count(first: int, last: int) -> range:
    step = 1 if last >= first else -1
    return range(first, last + step, step)[: limits.GRADES + 1]
