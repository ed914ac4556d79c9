"""Keeping linear algebra to one thread, so that rounding does not depend on the number of cores."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401  Its threads can be limited only once it is loaded.
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    return _controller().limit(limits=1, user_api="blas")
