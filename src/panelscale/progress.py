"""Telling the user what is going on, on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_one_bar = threading.Lock()
# Each is told the description of a step, how much of it is done, and its total.
watchers: list[Callable[[str, int, int], None]] = []


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def track(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. Only the outermost bar shows, on a terminal only."""
    if not (sys.stderr.isatty() and _one_bar.acquire(blocking=False)):
        done = 0

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            for watcher in watchers:
                watcher(description, done, total)

        advance(0)
        yield advance
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    try:
        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda steps: bar.advance(task, steps)
    finally:
        _one_bar.release()
