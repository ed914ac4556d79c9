"""Simulated studies whose features have known coefficients, and how well those are recovered."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from panelscale import Grades, Scale, explain_severity, fit_comparisons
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
# `sign` is a yes/no feature, and `shadow` a useless number that goes with it.
TRUTH = pd.concat([FEATURES["coefficient"], pd.Series({"sign": 2.0, "shadow": 0.0})])


@dataclass(frozen=True)
class Design:
    cases: int = 1087
    shape: str = "normal"
    # Of the overall judgement's raters, and of each feature's.
    lapses: float = 0.02
    feature_lapses: float | tuple[float, ...] = 0.02
    # How often each of two raters misses the sign, and imagines it.
    errors: tuple[float, float] = (0.0, 0.0)
    # The share of cases in which `strong` is absent.
    absent: float = 0.0
    compared: tuple[str, ...] = tuple(FEATURES.index)


def simulate_study(design, seed):
    """The fitted severity at 32 comparisons a case, the features at 6, and the true values."""
    rng = np.random.default_rng(seed)
    spread, loading, _ = FEATURES.to_numpy().T
    common = draw_severity(design.cases, design.shape, rng)[:, None]
    own = rng.standard_normal((design.cases, len(FEATURES)))
    true = pd.DataFrame(
        spread * (loading * common + np.sqrt(1 - loading**2) * own), None, FEATURES.index
    )
    if design.absent:
        true["strong"] = 2 * (true["strong"] - true["strong"].quantile(design.absent)).clip(0)
    true["sign"] = 1.0 * (0.4 * common[:, 0] + rng.standard_normal(design.cases) > 0.55)
    true["shadow"] = 1.5 * true["sign"] + rng.standard_normal(design.cases)
    true["severity"] = true @ TRUTH + rng.standard_normal(design.cases)
    true.index = [f"c{case + 1}" for case in true.index]

    def fit(name, raters, per_case, lapses):
        pairs, _ = simulate_comparisons(true[name], raters, per_case, lapses=lapses, seed=rng)
        return fit_comparisons(pairs)

    ranked, features = fit("severity", 13, 32, design.lapses), dict(true[TRUTH.index].items())
    lapses = np.broadcast_to(design.feature_lapses, len(design.compared))
    features |= {
        name: fit(name, 2, 6, own) for name, own in zip(design.compared, lapses, strict=True)
    }
    missed, imagined = design.errors
    seen = rng.random((2, design.cases)) < np.where(true["sign"], 1 - missed, imagined)
    raters, cases = np.repeat(["A", "B"], design.cases), np.tile(true.index, 2)
    features["sign"] = Grades.build("sign", Scale(("no", "yes")), cases, raters, 1 * seen.ravel())
    return ranked, features, true


def recover(design, studies):
    """By method and feature: the mean estimate over its truth, selection, and coverage."""
    tables = {}
    for seed in range(studies):
        ranked, features, true = simulate_study(design, seed)
        standard = TRUTH * true.std()[TRUTH.index] / true["severity"].std()
        for method in ["corrected", "paper"]:
            table = explain_severity(ranked, features, method).coefficients
            tables[method, seed] = table[["selected"]].assign(
                ratio=table["estimate"] / TRUTH[TRUTH != 0],
                covered=TRUTH.between(table["low"], table["high"]),
                standard_ratio=table["standardised"] / standard[TRUTH != 0],
                standard_covered=standard.between(
                    table["standardised_low"], table["standardised_high"]
                ),
            )
    return pd.concat(tables, names=["method", "seed"]).groupby(["method", "feature"]).mean()
