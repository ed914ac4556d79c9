"""Simulation-based calibration, and the coverage of 95% intervals, for the sampled models."""

from benchmarks.measure import state
from tests.calibration import (
    grade_coverage,
    joint_accuracy,
    rank_for_grades,
    rank_for_joint,
    uniformity,
)


def main():
    for name, ranks in {
        "6 raters with repeats": [rank_for_grades(seed, 6, 4) for seed in range(500)],
        "2 raters": [rank_for_grades(seed, 2, 0) for seed in range(300)],
        "plain, 6 raters with repeats": [
            rank_for_grades(seed, 6, 4, "plain") for seed in range(200)
        ],
        "joint": [rank_for_joint(seed) for seed in range(200)],
    }.items():
        state(f"calibration, {name}: least p value", min(uniformity(ranks).values()), 0.001)
    for cases, raters, studies, design in [
        (20, 12, 150, {}),
        (120, 7, 100, {"grades": 5}),
        (120, 7, 60, {"shape": "skewed"}),
        (120, 7, 60, {"ambiguity": 0.7, "lapses": 0.02}),
        (60, 2, 150, {}),
        (100, 6, 100, {"grades": 2, "repeats": 0.3}),
    ]:
        for name, share in grade_coverage(cases, raters, studies, **design).items():
            state(f"coverage, {cases} × {raters} {design or ''}: {name}", share, 0.92, 0.98)
    for shape in "normal", "skewed":
        result = joint_accuracy(60, shape=shape)
        state(f"joint, {shape}: coverage", result["coverage"], 0.92, 0.98)
        for source in "grades", "comparisons":
            ratio = result["joint"] / result[source]
            state(f"joint, {shape}: error as a share of that of {source} alone", ratio, at_most=1)
        state(f"joint, {shape}: false warnings of a mismatch", result["warned"], at_most=0.05)
    for correlation in 0.8, 0.7, 0.5:
        warned = joint_accuracy(30, correlation=correlation)["warned"]
        state(f"joint, traits correlated at {correlation}: warnings", warned)


if __name__ == "__main__":
    main()
