"""The readers that users and commands call."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from panelscale.data import Comparisons, Dataset, Grades, Measurements
from panelscale.errors import InputError, list_some
from panelscale.tables.cells.files import Source, open_files
from panelscale.tables.doubts import Doubt, Rival
from panelscale.tables.layout.header import find_header
from panelscale.tables.layout.record import Layout
from panelscale.tables.options import ColumnsOption, LayoutOption, Options, ScaleOption
from panelscale.tables.steps import read


def read_tables(
    *sources: Source,
    scale: ScaleOption = None,
    missing: object = None,
    choice: str | None = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    sheet: str | Sequence[str] | None = None,
    header: int | str | None = None,
) -> Dataset:
    """Read files, folders and frames of judgements, cases and raters as one dataset.

    `scale` lists the grades from lowest to highest, or maps questions to such lists. `missing` is
    a value, or several, that stands for no answer. `choice` is "side", "case" or codes such as
    "left=1,right=0". `layout` is a word such as "raters-in-rows", or a saved layout. `columns`
    gives headings by role, as in `{"case": "Knee", "ignore": ["age"]}`. `header` is a row's
    number, or "none".
    """
    return read(sources, Options().plus(scale, missing, choice, layout, columns, sheet, header))[1]


def read_grades(
    source: Source, scale: ScaleOption = None, *, question: str | None = None, **options: Any
) -> Grades:
    """Read one question's grades from a file or a frame.

    `question` picks one of several, or names the only one. The options are those of `read_tables`.
    """
    return _read_one(source, Options().plus(scale, **options), "grades", question)


def read_measurements(
    source: Source, *, question: str | None = None, **options: Any
) -> Measurements:
    """Read one question's angles, lengths or scores, as `read_grades` reads grades."""
    return _read_one(source, Options().plus("measured", **options), "measurements", question)


def read_comparisons(source: Source, *, question: str | None = None, **options: Any) -> Comparisons:
    """Read one question's comparisons from a file or a frame, as `read_grades` reads grades."""
    return _read_one(source, Options().plus(**options), "comparisons", question)


def _read_one(source: Source, options: Options, kind: str, question: str | None) -> Any:
    only = kind if kind == "comparisons" else "grades"
    dataset = read([source], replace(options, only=only, question=question))[1]
    if dataset.measurements and kind == "grades":
        remedy = "These are not grades: use read_measurements, or give a scale."
        raise InputError(f"{dataset.notes[0]} {remedy}")
    records = dict(getattr(dataset, kind))
    if len(records) > 1 and question not in records:
        names = list_some(map(repr, records))
        raise InputError(f"Each condition is a question: {names}. Pick one with question=NAME.")
    return replace(records.get(question or "") or records.popitem()[1], notes=dataset.notes)


@dataclass(frozen=True)
class Proposal:
    """The `layout` by which tables would be read; or the reason for `doubt`, and the `rivals`."""

    layout: Layout | None
    notes: tuple[str, ...] = ()
    doubt: str = ""
    rivals: tuple[Rival, ...] = ()
    dataset: Dataset | None = None


def propose_layout(*sources: Source, **options: Any) -> Proposal:
    """How `read_tables` would read these tables. It takes any of the layouts as its `layout`."""
    try:
        layout, dataset = read(sources, Options().plus(**options))
    except Doubt as doubt:
        return Proposal(None, doubt=doubt.reason, rivals=doubt.rivals)
    return Proposal(layout, dataset.notes, dataset=dataset)


def read_cells(source: Source, *, sheet: str | None = None) -> pd.DataFrame:
    """Any table as text, under its headings as typed, by the row numbers of its file."""
    if not isinstance(source, pd.DataFrame) and os.path.isdir(source):  # noqa: PTH112
        raise InputError(f"{source} is a folder. Name one table in it.")
    frames = {}
    for found in open_files([source], [sheet.casefold()] if sheet else []).sheets:
        header, titles = find_header(found, Options(), headed=True)
        cells, rows = found.below(header)
        places = [p for p, column in enumerate(cells) if titles[p] or any(column.categories)]
        frame = pd.DataFrame(
            {p: cells[p].astype(object) for p in places}, pd.Index(rows, name="row")
        )
        frames[found.title] = frame.set_axis([titles[p] for p in places], axis="columns")
    filled = [t for t, frame in frames.items() if t == sheet or (not sheet and len(frame))]
    if len(filled) > 1 or (sheet and not filled):
        raise InputError(
            f"{source} has the sheets {list_some(map(repr, frames))}. Keep or name one."
        )
    return frames[filled[0]] if filled else frames.popitem()[1]
