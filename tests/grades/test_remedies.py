"""Each of these fails with a mean for cut-points, independent raters, one caseload or one ρ."""

import numpy as np
import pandas as pd
import pytest

import panelscale as ps
from panelscale.data.tie_breakers import is_tie_break
from panelscale.grades.copies import find_witnesses
from panelscale.grades.model.building import Form
from panelscale.grades.result import GradeResults
from panelscale.report.grade_findings import findings
from tests import misfits

pytestmark = pytest.mark.filterwarnings("ignore::panelscale.ConvergenceWarning")


def quick_fit(grades, **options):
    return ps.fit_grades(grades, chains=1, warmup=200, draws=500, **options)


def scores(kind, studies=6, **design):
    each = [kind(seed, **design) for seed in range(studies)]
    return pd.DataFrame([study.score(quick_fit(study.grades)) for study in each])


def answers(fit):
    return " ".join(finding.answer for finding in findings(GradeResults(fit, None)))


@pytest.mark.parametrize(
    ("kind", "design"),
    [
        (misfits.constant, {}),
        (misfits.constant, {"exceptions": 5}),
        (misfits.copied, {}),
        (misfits.conferred, {"correlation": 0.95}),
        (misfits.split, {}),
        (misfits.tie_breaker, {}),
        (misfits.uneven, {"cases": 80, "raters": 8}),
    ],
)
def test_claims_are_honest(kind, design):
    table = scores(kind, **design)
    assert table["claimed"].mean() == pytest.approx(table["right"].mean(), abs=0.08)
    assert table["coverage"].mean() >= 0.88
    assert table["unvoted"].max() < 0.9


def test_a_constant_rater_costs_few_right_grades():
    assert (scores(misfits.without_one) - scores(misfits.constant))["right"].mean() <= 0.05


@pytest.mark.parametrize("exceptions", [0, 4])
def test_a_rater_who_hardly_varies_does_not_rule_a_panel_of_three(exceptions):
    fit = quick_fit(misfits.constant(0, 60, 3, exceptions).grades)
    assert np.abs(fit.cutpoints[["low", "high"]].T - misfits.CUTS).max(axis=None) < 1
    assert "do not follow rater R0" in answers(fit)


def test_a_split_vote_makes_no_one_sure_of_the_grade_between():
    grades = misfits.uneven(0, cases=60, sd=0.8).grades
    table = grades.grade.reshape(60, 20).copy()
    table[0] = np.repeat([0, 2, 3], [12, 4, 4])
    robust, plain = (quick_fit(misfits.as_grades(table), model=m) for m in ("robust", "plain"))
    assert robust.chances.iloc[0, 1] < 0.9 < plain.chances.iloc[0, 1]
    assert robust.severity["ambiguity"].iloc[0] > 3


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        ({}, [["R0", "R1"]]),
        ({"raters": 3, "cases": 40}, [["R0", "R1"]]),
        ({"raters": 6, "copies": 2, "share": 0.9}, [["R0", "R1", "R2"]]),
    ],
)
def test_copies_are_found_flagged_and_explained(design, expected):
    fit = quick_fit(misfits.copied(1, **design).grades)
    assert fit.copies == expected
    assert fit.raters.index[fit.raters["flags"].str.contains("not indep")].tolist() == expected[0]
    assert "were counted as one" in answers(fit)
    assert not fit.verdict.summary["checks"]["independent"]["passed"]


@pytest.mark.parametrize(
    "slope", [[8, 8, 1.5], [8, 8, 1.5, 1.5, 1.5], [3, 3, 0], [4, 4, 4, 4, 0.5], [50, 50]]
)
def test_good_raters_are_not_taken_for_copies(slope):
    for seed in range(4):
        grades, _ = ps.simulate_grades(100, len(slope), slope=slope, disparity=0.05, seed=seed)
        assert find_witnesses(grades, Form(), 0).tolist() == list(range(len(slope)))


def test_a_copy_is_no_third_rater_by_which_to_split_the_noise():
    fit = quick_fit(misfits.copied(1, cases=60, raters=3).grades)
    assert fit.copies == [["R0", "R1"]]
    assert fit.rater_flags["noise cannot be split"].all()


