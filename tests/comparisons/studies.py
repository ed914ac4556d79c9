"""Simulated studies of the kinds that people run, and measures of how well they are fitted."""

import numpy as np
import pandas as pd

from panelscale import fit_comparisons
from panelscale.comparisons.raters import monitor_raters
from panelscale.comparisons.scores import log_loss
from panelscale.data import Comparisons
from panelscale.design.adaptive import next_pairs
from panelscale.families.choice import Choice
from panelscale.simulation import simulate_comparisons

RATERS = 6


def _rounds(members, rounds, random):
    shuffled = random.permuted(np.tile(members, (rounds, 1)), axis=1)
    return shuffled[:, : len(members) // 2 * 2].reshape(-1, 2)


def _in_strata(rough, rounds, bridges, random):
    strata = np.array_split(np.argsort(rough), 5)
    links = [[random.choice(strata[k % 4 + step]) for step in (0, 1)] for k in range(bridges)]
    return np.vstack([*(_rounds(stratum, rounds, random) for stratum in strata), links])


def _neighbours(rough, count, reach, random):
    first = random.integers(len(rough), size=count)
    second = first + random.integers(1, reach + 1, count) * random.choice([-1, 1], count)
    return np.argsort(rough)[np.c_[first, second][(second >= 0) & (second < len(rough))]]


def study(seed, cases=150, per_case=20, *, spread=2.0, lapses=0.02, side=0.0, ties=0.0, **kind):
    """The comparisons and the centred truth. Each `kind` departs from a sound random design."""
    random = np.random.default_rng(seed)
    truth = random.normal(0, spread, cases)
    if "clusters" in kind:
        truth = random.choice(kind["clusters"], cases) + truth / 4
    rough = truth + random.normal(0, kind.get("roughness", 0.8), cases)
    shown = _rounds(np.arange(cases), per_case, random)
    if "bridges" in kind:
        shown = _in_strata(rough, per_case, kind["bridges"], random)
    if "mixed" in kind:
        shown = np.vstack([shown, _rounds(np.arange(cases), kind["mixed"], random)])
    if "reach" in kind:
        shown = _neighbours(rough, len(shown), kind["reach"], random)
    rater, quirk = random.integers(RATERS, size=len(shown)), 0.0
    if "quirks" in kind:
        shown = np.tile(shown[: len(shown) // 5], (RATERS, 1))
        rater = np.arange(len(shown)) * RATERS // len(shown)
        quirk = np.tile(random.normal(0, kind["quirks"], len(shown) // RATERS), RATERS)
    elif "left" in kind:
        order = {"first": np.arange(cases), "worse": -rough}[kind["left"]]
        shown = np.take_along_axis(shown, np.argsort(order[shown], axis=1), axis=1)
    else:
        shown = random.permuted(shown, axis=1)

    left, right = shown.T
    lead = truth[left] - truth[right] + quirk + np.broadcast_to(side, RATERS)[rater]
    if "camps" in kind:
        other = kind["camps"] * truth + random.normal(0, spread, cases) * np.sqrt(
            1 - kind["camps"] ** 2
        )
        lead = np.where(rater < RATERS // 2, lead, other[left] - other[right])
    if "circles" in kind:
        angle = random.uniform(0, 2 * np.pi, cases)
        lead += kind["circles"] * np.sin(angle[left] - angle[right])
    seen = lead + random.logistic(size=len(lead))
    score = np.where(abs(seen) < np.broadcast_to(ties, RATERS)[rater], 0.5, seen > 0)
    lapsed = random.random(len(lead)) < np.broadcast_to(lapses, RATERS)[rater]
    score = np.where(lapsed, random.integers(2, size=len(lead)), score)
    names = [str(case) for case in range(cases)]
    pairs = Comparisons.build("q", left, right, score, rater=rater, uncompared=names)
    return pairs, truth - truth.mean()


def recovery(studies, **design):
    """By study: coverage, the claimed reliability, and the true r² of `bayes` and of `map`."""
    rows = []
    for seed in range(studies):
        pairs, truth = study(seed, **design)
        fit = fit_comparisons(pairs)
        table = fit.severity[fit.groups == 1]
        true = truth[fit.groups == 1] - truth[fit.groups == 1].mean()
        by_map = fit_comparisons(pairs, "map").estimate[table.index]
        correlation = np.corrcoef([true, table["severity"], by_map])[0, 1:]
        covered = (table["low"] < true) & (true < table["high"])
        rows.append(
            [covered.mean(), fit.reliability, *correlation * abs(correlation), fit.converged]
        )
    return pd.DataFrame(rows, columns=["coverage", "claimed", "r2", "r2_map", "converged"])


def trusted(studies, **design):
    """The share of studies whose verdict is yes."""
    fits = (fit_comparisons(study(seed, **design)[0]) for seed in range(studies))
    return np.mean([fit.verdict.trusted == "yes" for fit in fits])


# The knee study: its cases, raters and spread, and its pairs by comparisons a case.
KNEES, SURGEONS, SPREAD = 1087, 13, 3.5
PAIRS = {6: 3261, 32: 17_207}


def coverage(studies: int, cases: int = KNEES, **design) -> pd.Series:
    """The share of true severities and ranks inside their intervals."""
    rows = []
    for seed in range(studies):
        pairs, truth = simulate_comparisons(cases, SURGEONS, spread=SPREAD, seed=seed, **design)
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
        fit_comparisons(simulate_comparisons(KNEES, SURGEONS, pairs=pairs, slope=0, seed=seed)[0])
        for seed in range(studies)
    )
    return pd.DataFrame(fit.summary for fit in fits)[["auc", "auc_in_sample", "reliability"]].mean()


def good_raters_flagged(studies: int, pairs: int) -> float:
    """The share of studies with any flag, among raters of unequal skill and 2% lapses."""
    flagged = 0
    for seed in range(studies):
        slope = np.exp(np.random.default_rng(seed).normal(0, 0.15, SURGEONS))
        record, _ = simulate_comparisons(
            KNEES, SURGEONS, pairs=pairs, spread=SPREAD, slope=slope, lapses=0.02, seed=seed
        )
        flagged += fit_comparisons(record).rater_flags.any(axis=None)
    return flagged / studies


def random_clicker_flagged(studies: int, pairs: int) -> float:
    """The share of studies that flag a rater whose 200 judgements are coin flips."""
    flagged = 0
    for seed in range(studies):
        table = simulate_comparisons(KNEES, SURGEONS, pairs=pairs, spread=SPREAD, seed=seed)[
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
        flagged += any(monitor_raters(fit).any(axis=None) for fit in fits)
    return flagged / studies


def run_adaptive_study(
    truth: pd.Series, pairs: int, seed: int, size: int = 0, lapses: float = 0.0
) -> Comparisons:
    """Ask and answer batches of `size` pairs, by default a quarter of the cases."""
    random, batches, answered = np.random.default_rng(seed), [], None
    size = size or len(truth) // 4
    for done in range(0, pairs, size):
        batch = next_pairs(truth.index, answered, min(size, pairs - done), seed)
        difference = truth[batch.left].to_numpy() - truth[batch.right].to_numpy()
        batches.append(batch.assign(score=Choice(lapses).simulate(difference, random)))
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
        "reliability_gap": fit.reliability - table.severity.corr(truth) ** 2,
    }
