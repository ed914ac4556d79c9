"""Whether a plan's forecast comes true, and how long the default plan takes."""

import subprocess
import sys
import tempfile

import numpy as np

from benchmarks.measure import best_time, state
from panelscale.comparisons.fit import fit_comparisons
from panelscale.design.plan.planning import plan_study
from panelscale.grades.fit import fit_grades
from panelscale.simulation import simulate_comparisons, simulate_grades


def reached(plan, shape, studies):
    """The mean reliability of fresh studies of the plan's design, fitted in full."""
    values = []
    for seed in range(1000, 1000 + studies):
        if plan.study.judgement == "grade":
            grades, truth = simulate_grades(plan.cases, plan.per_case, shape=shape, seed=seed)
            fit = fit_grades(grades)
        else:
            options = {"spread": plan.study.spread, "lapses": plan.study.lapses, "shape": shape}
            pairs, truth = simulate_comparisons(plan.cases, 5, plan.per_case, seed=seed, **options)
            fit = fit_comparisons(pairs)
        values.append(fit.severity["severity"].corr(truth.severity) ** 2)
    return np.mean(values)


def seconds_for(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "panelscale", *arguments, "--out", folder]
        return best_time(lambda: subprocess.run(command, check=True, capture_output=True), 2)


def main():
    for shape in ("normal", "skewed"):
        for options, studies in (
            ({"kind": "pairs", "cases": 100, "reliability": 0.9}, 30),
            ({"kind": "pairs", "cases": 1087, "reliability": 0.8, "spread": 3.5}, 6),
            ({"kind": "grades", "cases": 100, "reliability": 0.9}, 20),
        ):
            plan = plan_study(shape=shape, **options)
            gap = abs(plan.forecast["reliability"] - reached(plan, shape, studies))
            what = f"{shape}, {options['kind']}, {plan.cases:,} cases"
            state(f"{what}: gap between forecast and reached reliability", gap, at_most=0.03)

        pilot, _ = simulate_comparisons(150, per_case=20, spread=2.5, lapses=0.03, shape=shape)
        plan = plan_study(fit_comparisons(pilot), cases=1087)
        pairs, truth = simulate_comparisons(
            1087, 5, plan.per_case, spread=2.5, lapses=0.03, shape=shape, seed=1
        )
        gap = abs(
            plan.forecast["reliability"] - fit_comparisons(pairs).estimate.corr(truth.severity) ** 2
        )
        state(f"{shape}, from a pilot of 150 cases: gap", gap, at_most=0.03)

    knee = seconds_for("analyze", "--example", "knee")
    state("the knee example, s", knee)
    state("the default plan, s", seconds_for("plan"), at_most=knee)


if __name__ == "__main__":
    main()
