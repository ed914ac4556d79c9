"""What the home page can do, each as the words of a command."""

import threading
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from panelscale.errors import InputError
from panelscale.store.layout import PROTOCOL
from panelscale.tables.cells.files import SUFFIXES
from panelscale.web.home.child import Main
from panelscale.web.home.commands import Command
from panelscale.web.home.folders import COMMAND, RESULTS, Arguments, Folder, safe_name

STUDIES, SCALES, REPORT = "studies", "scales", "report.html"
# The options that the page sets, and whether each may be given several times.
READING = {"layout": False, "header": False, "choice": False}
READING |= dict.fromkeys(["column", "scale", "missing", "sheet"], True)
OPTIONS = READING | {"margin": False, "outcome": False}
OPTIONS |= dict.fromkeys(["decision-at", "compare", "candidate", "adjust", "merge", "total"], True)


def spell_options(arguments: Iterable[tuple[str, str]]) -> list[str]:
    """A value that starts with a hyphen would be taken for an option, unless it is joined on."""
    pairs = ([f"--{n}={v}"] if v.startswith("-") else [f"--{n}", v] for n, v in arguments)
    return [word for pair in pairs for word in pair]


def analysis_words(folder: Folder) -> list[str]:
    return ["analyze", *_sources(folder), *spell_options(folder.options()), "--out", RESULTS]


def _sources(folder: Folder) -> list[str]:
    return [source.relative_to(folder.path).as_posix() for source in folder.tables]


@dataclass(eq=False)
class Home:
    """Each task returns the key of its command, which for an analysis is its folder's name."""

    root: Path
    main: Main
    folders: dict[str, Folder] = field(default_factory=dict)
    commands: dict[str, Command] = field(default_factory=dict)
    _spare: Command | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def new_folder(self, name: str) -> Folder:
        folder = Folder.make(self.root, name)
        self.folders[folder.path.name] = folder
        self.commands.pop(folder.path.name, None)  # of a discarded folder with the same name
        return folder

    def is_running(self, key: str) -> bool:
        return key in self.commands and self.commands[key].running

    def reports(self) -> list[str]:
        """The folders that hold results, the latest first."""
        reports = self.root.glob(f"*/{RESULTS}/{REPORT}")
        return [r.parents[1].name for r in sorted(reports, key=lambda r: -r.stat().st_mtime)]

    def studies(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob(f"{STUDIES}/*/{PROTOCOL}"))

    def scales(self) -> list[str]:
        return sorted(path.name for path in self.root.glob(f"{SCALES}/*.zip"))

    def prepare(self, kinds: Iterable[str]) -> None:
        with self._lock:
            self._ready().prepare(kinds)

    def analyse(self, folder: Folder) -> str:
        return self._run(folder.path.name, folder.path, analysis_words(folder))

    def place(self, folder: Folder, scale: str, arguments: Arguments, mirror: bool) -> str:
        """`scale` names one that was saved here, unless one was dropped with the case."""
        dropped = [source for source in _sources(folder) if source.lower().endswith(".zip")]
        cases = [source for source in _sources(folder) if source not in dropped]
        scales = dropped or [f"../{SCALES}/{name}" for name in self.scales() if name == scale]
        is_table = any(case.lower().endswith(SUFFIXES) for case in cases)
        if len(scales) != 1 or not cases or (is_table and len(cases) > 1):
            raise InputError("Give one saved scale, and one case's pictures or one table.")
        if not is_table:
            cases = [word for case in cases for word in ("--picture", case)] + ["--mirror"] * mirror
        words = ["place", *scales, *cases, *spell_options(arguments), "--out", RESULTS]
        return self._run(folder.path.name, folder.path, words)

    def save_scale(self, folder: Folder, question: str) -> str:
        name = safe_name(f"{folder.path.name} {question[:40]}")
        reading = [argument for argument in folder.options() if argument[0] in READING]
        options = [*reading, ("question", question), ("out", f"../{SCALES}/{name}.zip")]
        return self._save_scale(name, folder.path, [*_sources(folder), *spell_options(options)])

    def save_scale_of_study(self, name: str) -> str:
        name = safe_name(name)
        words = [f"{STUDIES}/{name}", "--out", f"{SCALES}/{name}.zip"]
        return self._save_scale(name, self.root, words)

    def serve_study(self, name: str) -> str:
        """A study has the same port every time, so that its raters' links go on working."""
        name = safe_name(name)
        name = next((old for old in self.studies() if old.casefold() == name.casefold()), name)
        port = 8001 + zlib.crc32(name.encode()) % 999
        words = ["study", "serve", f"{STUDIES}/{name}", "--port", str(port)]
        return self._run(f"study:{name}", self.root, words, fits=False)

    def serve_demo(self) -> str:
        return self._run("demo:", self.root, ["demo", "--no-browser"], fits=False)

    def close(self) -> None:
        self._lock.acquire()  # for good, so that no late request starts another process
        commands = list(filter(None, [self._spare, *self.commands.values()]))
        for command in commands:
            command.interrupt()
        for command in commands:
            command.stop()
        for folder in [*self.folders.values()]:
            folder.discard()

    def _save_scale(self, name: str, place: Path, words: Sequence[str]) -> str:
        (self.root / SCALES).mkdir(0o700, exist_ok=True)
        return self._run(f"scale:{name}", place, ["reference", *words])

    def _run(self, key: str, place: Path, words: Sequence[str], fits: bool = True) -> str:
        """A command that `fits` no model need not wait for the process that is compiling them."""
        with self._lock:
            if not self.is_running(key):
                self.commands[key] = self._ready() if fits else Command(self.main)
                self._spare = None if fits else self._spare
                self.commands[key].start(
                    place, words, place / COMMAND if key in self.folders else None
                )
        return key

    def _ready(self) -> Command:
        if not (self._spare and self._spare.running):
            self._spare = Command(self.main)
        return self._spare
