"""Adaptive pairs against the knee paper's design and method, on simulated studies."""

import numpy as np
import pandas as pd

from benchmarks.measure import best_time, state
from panelscale.comparisons.fit import fit_comparisons
from panelscale.data import Comparisons
from panelscale.design.adaptive import next_pairs
from panelscale.simulation import answer_pairs, simulate_comparisons

CASES, PAPER_PAIRS, HALF, SPREAD, STUDIES = 1087, 17_207, 8_600, 3.5, 10


def run_adaptive_study(truth: pd.Series, pairs: int, seed: int, lapses: float = 0.0) -> Comparisons:
    """Ask and answer batches of a quarter as many pairs as there are cases."""
    random, batches, answered = np.random.default_rng(seed), [], None
    size = len(truth) // 4
    for done in range(0, pairs, size):
        batch = next_pairs(truth.index, answered, min(size, pairs - done), seed)
        difference = truth[batch.left].to_numpy() - truth[batch.right].to_numpy()
        batches.append(batch.assign(score=answer_pairs(difference, lapses, random)))
        asked = pd.concat(batches)
        adaptive = asked.pairing == "adaptive"
        answered = Comparisons.build(
            "severity", asked.left, asked.right, asked.score, adaptive=adaptive
        )
    return answered


def measure(fit, truth: pd.Series) -> dict[str, float]:
    table = fit.severity
    return {
        "error": np.sqrt(np.mean((table.severity - truth) ** 2)),
        "coverage": truth.between(table.low, table.high).mean(),
        "reliability_gap": fit.summary["reliability"] - table.severity.corr(truth) ** 2,
    }


def main() -> None:
    ratios = []
    for shape in ("normal", "skewed"):
        rows = []
        for seed in range(STUDIES):
            paper, truth = simulate_comparisons(
                CASES, 13, pairs=PAPER_PAIRS, shape=shape, spread=SPREAD, seed=seed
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
    choosing = best_time(lambda: next_pairs(adaptive.cases, adaptive, CASES // 4), 7)
    state("choosing a batch, ms", 1000 * choosing)
    state(
        "choosing a batch, in fits",
        choosing / best_time(lambda: fit_comparisons(adaptive).severity, 7),
        at_most=2,
    )


if __name__ == "__main__":
    main()
