import numpy as np
import pandas as pd
import pytest

import panelscale as ps
from panelscale.grades import cutpoints
from panelscale.grades.panel import Panel


@pytest.mark.parametrize(
    ("slope", "counts", "expected"),
    [([1, 1, 1], [5, 5, 5], 1.0), ([2, 1, 1], [5, 5, 5], 0.0), ([1, 1, 1], [1, 1, 3], 70.0)],
)
def test_the_median_follows_busy_and_precise_raters(slope, counts, expected):
    threshold = np.array([[[0.0], [1.0], [70.0]]])
    assert cutpoints.weighted_cutpoints(np.array([slope]), threshold, np.array(counts)) == expected


def one_rater(slope, threshold):
    threshold = np.array([threshold])
    return Panel(ps.Scale(tuple("abc")), ("A",), np.array([[slope]]), threshold[None], threshold)


def test_a_sharp_raters_tracelines_cross_at_the_thresholds():
    found = cutpoints.crossing_cutpoints(one_rater(5.0, [-1.03, 0.56]))
    assert found == pytest.approx([-1.03, 0.56], abs=0.005)


def test_a_grade_that_is_never_the_likeliest_has_no_crossings():
    assert cutpoints.crossing_cutpoints(one_rater(1.0, [-0.1, 0.1])) is None


def test_moving_the_whole_scale_casts_no_doubt_on_a_grade():
    origin, unit = np.random.default_rng(0).uniform(0.5, 2, (2, 500, 1))
    severity = origin + unit * np.array([-1.0, 0.0, 1.0])
    between = severity.mean(axis=0)[:2] + 0.3
    moving = cutpoints.follow_the_cases(between, severity)
    assert moving.mean(axis=0) == pytest.approx(between)
    assert cutpoints.grade_chances(severity, moving) == pytest.approx(np.eye(3))


@pytest.mark.filterwarnings("ignore::panelscale.ConvergenceWarning")
def test_a_crowds_grades_beat_the_majority_and_are_not_overconfident(reference_data):
    folder = reference_data / "data" / "grades"
    truth = pd.read_csv(folder / "web_truth.csv", dtype=str, index_col="case")["grade"]
    # One short chain. The full fit, and that it converges, is in the benchmarks.
    fit = ps.fit_grades(ps.read_grades(folder / "web.csv"), chains=1, warmup=200, draws=300)
    cases = fit.severity.loc[truth.index]
    right, claimed = cases["grade"] == truth, cases.filter(regex="^p_").max(axis=1)
    # A majority vote gets 68.8% right.
    assert right.mean() >= 0.8
    assert claimed.mean() <= right.mean()
    assert right[~cases["flags"].str.contains("in doubt")].mean() >= 0.9
