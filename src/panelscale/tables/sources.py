"""From a path or a frame to tables of text."""

import os
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from panelscale.errors import InputError
from panelscale.tables import limits
from panelscale.tables.cells import spell, to_column
from panelscale.tables.delimited import read_delimited
from panelscale.tables.headings import rank_as
from panelscale.tables.labelled import read_labelled
from panelscale.tables.options import Options
from panelscale.tables.table import Table, find_table
from panelscale.tables.workbooks import read_workbook

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

FRAME = "the frame"

_LABELLED = (".sav", ".zsav", ".dta")
SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", *_LABELLED)
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def as_path(source: object) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A table is a file's path or a pandas DataFrame, but this is {type(source).__name__}."
        )
    return Path(source)


def read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name one table in it.")
        size = path.stat().st_size
        limits.check_bytes(path.name, size, limits.FILE_BYTES)
        with path.open("rb") as file:
            content = file.read(size or limits.FILE_BYTES + 1)  # a pipe states no size
        limits.check_bytes(path.name, len(content), limits.FILE_BYTES)
        return content
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check its name and folder.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def open_file(path: Path, name: str, content: bytes, options: Options) -> list[Table]:
    """The table in a file, or one for each sheet of a workbook that holds anything."""
    named = [*options.columns.values(), *options.ignored]
    if path.suffix.lower() in _LABELLED:
        tables = [open_frame(read_labelled(path, options), name, path.stem)]
    elif content.startswith(_WORKBOOK_SIGNATURES):
        sheets = read_workbook(name, content, options.sheets)
        filled = {sheet: grid for sheet, grid in sheets.items() if grid}
        if not filled:
            raise InputError(f"{name} is empty.")
        tables = []
        for sheet, grid in filled.items():
            title = f"{name}, sheet '{sheet}'" if len(filled) > 1 else name
            table = find_table(title, sheet if len(options.sheets) > 1 else path.stem, grid, named)
            table.sheet = sheet
            tables.append(table)
    else:
        tables = [find_table(name, path.stem, read_delimited(name, content), named)]
    for table in tables:
        table.folder = path.parent
    return tables


def open_frame(frame: pd.DataFrame, name: str, stem: str) -> Table:
    limits.check_shape(name, *frame.shape)
    headings = [_heading(label) for label in _without_constant_levels(frame.columns)]
    series = [column for _, column in frame.items()]
    index = frame.index
    if index.nlevels > 1 and any(index.names):  # `concat` keeps the old row numbers, unnamed
        index = index.droplevel([level for level, name in enumerate(index.names) if name is None])
    by_default = isinstance(index, pd.RangeIndex) and index.start == 0 and index.name is None
    if not by_default or index.equals(frame.columns):  # as in a matrix of wins
        headings[:0] = [spell(level) for level in index.names]
        series[:0] = [index.get_level_values(level) for level in range(index.nlevels)]
        # A pivoted frame may name only its columns.
        across = spell(frame.columns.names[-1])
        if not headings[0] and (rank_as("rater", across) or rank_as("case", across)):
            headings[0] = "case" if rank_as("rater", across) else "rater"
    levels = {
        heading: tuple(map(spell, column.dtype.categories))
        for heading, column in zip(headings, series, strict=True)
        if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    }
    columns = [to_column(_values(column), from_file=False) for column in series]
    table = Table(name, stem, headings, columns, np.arange(1, len(frame) + 1), levels=levels)
    table.drop_empty_space()
    return table


def _values(column: pd.Series | pd.Index) -> np.ndarray:
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
    return np.asarray(column if plain else column.astype(object))


def _without_constant_levels(labels: pd.Index) -> pd.Index:
    """`pivot` repeats the name of the values above every column."""
    while labels.nlevels > 1 and labels.get_level_values(0).nunique() == 1:
        labels = labels.droplevel(0)
    return labels


def _heading(label: object) -> str:
    return " ".join(map(spell, label)).strip() if isinstance(label, tuple) else spell(label)
