import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import panelscale as ps
from panelscale.families.choice import Choice
from panelscale.grades.model.building import Form
from panelscale.joint.model import build_joint_model
from tests.calibration import covered, joint_accuracy, joint_study, rank_for_joint, uniformity
from tests.comparisons.studies import study as study_of_pairs
from tests.densities import assert_gradient_matches_differences


@pytest.fixture(scope="module")
def study():
    grades, pairs, truth = joint_study(1, cases=400, per_case=20)
    return ps.fit_joint(grades, replace(pairs, seconds=np.full(len(pairs), 3.0))), truth


def test_the_gradient_with_ties_and_counts():
    grades, pairs, _ = joint_study(0, cases=10)
    random = np.random.default_rng(0)
    score, count = random.choice([0, 0.5, 1], len(pairs)), random.choice([1.0, 3.0], len(pairs))
    pairs = replace(pairs, score=score, count=count)
    model, _ = build_joint_model(
        grades,
        pairs,
        Form(),
        np.arange(3),
        np.zeros(10),
        np.full(10, 0.5),
        ps.fit_comparisons(pairs).posterior,
    )
    assert_gradient_matches_differences(model)


def test_truths_drawn_from_the_prior_rank_evenly():
    assert min(uniformity([rank_for_joint(seed) for seed in range(80)]).values()) > 0.001


def test_it_beats_either_source_and_covers():
    result = joint_accuracy(12, cases=80)
    assert result["joint"] < 0.95 * min(result["grades"], result["comparisons"])
    assert 0.92 <= result["coverage"] <= 0.98
    assert result["warned"] == 0


def test_ties_and_side_habits_stay_out_of_the_severities():
    grades, truth = ps.simulate_grades(100, 2, 4, slope=1.0)
    habits = {"ties": 3.0, "side": [2, 1, 1, 0], "lapses": 0.02}
    pairs, _ = ps.simulate_comparisons(2 * truth.severity, 4, 20, **habits)
    fit = ps.fit_joint(grades, pairs)
    assert fit.converged
    assert fit.draws["tie_threshold"].mean() == pytest.approx(3, abs=0.5)
    assert fit.draws["side"].mean() == pytest.approx(1, abs=0.4)
    assert {"sameness", "camps", "circles"} < fit.summary["checks"].keys()
    r2 = fit.severity["severity"].corr(truth.severity) ** 2
    assert r2 > 0.85
    assert fit.reliability == pytest.approx(r2, abs=0.05)


@pytest.mark.filterwarnings("ignore::panelscale.errors.ConvergenceWarning")
@pytest.mark.parametrize(("design", "graded"), [({"bridges": 12}, 15), ({"quirks": 2.0}, 100)])
def test_strata_and_shared_lists_leave_the_claims_true(design, graded):
    rows, short = [], {"chains": 1, "warmup": 200, "draws": 300}
    for seed in range(4):
        pairs, truth = study_of_pairs(seed, 100, **design)
        truth /= truth.std()
        grades = replace(ps.simulate_grades(truth, 2, slope=1.5, seed=seed)[0], cases=pairs.cases)
        alone = ps.fit_grades(grades.select(grades.case < graded), **short)
        fit = ps.fit_joint(alone, pairs, **short)
        r2 = np.corrcoef(fit.severity["severity"], truth)[0, 1] ** 2
        assert not fit.sameness.different
        rows.append([covered(fit.severity, truth), fit.reliability - r2])
    coverage, overstated = np.mean(rows, axis=0)
    assert coverage >= 0.9
    assert overstated < 0.05


def test_a_rater_who_guesses_has_a_lapse_rate_of_their_own():
    """With one rate for all, knowing who made each choice would gain nothing."""
    grades, truth = ps.simulate_grades(60, 2, 4, slope=0.7)
    pairs, _ = ps.simulate_comparisons(2.5 * truth.severity, 4, 30, lapses=[0, 0, 1, 1])
    unnamed = replace(pairs, raters=(), rater=0 * pairs.rater)
    named, pooled = (ps.fit_joint(grades, p, chains=2).severity for p in (pairs, unnamed))
    assert named["sd"].mean() < 0.85 * pooled["sd"].mean()
    assert named["severity"].corr(truth.severity) > pooled["severity"].corr(truth.severity)


def test_fits_already_made_are_not_made_again(monkeypatch):
    grades, pairs, _ = joint_study(0, cases=40)
    grades = ps.read_grades(grades.to_frame().query("case != 'c1'"))
    alone, afresh = (ps.fit_grades(grades), ps.fit_comparisons(pairs)), ps.fit_joint(grades, pairs)
    for name in "sample_grades", "fit_comparisons":
        monkeypatch.setattr(f"panelscale.joint.fit.{name}", None)
    reused = ps.fit_joint(*alone)
    np.testing.assert_allclose(reused.graded.mean, afresh.graded.mean, atol=0.1)
    np.testing.assert_allclose(reused.severity["severity"], afresh.severity["severity"], atol=0.1)
    with pytest.raises(ps.InputError, match="prior"):
        ps.fit_joint(grades, pairs, prior="flat")


