"""How every kernel is compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.core import event

from panelscale.progress import say

Function = TypeVar("Function", bound=Callable[..., object])

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
OPTIONS = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL while running."""
    return cast(Function, numba.njit(cache=True, **OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers, so that their loops can vectorise."""
    return cast(Function, numba.njit(cache=True, forceinline=True, **OPTIONS)(function))


class _FirstCompilation(event.Listener):
    announced = False

    def on_start(self, compilation: event.Event) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith("panelscale.")
        if ours and not self.announced:
            self.announced = True
            say("Compiling for this computer. This happens once and takes under a minute.")

    def on_end(self, compilation: event.Event) -> None:
        """Nothing is left to say."""


event.register("numba:compile", _FirstCompilation())
