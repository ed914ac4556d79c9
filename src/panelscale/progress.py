"""Telling the user what is going on, on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_one_bar = threading.Lock()


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def track(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. Only the outermost bar shows, on a terminal only."""
    if not (sys.stderr.isatty() and _one_bar.acquire(blocking=False)):
        yield lambda steps: None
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
