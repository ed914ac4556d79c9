"""A process that gets ready while the user reads the page, and then runs one command."""

import _thread
import io
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from panelscale import progress

Main = Callable[[Sequence[str]], int]

# How long a command may take to end in good order.
PATIENCE_SECONDS = 15


class _Relay(io.TextIOBase):
    """A stream that leads to the page."""

    def __init__(self, name: str, send: Callable[..., None]) -> None:
        self._name, self._send = name, send

    def write(self, text: str) -> int:
        self._send(self._name, text)
        return len(text)


def serve(main: Main, orders: Any, reports: Any) -> None:
    """An order is a set of the kinds of answer to get ready for, or else the command."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which passes it on
    sending = threading.Lock()

    def send(*report: object) -> None:
        with sending, suppress(OSError):
            reports.send(report)
            if report[0] == "said":  # a study's faults belong in the terminal
                print(report[1], end="", file=sys.__stderr__)

    sys.stdout, sys.stderr = _Relay("printed", send), _Relay("said", send)
    try:
        while isinstance(order := orders.recv(), set):
            for kind in sorted(order, reverse=True):
                if not orders.poll():
                    _rehearse(kind)
    except (EOFError, OSError):
        return
    folder, words = order
    os.chdir(folder)
    progress.watchers.append(lambda *step: send("step", step))
    send("begun", None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):  # it may come before the command has begun
        threading.Thread(target=_stop_when_closed, args=[orders], daemon=True).start()
        sys.exit(main(words))
    sys.exit(1)


def _rehearse(kind: str) -> None:
    """A small analysis loads the libraries and compiles the models that a real one will need."""
    from panelscale.analysis import analyze
    from panelscale.simulation import simulate_comparisons

    with warnings.catch_warnings(action="ignore"):
        if kind in ("grades", "categories"):
            analyze(example="hip", scale=None if kind == "grades" else "nominal")
        elif kind != "measurements":
            analyze(simulate_comparisons(12)[0])


def _stop_when_closed(orders: Any) -> None:
    """As Ctrl-C would, when the user asks for it or the server is gone."""
    with suppress(EOFError, OSError):
        orders.recv()
    _thread.interrupt_main(signal.SIGTERM)
    time.sleep(PATIENCE_SECONDS)
    os._exit(1)
