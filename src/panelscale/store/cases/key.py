"""The one file that ties each case's code to the files that it came from."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import pandas as pd

from panelscale.images.sources import case_ids
from panelscale.store import layout
from panelscale.store.files import HeldOpen, write_private
from panelscale.store.models import View
from panelscale.tables import format_csv

_BEHIND = f"{layout.LOCKS}/key-is-behind"


def name_apart(files: Sequence[tuple[str, str]]) -> list[str]:
    """For each source and file, a path with as much of the source as tells it from the others."""
    short = [f"{PureWindowsPath(source).name}/{file}" for source, file in files]
    uses = Counter(short)
    return [
        path if uses[path] == 1 else f"{PureWindowsPath(source).as_posix()}/{file}"
        for path, (source, file) in zip(short, files, strict=True)
    ]


def format_key() -> bytes:
    rows = View.objects.order_by("pk").values_list("case__code", "file", "source")
    key = pd.DataFrame(rows, columns=["case", "file", "source"])
    paths = name_apart([(source, file) for _, file, source in rows])
    names = key["file"].mask(key["file"].duplicated(keep=False), pd.Series(paths))
    key.insert(1, "id", names.map(case_ids(names)))
    return format_csv(key)


def write_key(folder: Path) -> bool:
    """False if it is open in another program. `catch_up_key` then writes it later."""
    (folder / _BEHIND).parent.mkdir(mode=0o700, exist_ok=True)
    (folder / _BEHIND).touch(mode=0o600)
    try:
        write_private(folder / layout.CASE_KEY, format_key())
    except HeldOpen:
        return False
    (folder / _BEHIND).unlink()
    return True


def catch_up_key(folder: Path) -> None:
    if (folder / _BEHIND).exists():
        write_key(folder)
