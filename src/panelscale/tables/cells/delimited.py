"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
from charset_normalizer import CharsetMatch, from_bytes

from panelscale.errors import InputError
from panelscale.tables import limits
from panelscale.tables.cells.sheet import typed
from panelscale.tables.cells.texts import Texts

_ENCODINGS = {"utf_8": "", "utf_32": "UTF-32", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_SAMPLE_ROWS = 1000


def decode_text(content: bytes, name: str = "The file") -> str:
    return str(_decode(content, name)).lstrip("\ufeff")


def _decode(content: bytes, name: str) -> CharsetMatch:
    # A table is not prose, so how much it looks like a language must count for nothing: the
    # least is sampled for that, and the first encoding that fits every byte is taken.
    least = {"steps": 1, "chunk_size": 1, "threshold": np.inf, "preemptive_behaviour": False}
    match = from_bytes(content, cp_isolation=list(_ENCODINGS), **least).best()  # type: ignore[arg-type]
    if match is None or "\0" in str(match):
        raise InputError(f"{name} is not text that can be read. Save it as UTF-8 CSV or xlsx.")
    return match


def read_delimited(name: str, content: bytes) -> tuple[list[Texts], tuple[str, ...]]:
    """The columns of a text file, with a cell for every row, and a note on its encoding."""
    match = _decode(content, name)
    text, encoding = str(match).lstrip("\ufeff"), _ENCODINGS[match.encoding]
    head = text[: 200 * _SAMPLE_ROWS + 8 * max(text.find("\n"), 0)]
    separator = _find_separator(head)
    header, *rows = _sample(head, separator) or [[]]
    if head.startswith('"') and {len(row) for row in rows} == {len(header) + 1} and '\n"' in head:
        text = f'""{separator}{text}'  # R's write.table puts no heading over its row names
    width = max(map(len, [header, *rows]))
    limits.check_shape(name, height := max(text.count("\n"), text.count("\r")), width)
    # pandas reads a long column of few texts sooner as categories, and one of many much later.
    seen = map(set, zip_longest(range(width + 1), *rows)) if height > 20 * _SAMPLE_ROWS else ()
    kinds = {place: "category" if len(texts) < 25 else object for place, texts in enumerate(seen)}
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            names=range(width + 1),  # with room for a cell too many, further down
            dtype=kinds or object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        row = re.search(r"at row (\d+)|in line (\d+)", str(error))
        where = f", row {int(row[1]) + 1 if row[1] else row[2]}" if row else ""
        raise InputError(
            f"{name}{where} cannot be split into cells: look for a quotation mark that is never "
            "closed, or for more cells than the other rows have."
        ) from error
    factorized = [pd.factorize(column.values) for _, column in frame.items()]
    factorized = factorized if any(factorized[-1][1]) else factorized[:-1]
    columns = [typed(codes, texts.tolist()) for codes, texts in factorized]
    return columns, (f"the text is encoded as {encoding}.",) if encoding else ()


def _sample(head: str, separator: str, strict: bool = False) -> list[list[str]]:
    rows: list[list[str]] = []
    lines = io.StringIO(head, newline="")
    with suppress(csv.Error):
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        rows.extend(islice(filter(None, reader), _SAMPLE_ROWS))
    return rows


def _find_separator(head: str) -> str:
    """The separator that gives the most rows the same number of cells.

    Of two that do equally well the first is taken: beside semicolons, commas are decimal marks.
    """

    def fit(separator: str) -> tuple[int, int, bool]:
        quoted, rows = _sample(head, separator, strict=True), _sample(head, separator)
        strictly, loosely = (Counter(len(r) for r in s if len(r) > 1) for s in (quoted, rows))
        named = any(row[0].lower() in ("case", "rater", "left") for row in rows[:1])
        return max(loosely.values(), default=0), max(strictly.values(), default=0), named

    if present := [separator for separator in "\t;|," if separator in head]:
        return max(present, key=fit)
    # Spaces cannot mark an empty cell, so they separate only where no row is short.
    return " " if len(set(map(len, _sample(head, " ")[1:]))) == 1 else ","
