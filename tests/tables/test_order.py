"""Numbers that are no order, and equal steps that are no grades."""

import numpy as np
import pandas as pd
import pytest

import panelscale as ps
from tests.classified import classify, keeps_its_order, loses_its_order


def is_ordered(table, **options):
    return ps.read_tables(table, **options).records[0].scale.ordered


def test_sound_scales_keep_their_order():
    assert np.mean([keeps_its_order(seed) for seed in range(300)]) >= 0.99


def test_numbered_categories_lose_theirs():
    assert np.mean([loses_its_order(seed, 80, 4, 5) for seed in range(30)]) > 0.9


@pytest.mark.parametrize(
    "labels", ["12345", ["I", "II", "III", "IV", "V"], ["T1", "T2", "T3", "T4"]]
)
def test_an_order_that_was_given_stands(labels):
    table = classify(0, labels=labels)[0].to_frame()
    assert "no nearer than chance" in " ".join(ps.read_tables(table).notes)
    assert not is_ordered(table)
    assert is_ordered(table, scale=[*labels])
    assert ps.read_grades(table).scale.ordered


def test_words_vouch_for_their_order():
    assert is_ordered(classify(0, labels=["none", "mild", "moderate", "severe"])[0].to_frame())


@pytest.mark.parametrize("odd", [lambda grade: 4 - grade, np.random.default_rng(0).permutation])
def test_one_reversed_or_guessing_rater_does_not_cost_a_scale_its_order(odd):
    rng = np.random.default_rng(0)
    grades = (rng.uniform(0, 4, (300, 1)) + rng.normal(0, 0.15, (300, 3))).round().clip(0, 4)
    grades[:, 0] = odd(grades[:, 0])
    table = pd.DataFrame(grades).rename_axis(index="case", columns="rater").stack().rename("grade")
    assert is_ordered(table.reset_index())


@pytest.mark.parametrize(
    ("low", "high", "step", "measured"),
    [
        *[(0, 100, 5, True), (0, 100, 10, True), (0, 10, 0.5, True), (2, 2.8, 0.1, True)],
        *[(120, 135, 1, True), (0, 100, 25, False), (0, 4, 0.5, False), (0, 10, 1, False)],
    ],
)
def test_decimals_and_long_scores_are_measured_even_in_equal_steps(low, high, step, measured):
    values = np.arange(low, high + step / 2, step).round(2).repeat(3)
    table = pd.DataFrame(
        {"case": range(len(values)), "Rater 1": values, "Rater 2": np.roll(values, 1)}
    )
    assert bool(ps.read_tables(table).measurements) == measured
