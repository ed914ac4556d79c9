"""A picture that is ready to show, and the limits on its size."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from panelscale.errors import InputError

MOST_PIXELS = 80_000_000
MOST_BYTES = 500_000_000
# A rater's browser holds the whole stack.
MOST_SLICES, MOST_STACK_PIXELS = 1500, 400_000_000
# Of one case, on one screen.
MOST_VIEWS = 12
# How many pictures are worked on at a time.
WORKERS = min(os.cpu_count() or 1, 8)

Made = TypeVar("Made")


@dataclass(frozen=True, eq=False)
class Picture:
    """Square pixels from 0 (black) to `white`, and nothing else.

    `levels` is (height, width) for grey and (height, width, 3) for colour. It is uint8 when
    `white` is 255 and uint16 when it is more.
    """

    levels: np.ndarray
    white: int
    # Where white was estimated, the fingerprint of the pixels as the file has them.
    identity: str = ""
    # A pixel's side in millimetres, or 0 if that is not known.
    spacing: float = 0

    @property
    def height(self) -> int:
        return self.levels.shape[0]

    @property
    def width(self) -> int:
        return self.levels.shape[1]

    @property
    def fingerprint(self) -> str:
        """The same for two files that show the same pixels, whatever their format and tags."""
        if self.identity:
            return self.identity
        digest = hashlib.sha256(f"{self.levels.shape} {self.white}".encode())
        digest.update(np.ascontiguousarray(self.levels).data)
        return digest.hexdigest()


def from_levels(levels: np.ndarray, white: int) -> Picture:
    """Store whole numbers in the smallest type, and grey that was saved as colour as grey."""
    if levels.ndim == 3 and all(np.array_equal(levels[..., 0], levels[..., c]) for c in (1, 2)):
        levels = levels[..., 0]
    return Picture(np.ascontiguousarray(levels, np.min_scalar_type(white)), white)


def check_pixels(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(
            f"it has {width:,} × {height:,} pixels and the limit is {MOST_PIXELS:,} in all; "
            "save a smaller copy"
        )


def refuse_stack(slices: int, rows: int, columns: int) -> str:
    """Why it is too large, if it is."""
    if slices <= (most := min(MOST_SLICES, MOST_STACK_PIXELS // max(rows * columns, 1))):
        return ""
    return (
        f"its stack has {slices:,} slices, and the limit at their size is {most:,}; export fewer "
        "or thicker slices"
    )


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"it is over the limit of {MOST_BYTES // 10**6} MB; save a smaller copy")


def in_parallel(jobs: Iterable[Callable[[], Made]]) -> Iterator[Made]:
    """In order, and only a few ahead. Threads suffice, since the codecs release the GIL."""
    pending: deque[Future[Made]] = deque()
    with ThreadPoolExecutor(WORKERS) as pool:
        for job in jobs:
            pending.append(pool.submit(job))
            if len(pending) > 2 * WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
