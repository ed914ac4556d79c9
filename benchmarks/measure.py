"""What all benchmarks share: timing, and one way to state a result against its target."""

import time
from collections.abc import Callable


def best_time(work: Callable[[], object], repeats: int = 3, clock=time.perf_counter) -> float:
    """Seconds for the fastest of `repeats` runs."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def state(
    what: str, value: float, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Print one measured figure, with its target if it has one."""
    bounds = {"at least": at_least, "at most": at_most}
    target = ", ".join(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    verdict = f"  ({target}: {'met' if met else 'MISSED'})" if target else ""
    print(f"{what}: {value:.4g}{verdict}", flush=True)
