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
from tests.comparisons.studies import run_adaptive_study


def reached(plan, shape, studies, **assumed):
    """The mean reliability of fresh studies of the plan's design, fitted in full."""
    values = []
    for seed in range(1000, 1000 + studies):
        options = {"shape": shape, "seed": seed, **assumed}
        if plan.study.judgement == "grade":
            grades, truth = simulate_grades(plan.cases, plan.per_case, **options)
            fit = fit_grades(grades)
        else:
            pairs, truth = simulate_comparisons(plan.cases, 5, plan.per_case, **options)
            if plan.study.adaptive:
                pairs = run_adaptive_study(
                    truth.severity, len(pairs), seed, lapses=assumed["lapses"]
                )
            fit = fit_comparisons(pairs)
        values.append(fit.severity["severity"].corr(truth.severity) ** 2)
    return np.mean(values)


def state_gap(what, plan, shape, studies, **assumed):
    gap = abs(plan.forecast["reliability"] - reached(plan, shape, studies, **assumed))
    what = f"{shape}, {what}, {plan.cases:,} cases: gap between forecast and reached reliability"
    state(what, gap, at_most=0.03)


def seconds_for(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "panelscale", *arguments, "--out", folder]
        return best_time(lambda: subprocess.run(command, check=True, capture_output=True), 2)


def main():
    for shape in ("normal", "skewed"):
        for what, options, assumed, studies in (
            ("pairs", {}, {"spread": 2, "lapses": 0.03}, 20),
            ("pairs", {"cases": 1087, "reliability": 0.8}, {"spread": 3.5, "lapses": 0.03}, 6),
            (
                "adaptive pairs",
                {"cases": 200, "per_case": 12, "pairing": "adaptive"},
                {"spread": 3, "lapses": 0.03},
                6,
            ),
            ("grades", {}, {"grades": 4}, 12),
        ):
            state_gap(
                what, plan_study(shape=shape, **options, **assumed), shape, studies, **assumed
            )

        assumed = {"spread": 2.5, "lapses": 0.03}
        pilot = fit_comparisons(simulate_comparisons(150, shape=shape, **assumed)[0])
        state_gap("a pilot of pairs", plan_study(pilot, cases=1087), shape, 3, **assumed)
        pilot, truth = simulate_grades(150, 5, shape=shape)
        raters = {"slope": truth.raters["slope"].to_numpy(), "thresholds": truth.threshold}
        plan = plan_study(fit_grades(pilot), cases=300, per_case=5)
        state_gap("a pilot of grades", plan, shape, 3, **raters)

    knee = seconds_for("analyze", "--example", "knee")
    state("the knee example, s", knee)
    state("the default plan, s", seconds_for("plan"), at_most=knee)


if __name__ == "__main__":
    main()
