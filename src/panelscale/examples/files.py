"""Writing made-up studies where they cannot be mistaken for, or replace, real ones."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from panelscale.data import Comparisons, Grades
from panelscale.errors import InputError, list_some
from panelscale.simulation import Truth
from panelscale.tables import format_csv


def format_simulated(table: pd.DataFrame) -> bytes:
    """A CSV file that says in every row that it is simulated, so that any part of it still does."""
    return format_csv(table.assign(simulated="yes"))


def format_judgements(*records: Grades | Comparisons) -> bytes:
    """One tidy, simulated table of several questions of one kind."""
    tables = [record.to_frame().assign(question=record.question) for record in records]
    return format_simulated(pd.concat(tables))


def format_truth(name: str, truth: Truth) -> dict[str, bytes]:
    """The truth's files. They have a folder of their own, so that no analysis reads them."""
    return {
        f"truth/{name}-severity.csv": format_simulated(truth.severity.reset_index()),
        f"truth/{name}-raters.csv": format_simulated(truth.raters.reset_index()),
    }


def write_new(files: Mapping[str, bytes], folder: Path) -> list[Path]:
    """Write all the files, or none if that would change one that is there."""
    contents = {folder / name: content for name, content in files.items()}
    taken = [path for path, new in contents.items() if path.exists() and path.read_bytes() != new]
    if taken:
        raise InputError(
            f"Nothing was written, because it would replace {list_some(taken)}. "
            "Move what is there, or choose another folder with --out."
        )
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(content)
    return list(contents)
