"""The folder of one analysis or placing: copies of the dropped files, and the results."""

import re
import shutil
import threading
from dataclasses import dataclass, field
from datetime import date
from itertools import count
from pathlib import Path
from typing import Self

from panelscale.errors import InputError

INPUT, RESULTS, COMMAND = "input", "results", "command.txt"
LAYOUT = ".toml"

Arguments = list[tuple[str, str]]


def safe_name(name: str) -> str:
    """A name for one file or folder, on any system."""
    name = re.sub(r'[\x00-\x1f\\/:*?"<>|]', "_", name).strip(" .")
    if not 0 < len(name.encode(errors="replace")) <= 200:
        raise InputError("Give a name of letters or digits, and of at most 200 of them.")
    return name


@dataclass(eq=False)
class Folder:
    """It is removed again unless it comes to hold results. `arguments` are the user's clicks."""

    path: Path
    credit: str = ""
    arguments: Arguments = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def make(cls, root: Path, name: str) -> Self:
        stem = f"{safe_name(Path(name).stem[:40])}-{date.today()}"
        for number in count(1):
            path = root / (f"{stem}-{number}" if number > 1 else stem)
            try:
                path.mkdir(0o700)  # it may come to hold patients' data
                break
            except FileExistsError:
                continue
        (path / INPUT).mkdir()
        return cls(path)

    @property
    def sources(self) -> list[Path]:
        """The files and folders that were dropped."""
        return sorted((self.path / INPUT).glob("[!.]*"))

    @property
    def tables(self) -> list[Path]:
        return [source for source in self.sources if source.suffix.lower() != LAYOUT]

    def options(self, start: Path = Path()) -> Arguments:
        """The clicks, and a dropped layout by its path from this folder, which is at `start`."""
        saved = sorted({*self.sources} - {*self.tables})
        return [*self.arguments, *(("layout", (start / INPUT / s.name).as_posix()) for s in saved)]

    def receive(self, name: str, start: int, piece: bytes, size: int) -> None:
        """A file, which may be in a dropped folder, gets its name once it has all its pieces."""
        path = self.path.joinpath(INPUT, *map(safe_name, name.split("/")[-2:]))
        unfinished = self.path / INPUT / ".unfinished"
        with unfinished.open("ab" if start else "wb") as file:
            if file.tell() != start or start + len(piece) > size:
                raise InputError(f"A part of {path.name} was lost on the way. Add it again.")
            file.write(piece)
        if start + len(piece) == size:
            path.parent.mkdir(exist_ok=True)
            unfinished.replace(path)

    def remove(self, name: str) -> None:
        for source in self.sources:
            if source.name == name:
                shutil.rmtree(source) if source.is_dir() else source.unlink()

    def discard(self) -> None:
        if not (self.path / RESULTS).exists():
            shutil.rmtree(self.path, ignore_errors=True)
