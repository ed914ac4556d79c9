import numpy as np
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

import panelscale as ps
from panelscale.agreement import assess_agreement
from panelscale.data.readings import count_repeats, repeat_pairs, tally


def test_one_repeat_a_rater_gives_the_kappa_of_the_pooled_table():
    grades, _ = ps.simulate_grades(60, 30, per_case=1, repeats=1.0)
    table = cohens_kappa(tally(*grades.grade.reshape(-1, 2).T, (4, 4)))
    kappa = assess_agreement(grades).within_overall.loc["cohen_kappa"]
    assert kappa["value"] == pytest.approx(table.kappa)
    assert kappa["se"] == pytest.approx(table.std_kappa * np.sqrt(60 / 59))


def test_the_interval_allows_for_raters_who_repeat_the_same_cases():
    design = {"slope": [2.0] * 8, "disparity": 0, "ambiguity": 1.0, "repeats": 1.0}

    def kappa(cases, seed):
        grades, _ = ps.simulate_grades(cases, 8, seed=seed, **design)
        return assess_agreement(grades).within_overall.loc["cohen_kappa"]

    truth = kappa(10_000, 0)["value"]
    covered = [k["low"] <= truth <= k["high"] for k in (kappa(25, seed) for seed in range(1, 81))]
    # At a rate of 95%, fewer than 70 of 80 would happen once in 500 tries.
    assert sum(covered) >= 70


def test_three_readings_are_counted_alike_everywhere():
    grade = [0, 0, 1, 1, 1, 1, 0, 1]
    case, reading = [1, 1, 1, 2, 2, 2, 3, 3], [1, 2, 3, 1, 2, 3, 1, 2]
    grades = ps.Grades.build("q", ps.Scale(("a", "b")), case, ["A"] * 8, grade, reading)
    agreement = assess_agreement(grades)
    assert len(repeat_pairs(grades)[0]) == agreement.repeat_pairs == 7
    assert [count.item() for count in count_repeats(grades)] == [7, 4]
    assert [agreement.unchanged, agreement.within.at["A", "percent"]] == pytest.approx([4 / 7] * 2)
