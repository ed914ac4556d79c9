import numpy as np
import pandas as pd
import pytest

import panelscale as ps
from panelscale.grades import cutpoints


def test_busy_and_precise_raters_count_for_more():
    slope, threshold = np.array([2.0, 1.0]), np.array([[0.0], [7.0]])
    assert cutpoints.weighted_cutpoints(slope, threshold, np.array([3, 2])) == pytest.approx([1.0])


def test_a_sharp_raters_tracelines_cross_at_the_thresholds():
    found = cutpoints.crossing_cutpoints(np.array([[5.0]]), np.array([[[-1.03, 0.56]]]))
    assert found == pytest.approx([-1.03, 0.56], abs=0.005)


def test_a_grade_that_is_never_the_likeliest_has_no_crossings():
    assert cutpoints.crossing_cutpoints(np.array([[1.0]]), np.array([[[-0.1, 0.1]]])) is None


def test_moving_the_whole_scale_casts_no_doubt_on_a_grade():
    origin, unit = np.random.default_rng(0).uniform(0.5, 2, (2, 500, 1))
    severity = origin + unit * np.array([-1.0, 0.0, 1.0])
    between = severity.mean(axis=0)[:2] + 0.3
    moving = cutpoints.follow_the_cases(between, severity)
    assert moving.mean(axis=0) == pytest.approx(between)
    assert cutpoints.grade_chances(severity, moving) == pytest.approx(np.eye(3))


def test_a_crowds_grades_beat_the_majority_and_are_not_overconfident(reference_data):
    folder = reference_data / "data" / "grades"
    truth = pd.read_csv(folder / "web_truth.csv", dtype=str, index_col="case")["grade"]
    cases = ps.fit_grades(ps.read_grades(folder / "web.csv")).severity.loc[truth.index]
    right, claimed = cases["grade"] == truth, cases.filter(regex="^p_").max(axis=1)
    # A majority vote gets 68.8% right.
    assert right.mean() == pytest.approx(0.735, abs=0.01)
    assert claimed.mean() == pytest.approx(right.mean(), abs=0.03)
    assert right[~cases["flags"].str.contains("in doubt")].mean() >= 0.9
