"""The model for categories beside nutpie, measured as `sampler` measures the grade model."""

import time
import warnings

import arviz
import nutpie

import panelscale as ps
from benchmarks.measure import state
from benchmarks.pymc_models import category_model
from panelscale.categories.building import kinship
from tests.classified import CODES, classify

# Cases, raters and categories; then chains, warm-up and draws.
SIZES = [((40, 4, 6), (4, 400, 1500)), ((1000, 12, 9), (2, 300, 400))]


def least_ess(draws):
    kept = {name: draws[name] for name in ("prevalence", "strength", "bias")}
    ess = arviz.ess(arviz.convert_to_dataset(kept), method="bulk")
    return min(float(values.min()) for values in ess.values())


def main():
    warnings.simplefilter("ignore", ps.ConvergenceWarning)
    for (cases, raters, size), (chains, warmup, draws) in SIZES:
        grades, _ = classify(0, cases, raters, CODES[:size], "confusable")
        ps.fit_categories(grades, chains=1, warmup=10, draws=10)
        compiled = nutpie.compile_pymc_model(category_model(grades, kinship(grades)))
        start = time.process_time()
        ours = ps.fit_categories(grades, chains=chains, warmup=warmup, draws=draws).draws
        between = time.process_time()
        theirs = nutpie.sample(
            compiled, chains=chains, tune=warmup, draws=draws, seed=0, progress_bar=False
        ).posterior
        seconds = between - start, time.process_time() - between
        theirs = {name: values.to_numpy() for name, values in theirs.items()}
        rates = least_ess(ours) / seconds[0], least_ess(theirs) / seconds[1]
        name = f"{cases:,} × {raters} × {size}"
        gap = abs(ours["strength"].mean((0, 1)) - theirs["strength"].mean((0, 1))).max()
        print(f"{name}: {rates[0]:,.0f} effective draws a second, nutpie {rates[1]:,.1f}")
        print(f"{name}: {seconds[0]:.2f} s and {seconds[1]:.1f} s; means differ by up to {gap:.2f}")
        state(f"{name}: times nutpie", rates[0] / rates[1], at_least=50)


if __name__ == "__main__":
    main()