def test_the_papers_model_is_not_trusted_with_copies():
    fit = quick_fit(misfits.copied(0, cases=40, raters=6).grades, prior="paper")
    assert not fit.copies
    assert "R0 and R1 agree far more" in repr(fit.verdict)


def test_an_exact_copy_is_found_among_thirty_cases():
    for seed in range(10):
        assert len(set(find_witnesses(misfits.copied(seed, cases=30).grades, Form(), 0))) == 4


@pytest.mark.parametrize("blanks", [0, 3])
def test_a_copy_counts_once_in_agreement(blanks):
    grades = misfits.copied(0, cases=40).grades
    grades = grades.select((grades.rater > 0) | (grades.case >= blanks))
    table = ps.analyze(grades).tables["agreement"].set_index("coefficient")
    without = ps.measure_agreement(grades.select(grades.rater != 0))
    assert table["value"].tolist() == pytest.approx(without["value"].tolist(), nan_ok=True)
    assert "count as one" in table.loc["fleiss_kappa", "note"]


def test_a_copy_does_not_make_its_source_look_steady():
    severity, error, harshness, random = misfits.draw(0, 60, 5)
    table = np.dstack(
        [misfits.read(severity, e, harshness) for e in (error, random.permutation(error))]
    )
    table[:, 1], table[20:, :, 1] = table[:, 0], -1
    rater = quick_fit(misfits.as_grades(table)).raters.loc["R0"]
    assert rater["consistency"] == pytest.approx(rater["consistency_observed"], abs=0.03)
    assert not rater["consistency_is_lower_bound"]


def test_worse_cases_are_not_taken_for_harsher_raters():
    fit = quick_fit(misfits.split(0).grades)
    assert (fit.raters["harshness_low"] < 0).all()
    assert (fit.raters["harshness_high"] > 0).all()
    assert "milder or worse on average" in answers(fit)


