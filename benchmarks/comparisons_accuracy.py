"""Whether the default fit to comparisons is honest: coverage, held-out loss and raters' flags."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import state
from panelscale.comparisons.fit import fit_comparisons
from panelscale.comparisons.raters import monitor_raters
from panelscale.comparisons.scores import log_loss
from panelscale.data import Comparisons
from panelscale.simulation import simulate_comparisons
from panelscale.tables import read_comparisons

CASES, RATERS, SPREAD = 1087, 13, 3.5
PAIRS = {6: 3261, 32: 17_207}
RANDOM_DESIGNS = (
    "baseball",
    "bramley2018_random",
    "cems",
    "citations",
    "davies2020",
    "icehockey",
    "movie_reviews",
    "sound_quality",
    "tone_mapping",
)


def coverage(studies: int, cases: int = CASES, **design) -> pd.Series:
    """The share of true severities and ranks inside their intervals."""
    rows = []
    for seed in range(studies):
        pairs, truth = simulate_comparisons(cases, RATERS, spread=SPREAD, seed=seed, **design)
        table, true = fit_comparisons(pairs).severity, truth.severity
        covered = true.between(table.low, table.high)
        mildest = true <= true.quantile(0.05)
        rows.append(
            {
                "all": covered.mean(),
                "mildest": covered[mildest].mean(),
                "mildest or flagged": (covered | (table["flags"] != ""))[mildest].mean(),
                "ranks": true.rank(ascending=False).between(table.rank_low, table.rank_high).mean(),
            }
        )
    return pd.DataFrame(rows).mean()


def cross_validated_loss(pairs: Comparisons, method: str, folds: int = 10, seed: int = 0) -> float:
    """Log loss by refitting without each fold, which owes nothing to the fit's own scores."""
    fold = np.random.default_rng(seed).permutation(len(pairs)) % folds
    names, total = np.array(pairs.cases), 0.0
    for number in range(folds):
        fit, test = (
            fit_comparisons(pairs.select(fold != number), method),
            pairs.select(fold == number),
        )
        total += test.count @ log_loss(
            fit.probability(names[test.left], names[test.right]), test.score
        )
    return total / pairs.count.sum()


def coin_flips(studies: int, pairs: int) -> pd.Series:
    fits = (
        fit_comparisons(simulate_comparisons(CASES, RATERS, pairs=pairs, slope=0, seed=seed)[0])
        for seed in range(studies)
    )
    return pd.DataFrame(fit.summary for fit in fits)[["auc", "auc_in_sample", "reliability"]].mean()


def good_raters_flagged(studies: int, pairs: int) -> float:
    """The share of studies with any flag, among raters of unequal skill and 2% lapses."""
    flagged = 0
    for seed in range(studies):
        slope = np.exp(np.random.default_rng(seed).normal(0, 0.15, RATERS))
        record, _ = simulate_comparisons(
            CASES, RATERS, pairs=pairs, spread=SPREAD, slope=slope, lapses=0.02, seed=seed
        )
        flagged += (fit_comparisons(record).raters["flags"] != "").any()
    return flagged / studies


def random_clicker_flagged(studies: int, pairs: int) -> float:
    """The share of studies that flag a rater whose 200 judgements are coin flips."""
    flagged = 0
    for seed in range(studies):
        table = simulate_comparisons(CASES, RATERS, pairs=pairs, spread=SPREAD, seed=seed)[
            0
        ].to_frame()
        random = np.random.default_rng(seed)
        clicked = random.choice(len(table), 200, replace=False)
        table.loc[clicked, "rater"] = "clicker"
        table.loc[clicked, "choice"] = random.choice(["left", "right"], 200)
        record = Comparisons.build(
            "q", table.left, table.right, table.choice == "left", rater=table.rater
        )
        flagged += fit_comparisons(record).raters.loc["clicker", "flags"] != ""
    return flagged / studies


def ever_flagged_while_running(studies: int, looks: int = 20, **raters) -> float:
    """The share of studies in which the monitor raises a flag at any of its looks."""
    flagged = 0
    for seed in range(studies):
        pairs, _ = simulate_comparisons(600, 5, 16, spread=2.5, seed=seed, **raters)
        arrival = np.random.default_rng(seed).integers(looks, size=len(pairs))
        fits = (fit_comparisons(pairs.select(arrival <= look)) for look in range(1, looks))
        flagged += any((monitor_raters(fit)["flags"] != "").any() for fit in fits)
    return flagged / studies


def main() -> None:
    for each, pairs in PAIRS.items():
        for shape in ("normal", "skewed"):
            covered = coverage(40, pairs=pairs, shape=shape)
            state(f"{each} a case, {shape}: coverage", covered["all"], 0.92, 0.98)
            for part, value in covered.drop("all").items():
                state(f"{each} a case, {shape}: coverage, {part}", value)
        coins = coin_flips(10, pairs)
        state(f"{each} a case, coin flips: AUC", coins["auc"], 0.47, 0.53)
        state(f"{each} a case, coin flips: AUC in sample", coins["auc_in_sample"])
        state(f"{each} a case, coin flips: reliability", coins["reliability"], at_most=0.1)
        state(f"{each} a case: good raters flagged", good_raters_flagged(200, pairs), at_most=0.05)
        state(f"{each} a case: clicker flagged", random_clicker_flagged(60, pairs), at_least=0.95)
    state("60 cases, bimodal: coverage", coverage(60, 60, per_case=32, shape="bimodal")["all"])
    state("good raters flagged at any of 19 looks", ever_flagged_while_running(40), at_most=0.05)

    if folder := os.environ.get("PANELSCALE_REFERENCE_DATA"):
        for name in RANDOM_DESIGNS:
            pairs = read_comparisons(Path(folder, "data", "pairs", f"{name}.csv"))
            # In a small set, one split's luck is as large as the margin allowed.
            splits = range(5 if len(pairs) < 2000 else 1)
            excess = np.mean(
                [
                    cross_validated_loss(pairs, "bayes", seed=seed)
                    - cross_validated_loss(pairs, "map", seed=seed)
                    for seed in splits
                ]
            )
            state(f"{name}: held-out log loss less map's", excess, at_most=0.002)


if __name__ == "__main__":
    main()
