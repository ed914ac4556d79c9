import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from panelscale import InputError, fit_comparisons
from panelscale.comparisons import posterior
from panelscale.comparisons.scores import auc
from panelscale.data import Comparisons
from panelscale.simulation import simulate_comparisons
from tests.comparisons.designs import design, results

TWO_GROUPS = results(("a", "b", 9), ("b", "a", 1), ("x", "y", 8), ("y", "z", 8), uncompared=["new"])


@pytest.mark.parametrize("method", ["bayes", "map"])
def test_groups_are_never_ranked_against_each_other(method):
    fit = fit_comparisons(TWO_GROUPS, method)
    table = fit.severity
    assert fit.converged
    assert table["rank"].dropna().to_dict() == {"a": 1, "b": 2, "x": 1, "y": 2, "z": 3}
    assert table["rank_high"][["a", "b"]].max() == 2
    assert table.loc["new", "flags"] == "never compared"
    assert table.loc["z", "flags"] == "ranked only within group 1; never won"
    assert np.isnan(fit.probability_worse(["a", "a"], ["z", "new"])).all()
    assert fit.probability(["a"], ["z"]) == 0.5
    assert "no common scale" in repr(fit)
    assert json.loads(json.dumps(fit.summary, allow_nan=False))["groups"] == 2


@pytest.mark.parametrize("method", ["bayes", "map", "mle"])
def test_counts_and_sides_change_nothing(method):
    counted, _ = design("random", 12, 6)
    rows = counted.select(np.repeat(np.arange(len(counted)), counted.count.astype(int)))
    swapped = replace(
        rows, left=rows.right, right=rows.left, score=1 - rows.score, count=np.ones(len(rows))
    )
    first, second = fit_comparisons(counted, method), fit_comparisons(swapped, method)
    pd.testing.assert_frame_equal(first.severity, second.severity)
    assert first.summary["auc"] == pytest.approx(second.summary["auc"])


def test_chances_are_calibrated_and_complementary():
    pairs, truth = simulate_comparisons(600, 5, 20, lapses=0.05)
    fit, true = fit_comparisons(pairs), truth.severity.to_numpy()
    first, second = pairs.cases[:300], pairs.cases[300:]
    for chance in (fit.probability, fit.probability_worse):
        assert chance(first, second) + chance(second, first) == pytest.approx(1, abs=1e-3)
    worse = fit.probability_worse(first, second)
    right = (worse > 0.5) == (true[:300] > true[300:])
    assert right.mean() == pytest.approx(np.maximum(worse, 1 - worse).mean(), abs=0.04)
    table = fit.calibration
    assert (abs(table["observed"] - table["predicted"]) < table["high"] - table["low"]).all()


def test_large_requests_keep_the_covariance_of_cases_that_met(monkeypatch):
    pairs, _ = design("chain", 150, 50)
    fit, neighbours = fit_comparisons(pairs), (pairs.cases[:-1], pairs.cases[1:])
    exact = fit.probability_worse(*neighbours)
    monkeypatch.setattr(posterior, "COVARIANCE_BUDGET", 0)
    assert fit.probability_worse(*neighbours) == pytest.approx(exact, abs=1e-3)


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(1, 4)), min_size=1, max_size=12))
def test_auc_is_the_share_of_concordant_couples(rows):
    margin, weight = np.array(rows, float).T
    concordant = 0.5 + np.sign(margin + margin[:, None]) / 2
    assert auc(margin, weight) == pytest.approx(weight @ concordant @ weight / weight.sum() ** 2)


def test_only_ties_leave_the_scores_undefined():
    fit = fit_comparisons(Comparisons.build("q", ["a", "b"], ["b", "c"], 0.5))
    assert fit.summary["auc"] is None
    assert fit.estimate.abs().max() < 0.05


@pytest.mark.parametrize("cases", [20, 600])
def test_draws_for_arviz_have_the_tables_moments(cases):
    fit = fit_comparisons(simulate_comparisons(cases)[0])
    draws = fit.to_arviz(400)["posterior"]["severity"].values[0]
    assert (abs(draws.mean(axis=0) - fit.estimate) < 0.25 * fit.severity["sd"]).all()
    np.testing.assert_allclose(draws.std(axis=0), fit.severity["sd"], rtol=0.1)


def test_the_network_holds_the_short_paths_only():
    rows = ("a", "p", 1), ("p", "q", 1), ("q", "b", 1), ("a", "m", 1), ("b", "m", 1), ("a", "z", 1)
    fit = fit_comparisons(results(*rows))
    network, names = fit.network("a", "b"), np.array(fit.comparisons.cases)
    assert [*names[network.of_first], *names[network.shared], *names[network.of_second]] == list(
        "pmq"
    )
    assert {*zip(names[network.winner], names[network.loser], strict=True)} == {
        row[:2] for row in rows[:-1]
    }


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: fit_comparisons(TWO_GROUPS, "ml"), "bayes, map and mle"),
        (lambda: fit_comparisons(results(("a", "a", 1), ("a", "b", 1))), "with itself: a"),
        (lambda: fit_comparisons(results(("a", "b", 0))), "no comparisons"),
        (lambda: fit_comparisons(results(("a", "b", -1))), "0 or more"),
        (lambda: fit_comparisons(Comparisons.build("q", ["a"], ["b"], 2)), "score must be"),
        (lambda: fit_comparisons(TWO_GROUPS.to_frame()), "read_comparisons"),
        (lambda: fit_comparisons(TWO_GROUPS).probability(["a"], ["k9"]), "'k9'"),
        (lambda: fit_comparisons(TWO_GROUPS).probability(["a", "b"], list("xyz")), "as many"),
        (lambda: fit_comparisons(TWO_GROUPS).plot_network("a"), "two different cases"),
        (lambda: fit_comparisons(TWO_GROUPS).plot_raters(), "no raters"),
    ],
)
def test_bad_input_names_its_cause(act, message):
    with pytest.raises(InputError, match=message):
        act()
