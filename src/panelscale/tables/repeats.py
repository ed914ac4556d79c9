"""Second and later readings of a case."""

import re
from collections import Counter

import numpy as np

from panelscale.data import Indices
from panelscale.data.column import Column
from panelscale.data.sorting import sort_together
from panelscale.data.spelling import fold, parse_number
from panelscale.tables import limits
from panelscale.tables.entries import Entries
from panelscale.tables.headings import split_reading

# --column reading=rows numbers the readings in the order of the rows.
BY_ROW = "rows"

_DATE_OR_LETTER = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*|[A-Za-z]")


def star_readings(names: list[str]) -> list[str]:
    """Write "A round 1" and "A round 2" as "A" and "A*"."""
    split = [split_reading(name) or (name, 1) for name in names]
    uses = Counter(base for base, _ in split)
    return [
        base + "*" * (reading - 1) if base and uses[base] > 1 else name
        for name, (base, reading) in zip(names, split, strict=True)
    ]


def take_stars(names: Column) -> tuple[Column, Indices | int]:
    """`4*` is the second reading of `4`, if there is a `4`. Returns the names and their stars."""
    if "*" not in names.joined:
        return names, 0
    known = set(names.texts)
    base = {
        name: bare if (bare := name.rstrip("*").rstrip()) in known - {""} else name
        for name in known
        if name.endswith("*")
    }
    stars = names.map(lambda name: name.count("*") - base.get(name, name).count("*"), np.int64)
    return names.respell(lambda name: base.get(name, name)), stars


def number_readings(entries: Entries, by_row: bool) -> Indices | int:
    """Each entry's reading, from a column of numbers, words or dates, or from the rows' order."""
    if by_row:
        return _rank_within_cells(entries, np.arange(len(entries)))
    if "reading" not in entries:
        return 1
    column = entries["reading"]
    times = _times(entries)
    rank = {time: place for place, time in enumerate(sorted(set(times.values())))}
    order = column.map(lambda text: rank[times[text]] + 1, np.int64)
    # Numbered readings keep their numbers, so that a missed first reading leaves the second second.
    if "occasion" not in entries and len(rank) <= limits.READINGS:
        return order
    return _rank_within_cells(entries, order)


def _times(entries: Entries) -> dict[str, tuple[float, str]]:
    """Something to sort each text of the reading column by."""
    texts = entries["reading"].texts
    numbers = {text: _reading_number(text) for text in texts}
    if None not in numbers.values():
        return {text: (number or 0.0, "") for text, number in numbers.items()}
    if not all(_DATE_OR_LETTER.fullmatch(text) for text in texts):
        entries.refuse(
            entries["reading"].map(lambda text: numbers[text] is None, np.bool_),
            lambda entry: f"'{entries['reading'][entry]}' does not say which reading this is",
            "Number the readings 1, 2, 3, or give dates as 2024-03-31.",
        )
    return {text: (0.0, fold(text)) for text in texts}


def _reading_number(text: str) -> float | None:
    if not text:
        return 1.0
    if worded := split_reading(text):
        return worded[1]
    return parse_number(text.lstrip("Rr"))


def _rank_within_cells(entries: Entries, order: Indices) -> Indices:
    """1 for a rater's earliest grade of a case, 2 for the next. Equal times share a number."""
    cell = entries["case"].codes * len(entries["rater"].texts) + entries["rater"].codes
    cell, order, by_time = sort_together(cell, order, np.arange(len(cell)))
    new_cell = np.diff(cell, prepend=-1) != 0
    steps = np.cumsum(new_cell | (np.diff(order, prepend=-1) != 0))
    readings = np.empty_like(order)
    readings[by_time] = steps - steps[new_cell][np.cumsum(new_cell) - 1] + 1
    return readings
