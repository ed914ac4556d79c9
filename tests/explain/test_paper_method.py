"""The paper's method against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.multitest import multipletests

from panelscale import explain_severity

FORMULA = {"a": "a", "b": "b", "twin": "twin", "noise": "noise", "sign": "sign", "kl": "C(kl)"}


def make_cases(seed, count=120):
    rng = np.random.default_rng(seed)
    a, b, twin, noise, error = rng.standard_normal((5, count))
    table = pd.DataFrame({"a": 1000 + 50 * a, "b": b / 1000, "twin": a + twin / 2, "noise": noise})
    table["sign"] = rng.random(count) < 0.3
    table["kl"] = pd.Categorical(rng.integers(4, size=count), range(5), ordered=True)
    table["y"] = a + 0.25 * b + 0.4 * table["sign"] + 0.15 * table["kl"].astype(int) + error
    table.loc[:6, "b"] = np.nan
    return table


def explain(table):
    return explain_severity(table["y"], table.drop(columns="y"), "paper")


def oracle(table, names, extra=""):
    complete = table.dropna().astype({"kl": int})
    return smf.ols(f"y ~ {'+'.join(['1', *map(FORMULA.get, names)])}{extra}", complete).fit()


def p_of(table, name, others):
    return oracle(table, [*others, name]).compare_f_test(oracle(table, others))[1]


def test_coefficients_intervals_and_p():
    table = make_cases(0)
    ours, theirs = explain(table).coefficients, oracle(table, FORMULA)
    rows = ["a", "b", "twin", "noise", "sign[T.True]", *(f"C(kl)[T.{n}]" for n in [1, 2, 3])]
    expected = np.column_stack([theirs.params, theirs.conf_int(), theirs.pvalues])
    expected = expected[theirs.params.index.get_indexer(rows)]
    assert list(ours.index[-3:]) == ["kl = 1", "kl = 2", "kl = 3"]
    np.testing.assert_allclose(ours[["estimate", "low", "high", "p"]], expected, rtol=1e-6)
    assert ours["missing"].to_dict()["b"] == 7


@pytest.mark.parametrize("seed", range(3))
def test_stepwise_selection(seed):
    table = make_cases(seed)
    why = explain(table)
    forward, backward = [], list(FORMULA)
    for name, step in why.selection.iterrows():
        p = {other: p_of(table, other, forward) for other in FORMULA if other not in forward}
        forward.append(min(p, key=p.get))
        assert (name, step["p"]) == (forward[-1], pytest.approx(p[name], rel=1e-6))
        assert step["adjusted_r2"] == pytest.approx(oracle(table, forward).rsquared_adj)
    while True:
        p = {name: p_of(table, name, [n for n in backward if n != name]) for name in backward}
        if max(p.values()) < 0.05:
            break
        backward.remove(max(p, key=p.get))
    assert why.summary["selected"] == backward
    expected = oracle(table, backward).rsquared_adj
    assert why.models["adjusted_r2"]["selected features"] == pytest.approx(expected)


def test_a_grade_has_a_model_of_its_own():
    table = make_cases(1).dropna()
    expected = oracle(table, ["kl"]).rsquared_adj
    assert explain(table).models["adjusted_r2"]["kl"] == pytest.approx(expected)


def test_splines():
    table = make_cases(2).dropna()
    table["y"] += 0.5 * table["noise"] ** 2
    curves = explain(table).curves
    low, *inner, high = table["noise"].quantile([0.05, 0.35, 0.65, 0.95])
    spline = f"+ cr(noise, knots={inner}, lower_bound={low}, upper_bound={high}"
    bent = oracle(table, FORMULA.keys() - {"noise"}, spline + ", constraints='center')")
    expected = bent.compare_f_test(oracle(table, FORMULA))[1]
    assert curves["p"]["noise"] == pytest.approx(expected, rel=1e-5)
    assert list(curves.index[curves["p_adjusted"] < 0.05]) == ["noise"]
    np.testing.assert_allclose(curves["p_adjusted"], multipletests(curves["p"], method="holm")[1])


def test_selection_inside_the_folds_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    models = pd.DataFrame(
        explain_severity(
            pd.Series(rng.standard_normal(60)), pd.DataFrame(rng.standard_normal((60, 25))), "paper"
        ).models.loc["selected features"]
        for _ in range(4)
    )
    assert models["adjusted_r2"].mean() > 0.05
    assert models["held_out_r2"].mean() < -0.05


def test_stability_sets_sure_features_apart():
    stability = explain(make_cases(0, 400)).selection["stability"]
    assert stability["a"] == 1
    assert stability["noise"] < 0.5
