"""Whether the default fit to comparisons is honest: coverage, held-out loss and raters' flags."""

import os
from pathlib import Path

import numpy as np

from benchmarks.measure import state
from panelscale.tables import read_comparisons
from tests.comparisons.studies import (
    PAIRS,
    coin_flips,
    coverage,
    cross_validated_loss,
    ever_flagged_while_running,
    good_raters_flagged,
    random_clicker_flagged,
    recovery,
    trusted,
)

# Each with the least coverage and the largest error in the reliability that it is allowed.
DESIGNS = {
    "random": ({}, 0.93, 0.05),
    "strata, 12 bridges": ({"bridges": 12}, 0.9, 0.05),
    "strata, 150 bridges": ({"bridges": 150}, 0.9, 0.05),
    "neighbours": ({"reach": 10}, 0.85, 0.08),
    "70% ties": ({"ties": 3.2}, 0.9, 0.05),
    "a side habit with fixed sides": ({"side": 1.2, "left": "first"}, 0.9, 0.05),
    "unlike side habits": ({"side": [1.5, -1, 0, 0, 0.5, 2]}, 0.9, 0.05),
    "two clusters": ({"clusters": [-3, 3]}, 0.9, 0.05),
    "one list with quirks": ({"quirks": 1.2}, 0.9, 0.05),
}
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


def designs(studies: int = 60) -> None:
    for name, (design, least, gap) in DESIGNS.items():
        fits = recovery(studies, **design)
        mean = fits.mean()
        state(f"{name}: coverage", mean["coverage"], at_least=least)
        state(f"{name}: true r²", mean["r2"])
        state(f"{name}: claimed reliability less r²", mean["claimed"] - mean["r2"], -gap, gap)
        state(f"{name}: r² less that of map", mean["r2"] - mean["r2_map"], at_least=0)
        state(f"{name}: studies in which map ranks better", (fits["r2"] < fits["r2_map"]).mean())
        state(f"{name}: trusted", trusted(studies // 2, **design), at_least=0.9)
    for design in {"cases": 15}, {"cases": 40, "per_case": 8}, {"cases": 1000, "per_case": 30}:
        state(f"{design}: trusted", trusted(studies // 2, **design), at_least=0.9)
    for design in {"camps": 0.3}, {"camps": 0.0}, {"camps": -1.0}, {"circles": 3.0}:
        state(f"{design}: trusted", trusted(studies // 2, **design), at_most=0.1)


def main() -> None:
    designs()
    for each, pairs in PAIRS.items():
        for shape in ("normal", "skewed"):
            covered = coverage(40, pairs=pairs, shape=shape)
            state(f"{each} a case, {shape}: coverage", covered["all"], 0.93, 0.97)
            for part, value in covered.drop("all").items():
                state(f"{each} a case, {shape}: coverage, {part}", value, at_least=0.88)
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
