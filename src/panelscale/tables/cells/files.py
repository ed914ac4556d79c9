"""Opening the files, folders and frames of one analysis."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from panelscale.errors import InputError, list_some
from panelscale.tables import limits
from panelscale.tables.cells.delimited import read_delimited
from panelscale.tables.cells.frames import open_frame, open_labelled
from panelscale.tables.cells.sheet import Sheet
from panelscale.tables.cells.workbooks import open_workbook

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_LABELLED = (".sav", ".zsav", ".dta")
SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", *_LABELLED)
# What exports and simulations keep beside their tables of judgements.
_NOT_INPUT = re.compile(r"(audit|truth|readme|key)([\W_].*)?", re.IGNORECASE)


@dataclass
class Files:
    name: str = "table"
    sheets: list[Sheet] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def open_files(sources: Sequence[Source], titles: Sequence[str] = ()) -> Files:
    """Of a workbook, the visible sheets, and the hidden ones among `titles`."""
    if not sources:
        raise InputError("Give at least one table of grades or comparisons.")
    for source in sources:
        if not isinstance(source, str | os.PathLike | pd.DataFrame):
            kind = type(source).__name__
            raise InputError(f"A table is a file's path or a pandas DataFrame, not {kind}.")
    frames = [source for source in sources if isinstance(source, pd.DataFrame)]
    given = [Path(source) for source in sources if not isinstance(source, pd.DataFrame)]
    files = Files()
    if given:
        files.name = given[0].resolve().name if given[0].is_dir() else given[0].stem
    paths = [file for path in given for file in (_list(path, files) if path.is_dir() else [path])]
    names = Counter(path.name for path in paths)
    for path in paths:
        name = path.name if names[path.name] == 1 else path.as_posix()
        if name in files.hashes:
            raise InputError(f"{name} is given twice. Give each table once.")
        content = read_bytes(path)
        files.hashes[name] = hashlib.sha256(content).hexdigest()
        if path.suffix.lower() in _LABELLED:
            files.sheets.append(open_labelled(path, name))
        elif content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            files.sheets += open_workbook(path, name, content, titles)
        else:
            columns, notes = read_delimited(name, content)
            files.sheets.append(Sheet(name, name, columns, path, notes=notes))
    for number, frame in enumerate(frames, 1):
        files.sheets.append(open_frame(frame, f"frame {number}" if frames[1:] else "the frame"))
    return files


def read_bytes(path: Path) -> bytes:
    try:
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


def _list(folder: Path, files: Files) -> list[Path]:
    tables = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in SUFFIXES]
    tables = [path for path in tables if not path.name.startswith((".", "~$"))]
    others = [path for path in tables if _NOT_INPUT.fullmatch(path.stem) or path.is_dir()]
    if len(others) == len(tables):
        raise InputError(f"The folder {folder} holds no tables (CSV, Excel or the like).")
    if others:
        files.notes.append(f"Not read: {list_some(path.name for path in others)}.")
    return [path for path in tables if path not in others]
