"""Does the explanation recover known coefficients from features with 6 comparisons a case?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.measure import best_time, state
from panelscale import explain_severity, fit_comparisons
from panelscale.simulation import draw_severity, simulate_comparisons

# Each feature's SD in logits, its correlation with a common factor, and its coefficient.
# `twin` is useless, but correlates 0.72 with `strong`; `stray` is useless and unrelated.
FEATURES = pd.DataFrame(
    {
        "strong": (2.0, 0.85, 1.0),
        "medium": (1.5, 0.6, 0.6),
        "weak": (1.0, 0.4, 0.4),
        "twin": (2.0, 0.85, 0.0),
        "stray": (1.5, 0.0, 0.0),
    },
    ["spread", "loading", "coefficient"],
).T
SIGN_COEFFICIENT = 1.0
TRUTH = pd.concat([FEATURES["coefficient"], pd.Series({"sign": SIGN_COEFFICIENT})])


@dataclass(frozen=True)
class Design:
    cases: int = 1087
    shape: str = "normal"
    lapses: float = 0.02
    # Lapses of the overall judgement's raters on top of those of the features' raters.
    further_lapses: float = 0.0


def simulate_study(design, seed):
    """The fitted severity, at 32 comparisons a case, and the features."""
    rng = np.random.default_rng(seed)
    spread, loading, coefficient = FEATURES.to_numpy().T
    common = draw_severity(design.cases, design.shape, rng)[:, None]
    own = rng.standard_normal((design.cases, len(FEATURES)))
    scores = spread * (loading * common + np.sqrt(1 - loading**2) * own)
    sign = 0.4 * common[:, 0] + rng.standard_normal(design.cases) > 0.9
    severity = scores @ coefficient + SIGN_COEFFICIENT * sign + rng.standard_normal(design.cases)

    def fit(truth, raters, per_case, lapses=design.lapses):
        pairs, _ = simulate_comparisons(truth, raters, per_case, lapses=lapses, seed=rng)
        return fit_comparisons(pairs)

    ranked = fit(severity, 13, 32, design.lapses + design.further_lapses)
    features = {
        name: fit(score, 2, 6) for name, score in zip(FEATURES.index, scores.T, strict=True)
    }
    return ranked, features | {"sign": pd.Series(sign, ranked.estimate.index)}


def recover(design, studies):
    """By method and feature: the mean estimate over its truth, selection, and coverage."""
    tables = {}
    for seed in range(studies):
        ranked, features = simulate_study(design, seed)
        for method in ["corrected", "paper"]:
            table = explain_severity(ranked, features, method).coefficients
            tables[method, seed] = table[["selected"]].assign(
                ratio=table["estimate"] / TRUTH[TRUTH != 0],
                covered=TRUTH.between(table["low"], table["high"]),
            )
    return pd.concat(tables, names=["method", "seed"]).groupby(["method", "feature"]).mean()


def report(design, studies):
    print(f"{design}, {studies} studies")
    recovery = recover(design, studies)
    corrected, paper = recovery.loc["corrected"], recovery.loc["paper"]
    for name in TRUTH.index[TRUTH != 0]:
        state(f"  {name}: estimate / truth", corrected["ratio"][name], 0.95, 1.05)
        state(f"  {name}: estimate / truth, paper", paper["ratio"][name])
    for name in TRUTH.index[TRUTH == 0]:
        state(f"  {name}: share kept", corrected["selected"][name], at_most=0.1)
        state(f"  {name}: share kept, paper", paper["selected"][name])
    state("  coverage, least over features", corrected["covered"].min(), at_least=0.9)


def report_limit(design, studies):
    """Where an assumption fails: the features' raters do not lapse as the outcome's do."""
    print(f"{design}, {studies} studies")
    corrected = recover(design, studies).loc["corrected"]
    state("  largest bias, as a share of the truth", (corrected["ratio"] - 1).abs().max())
    state("  share of useless features kept", corrected["selected"][TRUTH == 0].mean())
    state("  coverage, least over features", corrected["covered"].min())


def main():
    for design in [Design(), Design(shape="skewed"), Design(lapses=0)]:
        report(design, studies=150)
    report_limit(Design(lapses=0, further_lapses=0.05), studies=60)
    report_limit(Design(lapses=0.05, further_lapses=-0.05), studies=60)
    ranked, features = simulate_study(Design(), 0)
    seconds = best_time(lambda: explain_severity(ranked, features).coefficients)
    state("seconds for the coefficients", seconds)
    seconds = best_time(lambda: explain_severity(ranked, features).tables)
    state("seconds with selection, validation and ROC curves", seconds)


if __name__ == "__main__":
    main()
