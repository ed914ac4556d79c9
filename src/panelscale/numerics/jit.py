"""How every kernel is compiled."""

from collections.abc import Callable
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from panelscale.progress import say

Function = TypeVar("Function", bound=Callable[..., object])

OPTIONS: Any = {
    "nogil": True,
    # Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    # A call left standing goes to one copy of the callee when freshly compiled and to another when
    # loaded from the cache. The two round differently, so a seed would not repeat.
    "forceinline": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL while running."""
    return cast(Function, numba.njit(cache=True, **OPTIONS)(_dated(function)))


def lean_kernel(function: Function) -> Function:
    """A part of kernels that neither makes nor returns an array. From Python it runs as Python.

    It counts no references to arrays, which in a small model would cost more than the arithmetic.
    """
    return register_jitable(**OPTIONS, _nrt=False)(function)


@cache
def callback(function: Function, signature: Any) -> Function:
    """A lean kernel that other kernels take as an argument. They call it by its address, so
    they can be cached, and it is compiled once and not again inside each of them."""
    shared = "fastmath", "forceinline", "error_model"
    options: Any = {name: OPTIONS[name] for name in shared} | {"_nrt": False}
    return cast(Function, numba.cfunc(signature, cache=True, **options)(_dated(function)))


@cache
def _dated(function: Function) -> Function:
    # numba names its files after this. By itself it would miss a change to a callee in another
    # file, and after an upgrade would go on running the old arithmetic.
    function.__qualname__ += f"_{_digest_of_kernels()}"
    return function


@cache
def _digest_of_kernels() -> str:
    sources = (file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py")))
    return sha256(b"".join(text for text in sources if b"numerics.jit" in text)).hexdigest()[:8]


class FirstCompilation(event.Listener):
    """Calls `act` once, when a kernel of ours proves not to be in the cache."""

    def __init__(self, act: Callable[[], object]) -> None:
        self._due = [act]

    def on_start(self, compilation: event.Event) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith("panelscale.")
        if ours and self._due:
            self._due.pop()()

    def on_end(self, compilation: event.Event) -> None:
        """Nothing is left to do."""


_COMPILING = "Compiling for this computer. This happens once and takes under a minute."
event.register("numba:compile", FirstCompilation(partial(say, _COMPILING)))
