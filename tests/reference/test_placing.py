from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from panelscale.comparisons.fit import fit_comparisons
from panelscale.data import Comparisons, Grades
from panelscale.errors import InputError
from panelscale.families.choice import Choice
from panelscale.reference.building import build_reference, match_grades
from panelscale.reference.file import read_reference
from panelscale.reference.placing import place_cases
from panelscale.reference.result import ANOTHER_OPINION, CONFLICT
from panelscale.simulation import simulate_comparisons, simulate_grades


def against_anchors(reference, truth, new, rng, each=30):
    """Each new case against random anchors, on a random side."""
    case = np.repeat(np.arange(len(new)), each)
    anchor = rng.integers(len(truth), size=len(case))
    names = np.array([[f"new{c}" for c in case], np.array(reference.anchors.names)[anchor]])
    won, swap = Choice(0.02).simulate(new[case] - truth[anchor], rng), rng.random(len(case)) < 0.5
    left, right = np.where(swap, names[::-1], names)
    return Comparisons.build("severity", left, right, np.where(swap, 1 - won, won))


@pytest.mark.parametrize("raters", [2, 5])
def test_a_rater_who_always_pressed_left_shifts_no_new_case(raters):
    pairs, truth = simulate_comparisons(100, raters, 40, spread=2.0)
    pairs = replace(pairs, score=np.where(pairs.rater == 0, 1.0, pairs.score))
    reference, severity = build_reference(fit_comparisons(pairs)), truth.severity
    score = Choice().simulate(np.tile(severity.mean() - severity, 4), np.random.default_rng(0))
    always_left = Comparisons.build("q", ["new"] * 400, np.tile(severity.index, 4), score)
    placed = place_cases(reference, always_left).severity.loc["new"]
    assert placed["low"] < 0 < placed["high"]


def test_comparisons_give_severity_and_percentile(compared):
    reference, truth = compared
    rng = np.random.default_rng(0)
    new = rng.normal(0, 3, 200)
    table = place_cases(reference, against_anchors(reference, truth, new, rng)).severity
    assert list(table.index) == [f"new{case}" for case in range(200)]
    assert (table["n"] == 30).all()
    assert ((table["low"] < new) & (new < table["high"])).mean() >= 0.9
    percentile = 100 * (truth < new[:, None]).mean(axis=1)
    assert (
        percentile.size * 0.9
        <= table.eval("percentile_low <= @percentile <= percentile_high").sum()
    )
    assert abs((table["percentile"] - percentile).mean()) < 2


def test_comparisons_made_the_wrong_way_round_are_flagged(compared):
    reference, truth = compared
    rng = np.random.default_rng(5)
    pairs = against_anchors(reference, truth, rng.normal(0, 1.5, 200), rng)
    assert len(place_cases(reference, pairs).flagged(CONFLICT)) <= 10
    backwards = place_cases(reference, replace(pairs, score=1 - pairs.score))
    assert len(backwards.flagged(CONFLICT)) >= 190
    assert set(backwards.flagged(CONFLICT)) <= set(backwards.flagged(ANOTHER_OPINION))


def test_grades_that_fit_no_one_severity_are_flagged(graded):
    fit, _ = graded
    grades = Grades.build(
        "q", fit.grades.scale, list("xxxxyyyy"), list("ABCD") * 2, [0, 3, 0, 3, 1, 2, 2, 2]
    )
    assert place_cases(build_reference(fit), grades).flagged(CONFLICT) == ["x"]


def test_letter_case_does_not_make_another_anchor_or_rater(compared, graded):
    fit, _ = graded
    for reference, build, name in (
        (compared[0], lambda name: Comparisons.build("q", ["x"], [name], [1]), "c1"),
        (
            build_reference(fit),
            lambda name: Grades.build("q", fit.grades.scale, ["x"], [name], [1]),
            "A",
        ),
    ):
        one, other = (place_cases(reference, build(n)).severity for n in (name, name.swapcase()))
        assert one.equals(other)


def test_percentiles_among_few_cases_are_covered():
    covered = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        pairs, truth = simulate_comparisons(25, per_case=20, spread=3.0, lapses=0.02, seed=rng)
        reference, old = build_reference(fit_comparisons(pairs)), truth.severity.to_numpy()
        new = rng.normal(0, 3, 30)
        table = place_cases(reference, against_anchors(reference, old, new, rng, 12)).severity
        percentile = 4 * (old < new[:, None]).sum(axis=1)
        covered += list(
            table["percentile_low"].le(percentile) & table["percentile_high"].ge(percentile)
        )
    assert np.mean(covered) >= 0.92


def test_few_comparisons_ask_for_more(compared):
    reference, truth = compared
    for each, asked in ((2, ["new0"]), (60, [])):
        pairs = against_anchors(reference, truth, np.zeros(1), np.random.default_rng(1), each)
        assert place_cases(reference, pairs).flagged(ANOTHER_OPINION) == asked


def test_the_matching_grade_follows_the_graders_true_thresholds(compared):
    reference, truth = compared
    cuts = np.array([-3.0, 0.0, 2.0])
    options = {"slope": 0.8, "thresholds": cuts, "disparity": 0}
    matched = match_grades(reference, simulate_grades(truth, 4, list("abcd"), **options)[0])
    assert matched.grade_link.slope == pytest.approx(0.8, rel=0.2)
    np.testing.assert_allclose(matched.grade_link.threshold, cuts, atol=0.45)

    new = np.array([-6.0, -1.5, 0.0, 5.0])
    pairs = against_anchors(reference, truth, new, np.random.default_rng(2), 300)
    placed = place_cases(matched, pairs, decision_at="c")
    assert list(placed.severity["grade"].drop("new2")) == ["a", "b", "d"]
    np.testing.assert_allclose(placed.severity["p_over_line"], ndtr(0.8 * new), atol=0.15)
    assert placed.flagged(ANOTHER_OPINION) == ["new1", "new2"]


