import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import panelscale as ps
from panelscale.data.candidates import set_aside
from panelscale.report.candidate import chapter
from tests.readers import CUTS, graded, look, record, study


def panel(slope, cases=60, seed=0):
    rng = np.random.default_rng(seed)
    return look(rng.normal(size=cases), np.array([2, 2, 2, 2, slope]), rng)


def test_both_sides_are_held_against_the_same_others():
    wide = np.digitize(panel(2), CUTS).astype(float)
    wide[:10, 4] = np.nan
    ours = ps.judge_candidate(study(record(wide)), "4").table.set_index("measure")
    members, own = wide[10:, :4], wide[10:, 4:]
    theirs = ps.measure_agreement(record(members))["value"]
    assert ours["panel"].tolist() == pytest.approx(
        theirs[["percent", "conger_kappa", "kappa_quadratic"]].tolist()
    )
    assert ours.at["percent", "value"] == pytest.approx(np.mean(members == own))
    chance = np.mean((members.ravel() - own) ** 2)
    assert ours.at["kappa_quadratic", "value"] == pytest.approx(
        1 - np.mean((members - own) ** 2) / chance
    )


def test_an_equal_is_rarely_told_apart():
    studies = (study(graded(panel(2, 40, seed))) for seed in range(80))
    tables = [ps.judge_candidate(data, "4", copies={}).main for data in studies]
    found = pd.concat(tables)
    assert (found["p"] < 0.05).sum() <= binom.ppf(0.99, 80, 0.05)
    assert abs(found["difference"].mean()) < 3 * found["difference"].sem()


@pytest.mark.parametrize("make", [graded, lambda seen: record(seen, levels=0)])
@pytest.mark.parametrize(("slope", "verdict"), [(0.6, "No."), (50, "Yes, and more so.")])
def test_a_worse_or_a_better_one_is_found(make, slope, verdict):
    results = ps.judge_candidate(study(make(panel(slope, 200))), "4")
    assert chapter(results).findings[0].answer.startswith(verdict)


def test_software_in_a_condition_of_its_own_meets_each_panel():
    seen = panel(3)
    alone = graded(seen[:, 4:], "q (alone)", first_rater=4)
    data = study(
        graded(seen[:, :4], "q (a)"),
        graded(seen[:, :3], "q (b)"),
        alone,
        truth=1 * (seen[:, 3] > 0),
    )
    table = ps.judge_candidate(data, "4").table.query("measure == 'auc'")
    assert table["question"].tolist() == ["q (a)", "q (b)"]
    members = ps.measure_accuracy(set_aside(data, "4")).accuracy.query(
        "measure == 'auc' and rater == ''"
    )
    assert table["panel"].tolist() == pytest.approx(members["value"].tolist())


def test_a_panel_of_one_gives_the_agreement_and_the_reason():
    results = ps.judge_candidate(study(graded(panel(2)[:, :2])), "1")
    kappa = ps.measure_agreement(graded(panel(2)[:, :2])).at["kappa_quadratic", "value"]
    assert results.main["value"].item() == pytest.approx(kappa)
    assert "have two members" in chapter(results).findings[0].answer


def test_a_candidate_must_be_a_rater_and_leave_a_panel():
    data = study(graded(panel(2)[:, :2]))
    with pytest.raises(ps.InputError, match="The raters are 0 and 1"):
        ps.judge_candidate(data, "AI")
    with pytest.raises(ps.InputError, match="no panel"):
        ps.judge_candidate(data, ["0", "1"])


def test_analyze_gives_what_it_would_without_the_candidate():
    seen = panel(2, 20)
    seen[0, :4] = np.nan
    whole = ps.analyze(study(record(seen, levels=0)), candidate="4", margin=0.1).tables
    without = ps.analyze(study(record(seen[:, :4], levels=0))).tables
    assert whole.keys() - without.keys() == {"candidate"}
    for name, table in without.items():
        pd.testing.assert_frame_equal(whole[name], table)


def test_a_candidates_pairs_leave_the_panel_too():
    pairs = ps.simulate_comparisons(12, raters=3)[0]
    left = set_aside(ps.data.Dataset("", comparisons={"q": pairs}), "b").comparisons["q"]
    expected = pairs.to_frame().query("rater != 'B'").reset_index(drop=True)
    pd.testing.assert_frame_equal(left.to_frame(), expected)


def test_a_copied_column_does_not_raise_the_bar():
    seen = panel(2)
    ours = ps.judge_candidate(study(graded(seen[:, [0, 1, 2, 3, 4, 0]])), "4")
    pd.testing.assert_frame_equal(ours.table, ps.judge_candidate(study(graded(seen)), "4").table)
    assert "count once" in ours.notes[0]


@pytest.mark.parametrize("long", [True, False])
def test_a_models_probabilities_are_judged_by_their_auc(long):
    seen = panel(2)
    sick, chance = seen[:, 3] > 0, (1 / (1 + np.exp(-seen[:, 4]))).round(3)
    table = pd.DataFrame(1 + np.digitize(seen[:, :3], CUTS), columns=["R1", "R2", "R3"])
    table = table.assign(AI=chance, truth=np.where(sick, "yes", "no")).reset_index(names="case")
    without = ps.measure_accuracy(ps.read_tables(table.drop(columns="AI")))
    if long:
        table = table.melt(["case", "truth"], var_name="rater", value_name="grade")
    data = ps.read_tables(table)
    results = ps.judge_candidate(data, "ai")
    wins = (1 + np.sign(chance[sick, None] - chance[~sick])) / 2
    assert results.table["measure"].tolist() == ["auc"]
    assert results.table["value"].item() == pytest.approx(wins.mean())
    assert "agreement cannot be measured" in chapter(results).findings[0].answer
    pd.testing.assert_frame_equal(
        ps.measure_accuracy(set_aside(data, "AI")).accuracy, without.accuracy
    )
