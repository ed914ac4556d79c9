"""A table with the columns `question` and `wording`, which spells out short names.

A column `scale` may say of each what `--scale` would, and a column `unit` what it is measured in.
"""

from collections.abc import Sequence
from dataclasses import replace

from panelscale.data import Dataset
from panelscale.data.spelling import fold
from panelscale.errors import list_some
from panelscale.tables.cells.sheet import Sheet

_HEADINGS = {"question", "wording"}


def holds_wording(sheet: Sheet) -> bool:
    return set(_headings(sheet)) - {"scale", "unit", "simulated", ""} == _HEADINGS


def read_wording(sheets: Sequence[Sheet], dataset: Dataset) -> tuple[dict[str, str], list[str]]:
    """By the name of a question or of a column about the cases; and notes on other names."""
    names = [*dataset.asked, *dataset.questions, *([] if dataset.cases is None else dataset.cases)]
    known = {fold(name): name for name in names}
    wording: dict[str, str] = {}
    notes = []
    for sheet in sheets:
        given = _column(sheet, "wording")
        wording |= {known[fold(n)]: words for n, words in given if words and fold(n) in known}
        if unknown := [f"'{name}'" for name, _ in given if fold(name) not in known]:
            notes.append(f"{sheet.name}: no question is called {list_some(unknown)}.")
    return wording, notes


def stated_scales(sheets: Sequence[Sheet]) -> dict[str, str]:
    return {name: scale for sheet in sheets for name, scale in _column(sheet, "scale") if scale}


def add_units(sheets: Sequence[Sheet], dataset: Dataset) -> Dataset:
    """A unit that was typed with the numbers themselves stays."""
    units = {fold(name): unit for sheet in sheets for name, unit in _column(sheet, "unit")}
    measurements = {}
    for title, record in dataset.measurements.items():
        name, _ = dataset.conditions.get(title, (title, ""))
        measurements[title] = replace(record, unit=record.unit or units.get(fold(name), ""))
    return replace(dataset, measurements=measurements)


def _column(sheet: Sheet, heading: str) -> list[tuple[str, str]]:
    """Each cell, after its question."""
    cells = sheet.below([1] * (sheet.headings is None))[0]
    columns = dict(zip(_headings(sheet), cells, strict=True))
    return list(zip(columns["question"], columns.get(heading, ()), strict=False))


def _headings(sheet: Sheet) -> list[str]:
    filled = sheet.headings is not None or all(len(column) for column in sheet.columns)
    return [fold(heading) for heading in sheet.headings_in([1])] if filled else []
