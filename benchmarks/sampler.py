"""Least bulk ESS per CPU second, beside nutpie on the same model and the same simulated data.

Ours is the whole call, with warm-up and diagnostics. Compilation counts on neither side.
"""

import time
import warnings
from functools import partial

import arviz
import numpy as np
import nutpie

import panelscale as ps
from benchmarks.measure import state
from benchmarks.pymc_models import conditions_model, graded_model, joint_model
from panelscale.effects.design import gather_design
from tests.calibration import joint_study
from tests.effect_studies import two_conditions

# Cases, raters and grades; then chains, warm-up and draws.
SIZES = [
    ((20, 12, 4), (4, 500, 4000)),
    ((120, 7, 5), (4, 500, 2000)),
    ((1087, 13, 5), (2, 400, 1000)),
]


def least_ess(severity, log_slope, threshold):
    draws = {"severity": severity, "log_slope": log_slope, "threshold": threshold}
    ess = arviz.ess(arviz.convert_to_dataset(draws), method="bulk")
    return min(float(values.min()) for values in ess.values())


def ours(fit, chains, warmup, draws):
    with warnings.catch_warnings(action="ignore"):
        fit(chains=1, warmup=10, draws=10)
    start = time.process_time()
    kept = fit(chains=chains, warmup=warmup, draws=draws).draws
    seconds = time.process_time() - start
    return least_ess(kept["severity"], np.log(kept["slope"]), kept["threshold"]) / seconds


def theirs(model, chains, warmup, draws):
    compiled = nutpie.compile_pymc_model(model)
    start = time.process_time()
    kept = nutpie.sample(
        compiled, chains=chains, tune=warmup, draws=draws, seed=0, progress_bar=False
    ).posterior
    seconds = time.process_time() - start
    return (
        least_ess(*(kept[name].values for name in ("severity", "log_slope", "threshold"))) / seconds
    )


def compare(name, fit, model, lengths, target=50):
    our_rate, their_rate = ours(fit, *lengths), theirs(model, *lengths)
    print(f"{name}: {our_rate:,.0f} effective draws a second, nutpie {their_rate:,.1f}")
    state(f"{name}: times nutpie", our_rate / their_rate, at_least=target)


def grade_models(models=(("robust", 50), ("plain", 70)), sizes=SIZES):
    for (cases, raters, levels), lengths in sizes:
        grades, _ = ps.simulate_grades(cases, raters, levels, seed=cases)
        if cases == 20:
            grades = ps.load_example("hip").grades["hip"].separate_repeats()
        for model, target in models:
            fit = partial(ps.fit_grades, grades, model=model)
            peer = graded_model(grades, model == "robust")
            compare(f"{model}, {cases:,} × {raters}", fit, peer, lengths, target)


def joint_models(sizes=SIZES):
    for (cases, raters, _), lengths in sizes:
        grades, pairs, _ = joint_study(0, cases, graders=raters, per_case=32 if cases > 20 else 12)
        fit, peer = partial(ps.fit_joint, grades, pairs), joint_model(grades, pairs)
        compare(f"joint, {cases:,} × {raters}", fit, peer, lengths)


def effects_models(sizes=(((40, 5), (4, 500, 2000)), ((500, 12), (2, 400, 600)))):
    for (cases, raters), lengths in sizes:
        dataset = two_conditions(cases, cases, raters)[0]
        peer = conditions_model(gather_design(dataset, "q", dataset.asked["q"]))
        compare(f"effects, {cases} × {raters} × 2", partial(ps.fit_effects, dataset), peer, lengths)


def main():
    grade_models()
    joint_models()
    effects_models()


if __name__ == "__main__":
    main()
