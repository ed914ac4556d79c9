"""The default method against known truths."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from panelscale import explain_severity, fit_comparisons
from panelscale.explain.corrected import fit_corrected
from panelscale.report.explanation_words import findings
from panelscale.simulation import simulate_comparisons, simulate_grades
from tests.explain.studies import TRUTH, Design, recover, simulate_study


def test_coefficients_are_recovered_where_the_papers_are_not():
    recovery = recover(Design(compared=("strong", "twin")), studies=6)
    corrected, paper = recovery.loc["corrected"], recovery.loc["paper"]
    # One study's ratio has an SD of about 0.1, so the mean of 4 features × 6 has about 0.02.
    assert corrected["ratio"].mean() == pytest.approx(1, abs=0.05)
    assert corrected["covered"].mean() >= 0.9
    assert corrected["selected"][TRUTH == 0].mean() <= 0.1
    assert paper["selected"]["twin"] > 0.9
    assert paper["ratio"]["strong"] < 0.9


@pytest.mark.parametrize("errors", [(0.1, 0.1), (0.3, 0.01)])
def test_a_sign_that_raters_get_wrong_keeps_its_effect(errors):
    recovery = recover(Design(400, errors=errors, compared=()), studies=12)
    corrected, paper = recovery.loc["corrected"], recovery.loc["paper"]
    assert corrected["standard_ratio"]["sign"] == pytest.approx(1, abs=0.1)
    assert corrected["covered"]["sign"] > 0.8
    assert corrected["selected"]["shadow"] < 0.2
    assert paper["ratio"]["sign"] < 0.9
    # Where raters err one way only, the unit is at the end of its range, and the interval must do.
    if errors[0] == errors[1]:
        assert corrected["ratio"]["sign"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("fault", [{"feature_lapses": 0.33}, {"absent": 0.7}], ids=str)
def test_the_interval_says_when_a_features_unit_is_hardly_known(fault):
    strong = recover(Design(600, compared=("strong",), **fault), studies=5).loc[
        "corrected", "strong"
    ]
    assert strong["standard_ratio"] == pytest.approx(1, abs=0.1)
    assert strong["ratio"] > 1.2
    assert strong["covered"] >= 0.8


def test_few_complete_cases_give_no_second_auc_and_more_say_how_many():
    ranked, features, _ = simulate_study(Design(200, compared=()), 0)
    assert explain_severity(ranked, {"x": features["strong"][:12]}, "paper").roc is None
    why = explain_severity(ranked, {"x": features["stray"][:30]}, "paper")
    assert why.roc.differences[["low", "high"]].abs().max(axis=None) < 1
    said = " ".join(finding.answer for finding in findings(why, str))
    assert f"only the {why.roc.choices} of 3,200" in said


def test_intervals_cover_with_a_known_error():
    rng, hits = np.random.default_rng(0), []
    true = np.array([0.6, 0.0])
    for _ in range(1000):
        x = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 400)
        table = np.column_stack([x, x @ true]) + rng.normal(0, [0.7, 0.7, 0.6], (400, 3))
        value, covariance, _ = fit_corrected([table], np.diag([0.49, 0.49, 0.1]), np.zeros(3))
        hits.append([*value, *(abs(value - true) < 1.97 * np.sqrt(np.diag(covariance)))])
    means = np.mean(hits, axis=0)
    np.testing.assert_allclose(means[:2], true, atol=0.015)
    assert ((means[2:] > 0.93) & (means[2:] < 0.98)).all()


def test_exact_features_give_least_squares_with_the_wider_of_two_errors():
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.standard_normal((80, 2)), columns=["a", "b"])
    y = x["a"] + rng.normal(0, 0.3 + x["a"].abs()) / (0.3 + x["b"].abs())
    ours, plain = explain_severity(y, x).coefficients, sm.OLS(y, sm.add_constant(x)).fit()
    np.testing.assert_allclose(ours["estimate"], plain.params[1:])
    lows = [plain.conf_int()[0], plain.get_robustcov_results("HC3").conf_int()[:, 0]]
    np.testing.assert_allclose(ours["low"], np.min(lows, axis=0)[1:])


def test_each_case_twice_under_one_patient_narrows_no_interval():
    rng = np.random.default_rng(4)
    x = rng.standard_normal(150)
    both = pd.DataFrame({"x": x, "y": x + rng.standard_normal(150), "patient": range(150)})
    both = pd.concat([both, both], ignore_index=True)
    ours = explain_severity(both["y"], both[["x"]], patients=both["patient"]).coefficients
    clustered = sm.OLS(both["y"], sm.add_constant(both["x"])).fit(
        cov_type="cluster", cov_kwds={"groups": both["patient"]}, use_t=True
    )
    expected = np.diff(clustered.conf_int().loc["x"])
    assert (ours["high"] - ours["low"]).to_numpy() == pytest.approx(expected, rel=0.02)


def test_gaps_that_depend_on_severity_cause_no_bias():
    rng, rows = np.random.default_rng(2), []
    for _ in range(40):
        x = pd.DataFrame(rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 300))
        y = x[0] + rng.standard_normal(300)
        x[0] = x[0].mask(y + rng.normal(0, 0.5, 300) > 0.5)
        corrected, paper = (explain_severity(y, x, m).coefficients for m in ["corrected", "paper"])
        estimate, low, high = corrected.iloc[0, :3]
        rows.append((estimate, low < 1 < high, paper["estimate"].iloc[0]))
    estimate, coverage, complete_cases = np.mean(rows, axis=0)
    assert estimate == pytest.approx(1, abs=0.04)
    assert coverage >= 0.85
    assert complete_cases < 0.85


def test_a_graded_feature_is_corrected_too():
    rng = np.random.default_rng(3)
    feature, other = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 600).T
    graded = simulate_grades(feature, 3, 4, slope=0.8)[0]
    cases = pd.Index(graded.cases)
    severity = pd.Series(feature + rng.normal(0, 0.5, 600), cases)
    features = {"graded": graded, "other": pd.Series(other, cases)}
    corrected = explain_severity(severity, features).coefficients
    assert corrected["low"]["graded"] < 1 < corrected["high"]["graded"]
    assert list(corrected["selected"]) == [True, False]
    assert explain_severity(severity, features, "paper").coefficients["selected"].all()


def test_fits_by_the_papers_prior_give_the_same_correction():
    pairs, truth = simulate_comparisons(150, seed=0)
    feature, _ = simulate_comparisons(truth.severity, 2, 6, seed=1)
    bayes, paper = (
        explain_severity(fit_comparisons(pairs, method), {"x": fit_comparisons(feature, method)})
        for method in ["bayes", "map"]
    )
    pd.testing.assert_frame_equal(bayes.coefficients, paper.coefficients)
    assert "logits of the bayes fit" in repr(paper)
