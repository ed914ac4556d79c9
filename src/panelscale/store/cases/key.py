"""The one file that ties each case's code to the file that it came from."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import pandas as pd

from panelscale.images.sources import case_ids
from panelscale.store import layout
from panelscale.store.files import HeldOpen, write_private
from panelscale.store.models import Case
from panelscale.tables import format_csv


def name_apart(files: Sequence[tuple[str, str]]) -> list[str]:
    """For each source and file, a path with as much of the source as tells it from the others."""
    short = [f"{PureWindowsPath(source).name}/{file}" for source, file in files]
    uses = Counter(short)
    return [
        path if uses[path] == 1 else f"{PureWindowsPath(source).as_posix()}/{file}"
        for path, (source, file) in zip(short, files, strict=True)
    ]


def format_key() -> bytes:
    rows = Case.objects.order_by("pk").values_list("code", "file", "source")
    key = pd.DataFrame(rows, columns=["case", "file", "source"])
    paths = name_apart([(source, file) for _, file, source in rows])
    names = key["file"].mask(key["file"].duplicated(keep=False), pd.Series(paths))
    key.insert(1, "id", names.map(case_ids(names)))
    return format_csv(key)


def write_key(folder: Path) -> bool:
    """False if it is out of date, but open in another program. The study's records come first."""
    path, key = folder / layout.CASE_KEY, format_key()
    try:
        is_behind = key != path.read_bytes() if path.exists() else Case.objects.exists()
        if is_behind:
            write_private(path, key)
    except (HeldOpen, PermissionError):
        return False
    return True
