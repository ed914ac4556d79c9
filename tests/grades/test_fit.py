import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy.special import ndtr

import panelscale as ps
from panelscale.grades.result import GradeResults, analyze_grades
from panelscale.simulation import simulate_grades


@pytest.fixture(scope="module")
def study():
    grades, truth = simulate_grades(300, 6, repeats=0.5, seed=1)
    return ps.fit_grades(replace(grades, cases=(*grades.cases, "unseen"))), truth


def test_fitting_computes_no_summary():
    fit = ps.fit_grades(simulate_grades(20, 5)[0])
    assert set(vars(fit)) == set(fit.__dataclass_fields__)


def test_the_table_of_cases_follows_the_draws(study):
    fit, _ = study
    cases = fit.severity.drop("unseen")
    assert cases.columns.tolist() == [
        *["severity", "sd", "low", "high", "rank", "n", "flags"],
        *["grade", "p_1", "p_2", "p_3", "p_4"],
        *["votes_1", "votes_2", "votes_3", "votes_4", "ambiguity"],
    ]
    assert cases["severity"].tolist() == pytest.approx(fit.draws["severity"].mean(axis=(0, 1))[:-1])
    assert cases.loc[cases["severity"].idxmax(), "rank"] == 1
    assert cases.filter(regex="^p_").sum(axis=1).tolist() == pytest.approx([1] * 300)


def test_cases_graded_alike_get_one_verdict(study):
    fit, _ = study
    given = fit.grades.to_frame().pivot(index="case", columns=["rater", "reading"], values="grade")
    pattern = given.fillna("").sum(axis=1)[given.isna().any(axis=1)]
    verdicts = fit.chances["2"].groupby(pattern)
    assert verdicts.size().max() > 1
    assert verdicts.nunique().eq(1).all()


def test_cases_graded_alike_share_a_rank():
    fit = ps.fit_grades(simulate_grades(40, 2, 2)[0])
    assert fit.severity["rank"].nunique() == 4


def test_an_ungraded_case_gets_no_numbers(study):
    fit, _ = study
    unseen = GradeResults(fit, fit.decide(3)).severity.loc["unseen"]
    assert unseen.dropna().to_dict() == {"n": 0, "flags": "not graded"}
    with pytest.raises(ps.InputError, match="Nobody graded"):
        fit.leave_out("unseen")


def test_raters_are_recovered(study):
    fit, truth = study
    slope = truth.raters["slope"].to_numpy()[:, None]
    mean_grade = ndtr(-truth.threshold * slope / np.hypot(slope, 1)).sum(axis=1)
    raters = fit.raters
    assert raters["harshness"].tolist() == pytest.approx(mean_grade - mean_grade.mean(), abs=0.1)
    assert raters["harshness_rank"].idxmin() == raters["harshness"].idxmax()
    # 900 repeats give a standard error of 0.016.
    assert raters["consistency"].mean() == pytest.approx(
        raters["consistency_observed"].mean(), abs=0.05
    )


def test_reliability_is_the_squared_correlation_with_the_truth(study):
    fit, truth = study
    squared = fit.severity["severity"].corr(truth.severity) ** 2
    assert fit.reliability == pytest.approx(squared, abs=0.025)


def test_decisions_are_honest_about_the_truth(study):
    fit, truth = study
    decision, grades = fit.decide("3"), fit.grades
    line = np.quantile(
        truth.threshold[:, 1], 0.5, weights=truth.raters["slope"] ** 2, method="inverted_cdf"
    )
    over = truth.severity > line
    wrong = (grades.grade >= 2) != over.to_numpy()[grades.case]
    assert decision.changed["expected"] == pytest.approx(wrong.mean(), abs=0.015)
    assert decision.changed["low"] <= decision.changed["expected"] <= decision.changed["high"]
    assert decision.raters.sum(axis=1).mean() == pytest.approx(decision.changed["expected"])
    assert decision.raters["overtreats"].idxmax() == fit.raters["threshold_2_3"].idxmin()
    settled = decision.cases.query("not another_opinion")["p_over_line"] > 0.5
    assert (settled == over[settled.index]).mean() > 0.95


