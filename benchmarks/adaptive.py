"""Adaptive pairs against the knee paper's design and method, on simulated studies."""

import numpy as np
import pandas as pd

from benchmarks.measure import best_time, state
from panelscale.comparisons.fit import fit_comparisons
from panelscale.design.adaptive import next_pairs
from panelscale.simulation import simulate_comparisons
from tests.comparisons.studies import KNEES, PAIRS, SPREAD, measure, run_adaptive_study

PAPER_PAIRS, HALF, STUDIES = PAIRS[32], 8_600, 10


def main() -> None:
    ratios = []
    for shape in ("normal", "skewed"):
        rows = []
        for seed in range(STUDIES):
            paper, truth = simulate_comparisons(
                KNEES, 13, pairs=PAPER_PAIRS, shape=shape, spread=SPREAD, seed=seed
            )
            adaptive = run_adaptive_study(truth.severity, HALF, seed)
            paper_error = measure(fit_comparisons(paper, "map"), truth.severity)["error"]
            rows.append(
                {"paper": paper_error, **measure(fit_comparisons(adaptive), truth.severity)}
            )
        mean = pd.DataFrame(rows).mean()
        ratios.append(mean.error / mean.paper)
        state(f"{shape}: error of {PAPER_PAIRS:,} random pairs by map, logits", mean.paper)
        state(f"{shape}: error of {HALF:,} adaptive pairs, logits", mean.error)
        state(f"{shape}: coverage of 95% intervals", mean.coverage, at_least=0.90)
        state(f"{shape}: reported less true reliability", mean.reliability_gap, -0.03, 0.03)
    state("error with half the pairs over the paper's, both shapes", np.mean(ratios), at_most=1)
    choosing = best_time(lambda: next_pairs(adaptive.cases, adaptive, KNEES // 4), 7)
    state("choosing a batch, ms", 1000 * choosing)
    state(
        "choosing a batch, in fits",
        choosing / best_time(lambda: fit_comparisons(adaptive).severity, 7),
        at_most=2,
    )


if __name__ == "__main__":
    main()
