"""How often the intervals of the model's effects hold the truth, in simulated studies."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import panelscale as ps
from benchmarks.measure import state
from tests.effect_studies import covered, described_panel, two_conditions, two_visits

STUDIES = 150
fit = partial(ps.fit_effects, chains=1, warmup=200, draws=800)


def coverage(name, results):
    for (term, on), share in pd.DataFrame(results).mean().items():
        print(f"{name}: {term} on {on} covered in {share:.1%}")
    state(f"{name}: coverage, %", 100 * pd.DataFrame(results).mean(axis=None), 92, at_most=98)


def conditions():
    results, found, blamed = [], [], []
    for seed in range(STUDIES):
        dataset, truth = two_conditions(seed, varied=0.1 * (seed % 3))
        fitted = fit(dataset)
        results.append(covered(fitted, truth))
        found.append(fitted.effects.set_index("on")["clear"]["log_slope"])
        gains = fitted.gains.set_index("cause")
        blamed.append(gains["estimate"].idxmax() == "precision")
    coverage("two conditions", results)
    state("a doubling of precision found, %", 100 * np.mean(found), at_least=75)
    state("the gain put down to precision, %", 100 * np.mean(blamed), at_least=90)


def raters_and_cases():
    studies = map(described_panel, range(STUDIES))
    coverage("raters and ages", [covered(fit(data, adjust="age"), true) for data, true in studies])


def visits():
    results, changes = [], []
    for dataset, truth, change in map(two_visits, range(STUDIES)):
        fitted = fit(dataset)
        results.append(covered(fitted, truth))
        table = fitted.changes.set_index("site").loc[change.index]
        changes.append(change.between(table["low"], table["high"]).mean())
    coverage("visits", results)
    state("each knee's change covered, %", 100 * np.mean(changes), 92, at_most=98)


def main():
    with warnings.catch_warnings(action="ignore", category=ps.ConvergenceWarning):
        conditions()
        raters_and_cases()
        visits()


if __name__ == "__main__":
    main()