def test_harsher_raters_still_show_through_shared_cases():
    severity, error, _, _ = misfits.draw(0, 160, 8)
    seen = (np.arange(160)[:, None] % 2 == np.arange(8) // 4) | (np.arange(160)[:, None] < 12)
    table = np.where(seen, misfits.read(severity, error, np.repeat([-0.4, 0.4], 4)), -1)
    raters = quick_fit(misfits.as_grades(table)).raters
    # The teams are 0.8 SDs apart, which is 0.7 grades; twelve cases measure that to about 0.1.
    gap = raters["harshness"][4:].mean() - raters["harshness"][:4].mean()
    assert gap == pytest.approx(0.7, abs=0.3)


@pytest.mark.parametrize("breakers", [1, 2])
def test_a_tie_breaker_is_kept_out_of_agreement_and_not_blamed(breakers):
    grades = misfits.tie_breaker(0, breakers=breakers).grades
    table, of_two = (
        ps.measure_agreement(grades),
        ps.measure_agreement(grades.select(grades.rater < 2)),
    )
    assert table["value"].tolist() == pytest.approx(of_two["value"].tolist(), nan_ok=True)
    assert "called in when others had disagreed" in table.loc["cohen_kappa", "note"]
    fit = quick_fit(grades)
    assert not fit.raters["flags"].any()
    assert "not towards agreement" in answers(fit)


def test_a_tie_breaker_may_stand_in_for_an_absent_rater():
    severity, error, harshness, _ = misfits.draw(0, 100, 3)
    table = misfits.read(severity, error, harshness)
    table[:5, 0] = -1
    differ = table[:, 0] != table[:, 1]
    table[~differ, 2] = -1
    assert is_tie_break(misfits.as_grades(table)).sum() == differ[5:].sum()


@pytest.mark.parametrize("pool", [3, 6])
def test_a_third_reader_from_the_same_pool_is_kept_out_too(pool):
    severity, error, harshness, random = misfits.draw(0, 400, pool)
    table, turn = (
        misfits.read(severity, error, harshness),
        random.random(error.shape).argsort(axis=1),
    )
    first, second = (table[turn == n] for n in (0, 1))
    grades = misfits.as_grades(np.where(turn < 2 + (first != second)[:, None], table, -1))
    assert ps.measure_agreement(grades).at["percent", "value"] == np.mean(first == second)


def test_raters_who_skip_cases_for_other_reasons_break_no_ties():
    for seed in range(30):
        severity, error, harshness, random = misfits.draw(seed, 60, 3)
        table = misfits.read(severity, error, harshness)
        table[random.random(60) < 0.6, 2] = -1
        sparse = ps.simulate_grades(80, 20, per_case=3, seed=seed)[0]
        for grades in misfits.as_grades(table), sparse, misfits.split(seed).grades:
            assert not is_tie_break(grades).any()


@pytest.mark.parametrize(("correlation", "least"), [(1.0, 0.99), (0.9, 0.7)])
def test_repeats_speak_only_for_those_who_repeated(correlation, least):
    fit = quick_fit(misfits.one_repeats(0, correlation=correlation).grades)
    consistency, unrepeated = fit.raters["consistency"], quick_fit(misfits.sound(0).grades).raters
    assert consistency.iloc[0] > least
    assert consistency[1:].tolist() == pytest.approx(
        unrepeated["consistency"][1:].tolist(), abs=0.03
    )
    assert fit.raters["consistency_is_lower_bound"].tolist() == [False] + [True] * 4
    assert "Only rater R0 repeated cases" in answers(fit)


def test_each_rater_who_repeated_has_their_own_correlation():
    severity, error, _, random = misfits.draw(0, 150, 4)
    rho = np.array([0.95, 0.95, 0.0, 0.0])
    again = rho * error + np.sqrt(1 - rho**2) * random.permutation(error)
    grades = misfits.as_grades(np.dstack([misfits.read(severity, e) for e in (error, again)]))
    raters = quick_fit(grades).raters
    # 150 repeats give a standard error of 0.04, and the two kinds of rater differ by 0.3.
    assert raters["consistency"].tolist() == pytest.approx(
        raters["consistency_observed"].tolist(), abs=0.08
    )


def failed(fit):
    return {check.name for check in fit.verdict.failed} - {"converged"}


@pytest.mark.parametrize(("cases", "raters"), [(15, 3), (60, 6)])
def test_sound_studies_pass(cases, raters):
    panels = [ps.simulate_grades(cases, raters, ambiguity=0.3, seed=seed)[0] for seed in range(20)]
    assert sum(bool(failed(quick_fit(grades))) for grades in panels) <= 2


def test_one_slip_in_a_unanimous_panel_fails_no_check():
    severity, error, _, _ = misfits.draw(0, 60, 4)
    table = misfits.read(severity, 0 * error)
    table[0, 0] = (table[0, 0] + 2) % 4
    assert not failed(quick_fit(misfits.as_grades(table)))


def test_a_rare_finding_makes_no_rater_random():
    for seed in range(5):
        severity, error, _, _ = misfits.draw(seed, 60, 5)
        fit = quick_fit(misfits.as_grades((severity[:, None] + error > 1.9) * 1, 2))
        assert "idle" not in failed(fit)


@pytest.mark.parametrize("seed", range(3))
def test_uneven_cases_fail_the_plain_model_only(seed):
    grades = misfits.uneven(seed, cases=120, raters=10).grades
    assert failed(quick_fit(grades, model="plain")) & {"agreement", "uneven", "unanimous"}
    assert not failed(quick_fit(grades))


@pytest.mark.parametrize("model", ["robust", "plain"])
@pytest.mark.parametrize("seed", range(3))
def test_camps_are_named(model, seed):
    verdict = quick_fit(misfits.camps(seed).grades, model=model).verdict
    assert "R0, R1, R2 and R3, against raters R4, R5, R6 and R7. Distrust the sev" in repr(verdict)


def test_the_verdict_is_in_the_summary():
    entry = ps.analyze(misfits.camps(0).grades).summary["questions"]["q"]
    assert entry["trusted"] == "no"
    assert entry["checks"]["camps"]["observed"] > entry["checks"]["camps"]["high"]
