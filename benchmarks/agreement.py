"""All coefficients with intervals against one bootstrapped alpha; and growth on sparse crowds."""

import tracemalloc
from functools import partial

import krippendorff
import numpy as np

from benchmarks.measure import best_time, state
from panelscale.agreement import assess_agreement, measure_agreement
from panelscale.data import Grades, Scale
from panelscale.simulation import simulate_grades


def bootstrap_alpha(wide: np.ndarray, draws: int = 200) -> np.ndarray:
    rng, cases = np.random.default_rng(0), wide.shape[1]
    samples = (wide[:, rng.integers(cases, size=cases)] for _ in range(draws))
    return np.array([krippendorff.alpha(s, level_of_measurement="ordinal") for s in samples])


def crowd(cases: int, per_case: int = 5) -> Grades:
    """The crowd grows with the cases, so a table of cases by raters would grow with the square."""
    rng, raters = np.random.default_rng(0), cases // 20
    case = np.repeat(np.arange(cases), per_case)
    steps = rng.integers(1, raters // per_case, (cases, per_case)).cumsum(axis=1)
    rater = (rng.integers(raters, size=(cases, 1)) + steps).ravel() % raters
    seen = rng.normal(size=cases)[case] + rng.normal(size=len(case))
    return Grades.build(
        "crowd", Scale(tuple("12345")), case, rater, np.digitize(seen, [-2, -1, 0, 1])
    )


def peak_bytes(work: partial) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    grades, _ = simulate_grades(10_000, 20, 5)
    wide = grades.grade.reshape(10_000, 20).T.astype(float)
    peer = best_time(partial(bootstrap_alpha, wide), repeats=1)
    state("krippendorff, one alpha with 200 bootstrap draws, 10,000 × 20 (s)", peer)
    for what, function in {
        "all coefficients": measure_agreement,
        "with every breakdown": assess_agreement,
    }.items():
        ours = best_time(partial(function, grades))
        state(f"{what} (s)", ours)
        state(f"{what}, times faster", peer / ours, at_least=1)

    small, large = (partial(assess_agreement, crowd(cases)) for cases in (20_000, 200_000))
    state("sparse crowd, a million grades from 10,000 raters (s)", best_time(large))
    state("time for 10 times the grades", best_time(large) / best_time(small), at_most=13)
    state("memory for 10 times the grades", peak_bytes(large) / peak_bytes(small), at_most=13)


if __name__ == "__main__":
    main()
