from dataclasses import replace

import numpy as np
import pytest

from panelscale import fit_comparisons
from panelscale.comparisons.raters import monitor_raters
from panelscale.data import Comparisons
from panelscale.simulation import simulate_comparisons
from tests.comparisons import studies


def test_each_fault_gets_its_own_flag():
    slope, side = [0, -1] + [1] * 10, [0, 0, 1.2, -1.2] + [0] * 8
    fit = fit_comparisons(simulate_comparisons(600, 12, 36, spread=3, slope=slope, side=side)[0])
    expected = ["careless", "reversed", "favours the left", "favours the right"] + [""] * 8
    assert fit.raters["flags"].tolist() == expected
    assert monitor_raters(fit).equals(fit.rater_flags)


@pytest.mark.parametrize("sides", [{}, {"left": "first"}, {"left": "worse"}], ids=str)
@pytest.mark.parametrize(("score", "flag"), [(1, "favours the left"), (0, "favours the right")])
def test_always_pressing_one_side_is_not_reversing_the_scale(sides, score, flag):
    pairs = studies.study(1, **sides)[0]
    fit = fit_comparisons(replace(pairs, score=np.where(pairs.rater == 0, score, pairs.score)))
    assert fit.rater_flags.loc["0", flag]
    assert not fit.rater_flags["reversed"].any()


def test_good_raters_are_left_alone_and_a_clicker_is_not():
    assert studies.good_raters_flagged(10, 3261) <= 0.05
    assert studies.random_clicker_flagged(4, 3261) == 1


def test_the_monitor_can_be_looked_at_again_and_again():
    assert studies.ever_flagged_while_running(2, looks=8) == 0
    assert studies.ever_flagged_while_running(1, looks=8, slope=[0, 1, 1, 1, 1]) == 1


def test_a_winners_column_is_no_side_habit():
    table = simulate_comparisons(40, 3, 30)[0].to_frame()
    won = table.choice == "left"
    winner, loser = table.left.where(won, table.right), table.right.where(won, table.left)
    raters = fit_comparisons(
        Comparisons.build("q", winner, loser, 1, rater=table.rater, sided=False)
    ).raters
    assert (raters["flags"] == "").all()
    assert raters["left_share"].isna().all()


def test_self_consistency_and_pace():
    left, right = list("abacab"), list("bacabc")
    pairs = Comparisons.build(
        "q", left, right, [1, 0, 1, 1, 1, 1], rater=list("AAAABB"), seconds=[1, 2, 4, 90, 5, 7]
    )
    raters = fit_comparisons(pairs).raters
    assert raters["repeats"].tolist() == [2, 0]
    assert raters["self_consistency"].tolist() == pytest.approx([0.5, np.nan], nan_ok=True)
    assert raters["seconds"].tolist() == [3, 6]