def test_rescoring_a_large_studys_case_repeats_its_fit(study):
    fit, _ = study
    case = fit.severity.query("n == 6")["p_2"].sub(0.5).abs().idxmin()
    given = fit.grades.to_frame().query("case == @case").set_index("rater")["grade"]
    assert fit.rescore(given.astype(int)).tolist() == pytest.approx(
        fit.chances.loc[case].tolist(), abs=0.04
    )


def test_leaving_out_a_case_takes_its_repeats_too():
    grades, _ = simulate_grades(12, 6, repeats=1.0)
    changed = replace(grades, grade=np.where(grades.case == 0, 3 - grades.grade, grades.grade))
    one, other = (ps.fit_grades(g, repeats="separate").leave_out("c1*") for g in (grades, changed))
    assert np.array_equal(one.panel.slope, other.panel.slope)
    assert (
        one.given
        == grades.to_frame()
        .query("case == 'c1' & reading == 2")
        .set_index("rater")["grade"]
        .to_dict()
    )


def test_arviz_reads_the_draws(study):
    fit, _ = study
    tree = fit.to_arviz(20)
    assert tree["posterior"]["threshold"].dims == ("chain", "draw", "rater", "boundary")
    slope = tree["posterior"]["slope"].sel(rater="B")
    assert np.array_equal(slope, fit.draws["slope"][..., 1])
    assert array_stats.rhat(slope.to_numpy()) < 1.01


def test_a_short_run_warns_and_says_so_when_printed():
    with pytest.warns(ps.ConvergenceWarning):
        fit = ps.fit_grades(simulate_grades(20, 5, question="<b>")[0], warmup=30, draws=20)
    assert "NOT CONVERGED" in repr(fit)
    assert "<b>" not in fit._repr_html_()
    assert not GradeResults(fit, None).summary["diagnostics"]["converged"]


def test_two_raters_share_one_consistency():
    raters = ps.fit_grades(simulate_grades(60, 2, slope=[1, 4])[0]).raters
    assert raters["flags"].tolist() == ["noise cannot be split"] * 2
    assert raters[["slope", "consistency", "consistency_low"]].nunique().eq(1).all()


def test_merging_a_yes_no_scale_loses_nothing():
    results = analyze_grades(simulate_grades(40, 5, ["no", "yes"])[0], decision_at="yes")
    merging = results.decision.merging
    assert merging["wrong_side"].tolist() == pytest.approx(merging["wrong_side_merged"].tolist())
    assert results.severity["p_over_line"].tolist() == pytest.approx(
        results.severity["p_yes"].tolist()
    )
    assert json.loads(json.dumps(results.summary, allow_nan=False))["judgements"] == 200


def test_the_predictive_check_notices_counts_that_the_model_would_not_give(study):
    fit, _ = study
    assert fit.predictive_check["p"].min() > 0.1
    capped = replace(fit, grades=replace(fit.grades, grade=fit.grades.grade.clip(max=2)))
    assert (capped.predictive_check["p"] < 0.01).tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decision_at": "9"}, "'9' is not a grade"),
        ({"decision_at": "1"}, "cannot be a decision line"),
        ({"model": "sturdy"}, "'robust' or 'plain'"),
        ({"repeats": "twice"}, "'shared' or 'separate'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ps.InputError, match=message):
        analyze_grades(simulate_grades(10, 3)[0], **options)


def test_a_frame_is_sent_to_read_grades():
    with pytest.raises(ps.InputError, match="read_grades"):
        ps.fit_grades(pd.DataFrame())


def test_rescoring_passes_over_missing_grades_and_refuses_a_list(study):
    fit, _ = study
    assert fit.rescore({"A": 3, "B": None, "C": np.nan}).equals(fit.rescore({"A": 3}))
    with pytest.raises(ps.InputError, match="grades by rater"):
        fit.rescore([3, 2])
