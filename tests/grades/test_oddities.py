from dataclasses import replace

import numpy as np
import pytest

import panelscale as ps
from panelscale.simulation import simulate_grades

pytestmark = pytest.mark.filterwarnings("ignore::panelscale.ConvergenceWarning")


def quick_fit(grades):
    return ps.fit_grades(grades, chains=1, warmup=150, draws=200)


@pytest.mark.parametrize(
    "design",
    [
        {"cases": 15, "raters": 12, "repeats": 1 / 3},
        {"cases": 40, "raters": 6, "grades": 2, "thresholds": [1.0]},
        {"cases": 60, "raters": 20, "per_case": 6, "grades": 7, "shape": "skewed"},
    ],
)
def test_sound_panels_are_seldom_flagged(design):
    studies = [quick_fit(simulate_grades(**design, seed=seed)[0]).oddities for seed in range(40)]
    # At a rate of 5%, more than 5 of 40 would happen once in 70 tries.
    for flag in ("anomalous", "reversed", "random"):
        assert sum(getattr(checks, flag).any() for checks in studies) <= 5
    assert 0 < np.mean([checks.unusual.mean() for checks in studies]) < 0.05


def test_raters_who_are_alike_are_seldom_said_to_differ():
    panels = [simulate_grades(30, 6, disparity=0, seed=seed)[0] for seed in range(20)]
    tables = [quick_fit(grades).raters for grades in panels]
    apart = "harshness_low > 0 | harshness_high < 0 | spread_low > 0 | spread_high < 0"
    assert sum(table.eval(apart).any() for table in tables) <= 3


def test_faulty_raters_are_named_and_a_noisy_one_is_not():
    grades, _ = simulate_grades(80, 9, slope=[-2, 0, 2, 0.8, 2, 2, 2, 2, 2])
    stuck = replace(grades, grade=np.where(grades.rater == 2, 1, grades.grade))
    flags = quick_fit(stuck).raters["flags"].tolist()
    assert flags == ["reversed", "random", "one grade only"] + [""] * 6


def test_a_case_graded_at_both_ends_is_anomalous():
    grades, _ = simulate_grades(40, 10)
    split = replace(grades, grade=np.where(grades.case == 7, grades.rater % 2 * 3, grades.grade))
    assert np.flatnonzero(quick_fit(split).oddities.anomalous).tolist() == [7]


def test_a_case_whose_second_showing_was_another_picture_is_anomalous():
    grades, _ = simulate_grades(20, 8, repeats=1.0)
    swapped = np.where(grades.case == 3, 3 * (grades.reading - 1), grades.grade)
    assert quick_fit(replace(grades, grade=swapped)).oddities.anomalous[3]


def test_a_slip_is_unusual():
    grades, truth = simulate_grades(40, 6, slope=[2] * 6)
    case = truth.severity.argmax()
    slip = (grades.case == case) & (grades.rater == 0)
    unusual = quick_fit(replace(grades, grade=np.where(slip, 0, grades.grade))).unusual
    row = unusual.set_index(["case", "rater"]).loc[grades.cases[case], "A"]
    assert (row["grade"], row["expected"]) == ("1", "4")
