"""The results printed in Baldwin, Bernstein and Wainer (2009), from their Table I.

The paper read most of them off figures, and its prior had to be bounded, so they are met to a few
hundredths. docs/benchmarks.md explains each difference.
"""

from dataclasses import replace

import numpy as np
import pytest

import panelscale as ps
from panelscale.examples import load_example
from panelscale.grades.result import analyze_grades


@pytest.fixture(scope="module")
def hip():
    return load_example("hip").grades["hip"]


@pytest.fixture(scope="module")
def paper(hip):
    return ps.fit_grades(hip, prior="paper", repeats="separate")


@pytest.fixture(scope="module")
def case_6(paper):
    return paper.leave_out("6")


def test_histogram_counts_first_readings(paper):
    assert paper.grade_counts.to_dict() == {"1": 19, "2": 33, "3": 37, "4": 91}


def test_margins_of_the_reordered_table(paper):
    cases, raters = paper.table.case_margins(), paper.table.rater_margins()
    assert cases.loc[["11", "1", "4*", "10"], "mean"].tolist() == pytest.approx(
        [1.3, 2, 2.7, 4], abs=0.05
    )
    assert cases.loc["1", "variance"] == pytest.approx(1.5, abs=0.05)
    assert raters.loc[["D", "C", "E"], "mean"].tolist() == pytest.approx([2.8, 3.1, 3.4], abs=0.051)
    assert (paper.table.cases[0], paper.table.cases[-1]) == ("11", "10")
    assert paper.table.raters[0] == "D"
    assert paper.table.to_frame().loc["3", "K"] == "2"
    assert paper.table.marked().loc["1", "L"]


def test_severity_of_case_4(paper):
    # The paper prints −1, to no decimals, and puts the case among its grades II and III.
    assert round(paper.severity.loc["4", "severity"]) == -1
    assert paper.chances.loc["4", ["2", "3"]].sum() > 0.99


def test_tracelines_of_surgeon_c(paper):
    at_minus_one = paper.profiles.tracelines("C", at=-1).iloc[0]
    assert at_minus_one.tolist() == pytest.approx([0.05, 0.65, 0.30, 0.0], abs=0.07)
    cases = paper.severity.loc[["11", "6", "9", "14"], "severity"]
    lines = paper.profiles.tracelines("C", at=cases)
    assert lines["1"].iloc[0] == pytest.approx(0.70, abs=0.07)
    assert lines.idxmax(axis=1).tolist() == ["1", "2", "3", "4"]


def test_self_consistency(paper):
    middling = paper.profiles.consistency("C", at=np.linspace(-2, 0.5, 51)).mean()
    assert middling["paper"] == pytest.approx(0.54, abs=0.03)
    # The mean of the squares is more than the square of the means.
    assert middling["consistency"] > middling["paper"]
    assert paper.raters[["repeats_unchanged", "repeats"]].sum().tolist() == [35, 60]


def test_expected_scores_run_from_d_to_a(paper):
    scores = paper.profiles.expected_scores(at=-0.25).iloc[0]
    assert scores[["D", "A"]].tolist() == pytest.approx([2.5, 3.7], abs=0.08)
    assert scores.idxmax() == "A"
    assert scores.min() == pytest.approx(scores["D"], abs=0.02)


def test_a_and_d_differ_in_the_middle_of_the_scale(paper):
    bands = paper.profiles.difference("A", "D", at=[-3, -0.5, 0, 0.5, 3])
    # The paper says that they differ by at least 0.55 there, with a chance of 97.5%.
    assert bands.loc[0, "low_95"] > 0.55
    assert (bands["low_95"] > 0.05).tolist() == [False, True, True, True, False]


def test_no_discrepancy_in_the_predictive_check(paper):
    check = paper.predictive_check
    assert check["observed"].between(check["low_50"], check["high_50"]).all()


def test_case_6_rescored(paper, case_6):
    assert case_6.rescore().tolist() == pytest.approx([0, 0.99, 0, 0], abs=0.06)
    # One fit has a Monte Carlo error of 0.015 here, so four are averaged.
    fits = [case_6, *(replace(paper, seed=seed).leave_out("6") for seed in (1, 2, 3))]
    chances = sum(fit.rescore(["A", "E", "H"]) for fit in fits) / len(fits)
    assert chances.tolist() == pytest.approx([0, 0.28, 0.70, 0.02], abs=0.07)


def test_grade_3_from_every_triple(case_6):
    triples = case_6.panels(3, grade=3)
    assert len(triples) == 220
    assert triples.median().tolist() == pytest.approx([0, 0.09, 0.75, 0.13], abs=0.06)


@pytest.mark.parametrize(("decision_at", "seed"), [(None, 0), ("3", 1)])
def test_the_default_flags_case_1_and_case_4(hip, decision_at, seed):
    results = analyze_grades(hip, decision_at=decision_at, seed=seed)
    flags = results.severity["flags"]
    assert flags.index[flags.str.contains("anomalous")].tolist() == ["1"]
    assert flags["4"] == "in doubt"
    assert decision_at is None or (flags == "in doubt").sum() == 1
    assert not results.raters["flags"].any()
    assert results.warnings == ()
    assert results.fit.verdict.trusted == "yes"