def test_it_can_be_explained_and_saved_as_a_reference(study, tmp_path):
    fit, truth = study
    why = ps.explain_severity(fit, {"true": truth})
    assert why.coefficients["standardised"]["true"] == pytest.approx(1, abs=0.03)
    ps.build_reference(fit).save(tmp_path / "joint.zip")
    reference, random = ps.read_reference(tmp_path / "joint.zip"), np.random.default_rng(0)
    score = Choice(0.03).simulate(2 * (1 - truth.to_numpy()), random)
    placed = ps.place_cases(reference, ps.Comparisons.build("q", ["new"] * 400, truth.index, score))
    assert placed.severity["severity"]["new"] == pytest.approx(2, abs=0.5)
    assert "grade" in placed.severity
    assert reference.calibration.panel.raters == fit.grades.raters


def test_overlap_is_that_of_the_true_severities(study):
    fit, truth = study
    given = [truth.to_numpy()[fit.grades.case[fit.grades.grade == grade]] for grade in range(5)]
    for grade, row in enumerate(fit.overlap.iloc[:-1].itertuples()):
        true = (np.sign(given[grade][:, None] - given[grade + 1]).mean() + 1) / 2
        assert abs(row.overlap - true) < row.overlap_high - row.overlap_low
    assert fit.overlap["median"].is_monotonic_increasing
    assert fit.overlap["told_apart"].between(0.6, 0.85).all()


def test_contributions_state_the_errors_that_are_made(study):
    fit, truth = study
    table = fit.contributions
    estimates = fit.graded.mean, fit.compared.mean, fit.severity["severity"]
    errors = [np.std(estimate - truth) for estimate in estimates]
    assert table["error"].tolist() == pytest.approx(errors, rel=4 / np.sqrt(2 * 400))
    assert table["minutes"].tolist() == pytest.approx([1200 / 4, 4000 / 20, 500])
    assert table["timed"].tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("correlation", "message"), [(0.5, "different things"), (-1.0, "opposite directions")]
)
@pytest.mark.filterwarnings("ignore::panelscale.errors.ConvergenceWarning")
def test_a_mismatch_is_measured_and_flagged(correlation, message):
    grades, pairs, _ = joint_study(2, cases=200, correlation=correlation)
    with pytest.warns(ps.MismatchWarning, match=message):
        fit = ps.fit_joint(grades, pairs, draws=300)
    assert fit.sameness.low <= correlation <= fit.sameness.high
    assert fit.severity["flags"].str.contains("differ").all()


def test_one_grader_and_cases_with_one_kind_of_judgement():
    grades, pairs, truth = joint_study(3, graders=1)
    grades = replace(grades.select(grades.case >= 40), cases=(*grades.cases, "unseen"))
    fit = ps.fit_joint(grades, pairs.select((pairs.left < 100) & (pairs.right < 100)))
    assert fit.converged
    assert np.isnan(fit.severity.loc["unseen", "severity"])
    assert fit.sameness.cases == 60
    for cases in truth.index[:40], truth.index[100:]:
        assert fit.severity["severity"][cases].corr(truth[cases]) > 0.75


def test_cases_named_differently_are_refused():
    grades, pairs, _ = joint_study(0, cases=12)
    with pytest.raises(ps.InputError, match="spell the cases' names alike"):
        ps.fit_joint(grades, replace(pairs, cases=tuple(f"x{case}" for case in pairs.cases)))


@pytest.mark.parametrize("correlation", [1.0, 0.0])
@pytest.mark.usefixtures("short_chains")
def test_analyze_joins_both_kinds_of_answer_to_one_question(tmp_path, correlation, blank_figures):
    grades, pairs, _ = joint_study(4, cases=60, correlation=correlation)
    for name, record in ("grades", grades), ("pairs", pairs):
        record.to_frame().assign(question="wear").to_csv(tmp_path / f"{name}.csv", index=False)
    report = ps.analyze(*tmp_path.glob("*.csv"), decision_at=3).save(tmp_path / "out")
    questions = pd.read_csv(tmp_path / "out/severity.csv")["question"].value_counts().to_dict()
    assert questions == {"wear": 60, "wear (grades)": 60, "wear (comparisons)": 60}
    joint = pd.read_csv(tmp_path / "out/severity.csv").query("question == 'wear'")
    over = joint["p_over_line"]
    assert over.tolist() == pytest.approx(
        joint[["p_3", "p_4", "p_5"]].sum(axis=1).tolist(), abs=1e-4
    )
    assert joint["flags"].str.contains("in doubt").fillna(False).eq((over - 0.5).abs() < 0.4).all()
    summary = json.loads((tmp_path / "out/summary.json").read_text())["questions"]["wear"]
    assert summary["kind"] == "joint"
    page = report.read_text("utf-8")
    assert ("measure different things" in page) == (correlation == 0)
    assert ("better use of a rater" in page) == (correlation == 1)


@pytest.mark.filterwarnings("ignore::panelscale.errors.ConvergenceWarning")
def test_a_reversed_scale_shows_on_few_cases():
    grades, truth = ps.simulate_grades(np.linspace(-1.5, 1.5, 8), 3)
    pairs, _ = ps.simulate_comparisons(-2 * truth.severity, per_case=25)
    with pytest.warns(ps.MismatchWarning, match="opposite directions"):
        ps.fit_joint(grades, pairs, draws=300)
