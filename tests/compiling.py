"""Test processes that need the same kernel take turns, so that only the first compiles it."""

from functools import wraps

from filelock import FileLock
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher


def compile_in_turns(folder):
    def in_turn(load_or_compile):
        @wraps(load_or_compile)
        def wait_for_turn(kernel, *signature):
            name = f"{kernel.__wrapped__.__module__}.{kernel.__name__}"
            if not name.startswith("panelscale."):
                return load_or_compile(kernel, *signature)
            # A kernel's callees are compiled inside its turn, so numba's own lock must come first.
            with global_compiler_lock, FileLock(folder / name, is_singleton=True):
                return load_or_compile(kernel, *signature)

        return wait_for_turn

    Dispatcher.compile, CFunc.compile = in_turn(Dispatcher.compile), in_turn(CFunc.compile)
