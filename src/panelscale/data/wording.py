"""Numbers in sentences."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from panelscale.data.arrays import Indices
from panelscale.errors import list_some


def count_of(number: float, noun: str) -> str:
    """As in "1 rater" and "1,087 cases"."""
    return f"{number:,.15g} {noun}{'' if number == 1 else 's'}"


def figures(number: float) -> str:
    """To three significant figures, as in "−0.0125" and "12400"."""
    return np.format_float_positional(number + 0.0, 3, fractional=False, trim="-").replace("-", "−")


def with_unit(number: str, unit: str) -> str:
    """As in "12°" and "4.5 mm"."""
    return number + " " * (unit not in ("", "°", "%")) + unit


def name_rows(rows: Sequence[int] | Indices) -> str:
    """As in "rows 3 and 4" and "12 rows, from row 3"."""
    if len(rows) > 6:
        return f"{count_of(len(rows), 'row')}, from row {rows[0]}"
    return f"{'row' if len(rows) == 1 else 'rows'} {list_some(rows)}"


def name_some(kind: str, names: Collection[str]) -> str:
    """Such as "case 4", or "raters A, B and 40 more"; but "Rater 1" says its own kind."""
    listed = list_some(names, 6)
    said = re.match(rf"{kind}[ _-]?([a-z]\b|\w*\d)", listed, re.IGNORECASE)
    return listed if said else f"{kind}{'s' * (len(names) > 1)} {listed}"


def name_one(kind: str, name: object) -> str:
    return name_some(kind, [str(name)])
