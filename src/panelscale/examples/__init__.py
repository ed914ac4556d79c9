"""The built-in studies: `hip`, which is real, and `knee` and `wrist`, which are simulated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from panelscale.data import Dataset
from panelscale.errors import InputError, list_some
from panelscale.examples import hip, knee, wrist
from panelscale.examples.files import write_new
from panelscale.tables import read_tables


@dataclass(frozen=True)
class Example:
    summary: str
    credit: str
    # Each file's content, by its path within the folder that it is written to.
    files: Callable[[], dict[str, bytes]]


EXAMPLES = {
    "hip": Example("Real: 12 surgeons grade 15 hip fractures.", hip.CREDIT, hip.hip_files),
    "knee": Example(
        "Simulated: 13 surgeons compare 1,087 knees, with 17 features and two grading systems.",
        knee.CREDIT,
        knee.knee_files,
    ),
    "wrist": Example(
        "Simulated: 4 consultants and 4 residents read 80 wrists with and without AI, against MRI.",
        wrist.CREDIT,
        wrist.wrist_files,
    ),
}


def write_example(name: str, folder: str | Path = ".") -> list[Path]:
    """Write an example's files into `folder`, and return their paths. No file is replaced."""
    if name not in EXAMPLES:
        raise InputError(f"There is no example '{name}'. Choose among {list_some(EXAMPLES)}.")
    return write_new(EXAMPLES[name].files(), Path(folder))


def load_example(name: str, **options: Any) -> Dataset:
    """An example, just as `read_tables` would read its files with these options."""
    with TemporaryDirectory() as folder:
        dataset = read_tables(*sorted(write_example(name, folder)), **options)
    # A simulated table says what it is; a real one carries no credit of its own.
    credit = () if dataset.simulated else (EXAMPLES[name].credit,)
    return replace(dataset, name=name, notes=(*credit, *dataset.notes))
