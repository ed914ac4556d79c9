"""Running a command as the terminal would, and following what it prints."""

import multiprocessing
import re
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from panelscale.tables.doubts import quote
from panelscale.web.home import child

# The statuses with which a command has written its results.
_WRITTEN = (0, 3)
_WORKING = ("Working", 0, 0)
_MOST_CHARACTERS = 50_000
_CRASHED = "The work stopped unexpectedly, perhaps because this computer ran out of memory."


def spell_command(folder: Path, words: Sequence[str]) -> str:
    return f"cd {quote(folder.as_posix())}\npanelscale {' '.join(map(quote, words))}"


class Command:
    """Its process starts before the command is known, so that it can compile meanwhile."""

    def __init__(self, main: child.Main) -> None:
        context = multiprocessing.get_context("spawn")
        (orders, self._orders), (self._reports, reports) = context.Pipe(False), context.Pipe(False)
        self._process = context.Process(target=child.serve, args=(main, orders, reports))
        self._process.start()
        orders.close()
        reports.close()
        self._ready: set[str] = set()
        self._text = {"printed": "", "said": ""}
        self._step = ("Getting ready", 0, 0)
        self._stopped = False
        self.spelled = ""
        self._record: Path | None = None
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    @property
    def running(self) -> bool:
        return self._follower.is_alive()

    def prepare(self, kinds: Iterable[str]) -> None:
        if new := set(kinds) - self._ready:
            self._ready |= new
            self._orders.send(new)

    def start(self, folder: Path, words: Sequence[str], record: Path | None) -> None:
        """Once it has written its results, the command itself is written to `record`."""
        self.spelled, self._record = spell_command(folder, words), record
        self._orders.send((folder, list(words)))

    def interrupt(self) -> None:
        self._stopped |= self.running
        self._orders.close()

    def stop(self) -> None:
        self.interrupt()
        self._follower.join(child.PATIENCE_SECONDS if self.spelled else 0)
        self._process.kill()
        self._follower.join()

    def state(self) -> dict[str, Any]:
        running, printed, said = self.running, self._text["printed"], self._text["said"]
        link = re.search(r"(http\S+/join#\S+)\n", printed)
        failed = not (running or self._stopped or self._process.exitcode in _WRITTEN)
        _, error, reason = f"\n{said}".partition("\nError: ")
        return {
            "command": self.spelled,
            "running": running,
            "succeeded": not running and self._process.exitcode in _WRITTEN,
            "problem": (reason if error else f"{_CRASHED}\n{said}").strip() if failed else "",
            "step": self._step,
            "compiling": "Compiling" in said,
            "link": link[1] if link and running else "",
            "printed": printed,
            "warnings": re.findall(r"(?m)^Warning: (.*)", said),
        }

    def _follow(self) -> None:
        with self._reports, suppress(EOFError, OSError):
            while True:
                name, told = self._reports.recv()
                if name == "begun":  # what was said while getting ready is over
                    self._step, self._text["said"] = _WORKING, ""
                elif name == "step":
                    self._step = told if told[1] < told[2] else _WORKING
                else:
                    self._text[name] = (self._text[name] + told)[-_MOST_CHARACTERS:]
        self._process.join()
        if self._record and self._process.exitcode in _WRITTEN:
            self._record.write_text(f"{self.spelled}\n", "utf-8")
