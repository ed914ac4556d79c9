"""Raters who share no case: harsher raters cannot be told from worse cases."""

import numpy as np
import pytest

import panelscale as ps
from panelscale.figures.files import render_figure
from panelscale.grades.result import analyze_grades
from panelscale.report.grades import chapter


@pytest.fixture(scope="module")
def study():
    """Raters alike. A to C saw 40 mild cases, D to F 30 severe ones, and G five more alone."""
    severity = np.random.default_rng(0).normal(np.repeat([-0.8, 0.8, 0], [40, 30, 5]))
    grades, truth = ps.simulate_grades(severity, 7, slope=3, disparity=0)
    team = np.searchsorted([40, 70], grades.case, "right")
    return analyze_grades(grades.select(grades.rater // 3 == team), decision_at=3), truth


def test_cases_and_raters_are_ranked_only_within_their_group(study):
    results, _ = study
    cases, raters = results.severity, results.raters
    assert cases.groupby("group")["rank"].min().tolist() == [1, 1, 1]
    assert cases["flags"].str.startswith("ranked only within group").all()
    assert raters["harshness_rank"].max() == 3
    assert (raters["harshness"].drop("G").abs() < 0.2).all()
    assert np.isnan(raters.loc["G", "harshness"])
    assert cases.loc[results.fit.table.cases, "group"].is_monotonic_increasing


def test_a_unanimous_grade_is_not_overruled_by_raters_who_never_saw_the_case(study):
    fit = study[0].fit
    given = fit.grades.to_frame().groupby("case")["grade"]
    unanimous = given.first()[(given.nunique() == 1) & (given.size() == 3)]
    assert fit.severity.loc[unanimous.index, "grade"].tolist() == unanimous.tolist()


def test_the_report_does_not_take_worse_cases_for_harsher_raters(study, blank_figures):
    written = chapter(study[0])
    assert "no clear difference within a group" in written.findings[1].answer
    assert "3 groups with no case in common" in written.findings[-1].answer
    assert all(render_figure(plot.draw()).svg for plot in written.plots)


def test_only_the_largest_group_is_reused(study):
    fit, truth = study[0].fit, study[1]
    assert len(ps.design_scale(fit).cases) == 40
    reference = ps.build_reference(fit)
    assert reference.calibration.panel.raters == ("A", "B", "C")
    assert "35 cases not linked" in repr(reference)
    assert "The 35 cases that no judgements link" in repr(
        ps.explain_severity(fit, {"truth": truth.severity})
    )


def test_comparisons_join_graders_who_share_no_case(study):
    fit, truth = study[0].fit, study[1]
    joint = ps.fit_joint(fit.grades, ps.simulate_comparisons(2 * truth.severity, per_case=30)[0])
    assert joint.severity["rank"].max() == 75
    assert joint.sameness.confirmed
    assert not joint.notes


def test_compared_cases_that_nothing_links_to_a_grade_get_none():
    grades, truth = ps.simulate_grades(50, 3)
    pairs, _ = ps.simulate_comparisons(2 * truth.severity, per_case=20)
    within = (pairs.left < 30) == (pairs.right < 30)
    joint = ps.fit_joint(grades.select(grades.case < 30), pairs.select(within))
    cases = joint.severity.groupby("group")
    assert cases["rank"].max().tolist() == [30, 20]
    assert cases["grade"].count().tolist() == [30, 0]
    assert "2 groups" in repr(joint)