def test_grades_that_cannot_be_matched_are_refused(compared):
    reference, truth = compared
    falling = pd.Series(pd.qcut(-truth, 3), reference.anchors.names, name="KL")
    for grades, words in ((falling, "do not rise"), (falling[:5], "at least 10")):
        with pytest.raises(InputError, match=words):
            match_grades(reference, grades)


def test_calibrated_raters_place_new_cases(graded):
    fit, truth = graded
    raters = {"slope": truth.raters["slope"].to_numpy(), "thresholds": truth.threshold}
    grades, new = simulate_grades(150, 6, per_case=3, seed=7, **raters)
    placed = place_cases(build_reference(fit), grades)
    table = placed.severity
    assert new.severity.between(table["low"], table["high"]).mean() >= 0.9
    assert len(placed.flagged(CONFLICT)) <= 7
    first = grades.to_frame().query("case == 'c1'").set_index("rater")["grade"]
    np.testing.assert_allclose(table.filter(like="p_").loc["c1"], fit.rescore(first.to_dict()))
    unsure = table.index[table.filter(like="p_").max(axis=1) < 0.9]
    assert placed.flagged(ANOTHER_OPINION) == list(unsure)
    at_a_line = place_cases(build_reference(fit), grades, decision_at=3).flagged(ANOTHER_OPINION)
    assert 0 < len(at_a_line) < len(unsure) < 150


def test_a_raters_second_reading_is_no_second_opinion(graded):
    fit, _ = graded
    reference = build_reference(fit)
    once = Grades.build("q", fit.grades.scale, ["x"], ["A"], [2])
    twice = Grades.build("q", fit.grades.scale, ["x", "x"], ["A", "A"], [2, 2], [1, 2])
    assert place_cases(reference, twice).severity.equals(place_cases(reference, once).severity)
    assert "first reading" in repr(place_cases(reference, twice))


@pytest.mark.parametrize(
    ("left", "right", "words"),
    [
        ("c0002", "new", "'c2' meant"),
        ("new", "c1000", "neither is an anchor.*'c100' meant"),
        ("c1", "c2", "both are anchors"),
    ],
)
def test_a_comparison_needs_exactly_one_anchor(compared, left, right, words):
    with pytest.raises(InputError, match=words):
        place_cases(compared[0], Comparisons.build("q", [left], [right], [1]))


def test_unknown_raters_and_the_wrong_kind_of_judgement_are_refused(compared, graded):
    fit, _ = graded
    grades = Grades.build("q", fit.grades.scale, ["x"], ["Z"], [2])
    pairs = Comparisons.build("q", ["x"], ["c1"], [1])
    for reference, judgements, words in (
        (build_reference(fit), grades, "Case 'x'.*'Z' is not one of the raters"),
        (build_reference(fit), pairs, "no anchors"),
        (compared[0], grades, "no calibrated raters"),
    ):
        with pytest.raises(InputError, match=words):
            place_cases(reference, judgements)


def test_only_cases_on_one_scale_become_anchors():
    pairs = simulate_comparisons(20, per_case=10)[0].to_frame()
    left, right = [*pairs["left"], "x"], [*pairs["right"], "y"]
    record = Comparisons.build("q", left, right, [*(pairs["choice"] == "left"), 1])
    reference = build_reference(fit_comparisons(record))
    assert len(reference.anchors.names) == 20
    assert "Left out: 2 cases" in repr(reference)
    with pytest.raises(InputError, match="bayes"):
        build_reference(fit_comparisons(record, "map"))


def test_a_decision_from_comparisons_is_in_doubt_under_nine_chances_in_ten():
    rng = np.random.default_rng(0)
    pairs, truth = simulate_comparisons(150, 5, 30)
    seen = truth.severity + rng.normal(0, 1.5, 150)
    reference = build_reference(fit_comparisons(pairs), grades=1 + (seen > -1) + 1 * (seen > 1))
    new, anchor = np.repeat(np.arange(40), 40), rng.integers(150, size=1600)
    score = Choice().simulate(new / 4 - 4 - truth.severity.to_numpy()[anchor], rng)
    judged = Comparisons.build("q", [f"n{n}" for n in new], truth.severity.index[anchor], score)
    placed = place_cases(reference, judged, decision_at=3)
    in_doubt = placed.severity["p_over_line"].between(0.1, 0.9)
    assert 0 < in_doubt.sum() < 40
    assert set(in_doubt.index[in_doubt]) <= set(placed.flagged(ANOTHER_OPINION))


def test_new_cases_are_placed_with_the_studys_ties_and_side_habit(tmp_path):
    rng = np.random.default_rng(0)
    pairs, truth = simulate_comparisons(150, 5, 30, ties=3, side=1.2)
    fit = fit_comparisons(pairs)
    build_reference(fit).save(tmp_path / "scale.zip")
    reference = read_reference(tmp_path / "scale.zip")
    assert f"reliability {fit.summary['reliability']:.2f}" in repr(reference)
    true = rng.normal(0, 2, 100)
    new, anchor = np.repeat(np.arange(100), 20), rng.integers(150, size=2000)
    score = Choice(0, 3).simulate(true[new] - truth.severity.to_numpy()[anchor] + 1.2, rng)
    judged = Comparisons.build("q", new, truth.severity.index[anchor], score)
    table = place_cases(reference, judged).severity
    assert np.mean((table["low"] < true) & (true < table["high"])) > 0.88
    assert np.mean(table["severity"] - true) == pytest.approx(0, abs=0.25)
