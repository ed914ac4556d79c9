"""Compiling on two cores, which numba's global lock allows only in two processes."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile

from numba.core import event

from panelscale.numerics.jit import FirstCompilation

_RUN = "import pickle, sys; pickle.load(sys.stdin.buffer)()"


@contextmanager
def meanwhile(work: Callable[[], object]) -> Iterator[None]:
    """If the block has to compile, another process does `work`, whose kernels then come from the
    cache. Should that process fail, they are compiled here when they are needed, as ever."""
    others: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        # With -P, a file in the user's folder is not taken for a library.
        command, quiet = [sys.executable, "-P", "-c", _RUN], subprocess.DEVNULL
        with suppress(OSError), TemporaryFile() as orders:
            pickle.dump(work, orders)
            orders.seek(0)
            others.append(subprocess.Popen(command, stdin=orders, stdout=quiet, stderr=quiet))

    try:
        with event.install_listener("numba:compile", FirstCompilation(start)):
            yield
        for other in others:
            other.wait()
    finally:
        for other in others:
            other.kill()
