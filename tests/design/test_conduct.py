"""Warnings must stay rare among good raters, however often the organiser looks."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom

from panelscale.comparisons.fit import ComparisonFit
from panelscale.comparisons.raters import FALSE_ALARMS
from panelscale.data import Comparisons
from panelscale.design.conduct import check_grades, check_pairs, find_haste, log_evidence


def most_by_chance(studies, rate):
    return binom.ppf(0.999, studies, rate)


def test_the_evidence_is_a_fair_bet():
    tolerated = np.linspace(0.1, 0.6, 8)
    outcomes = np.array(list(product([False, True], repeat=8)))
    chances = np.where(outcomes, tolerated, 1 - tolerated).prod(axis=1)
    wealth = np.exp([log_evidence(events, tolerated) for events in outcomes])
    # The other half is kept for bets that begin later.
    assert chances @ wealth == pytest.approx(0.5)


def test_looking_after_every_answer_keeps_the_level_that_a_plain_test_loses():
    events = np.random.default_rng(0).random((150, 80)) < 0.25
    looks = np.arange(1, 81)
    ours = sum(any(log_evidence(run[:n], 0.25) > np.log(20) for n in looks) for run in events)
    plain = (binom.sf(events.cumsum(axis=1) - 1, looks, 0.25) < 0.05).any(axis=1).sum()
    assert ours <= most_by_chance(150, 0.05) < plain


def simulate_pairs(rng, slopes, habits=0, count=240, cases=40):
    """Raters take turns. The last quarter of each one's pairs repeat earlier ones, swapped."""
    truth, raters, repeats = rng.normal(0, 2.5, cases), len(slopes), count // 4
    every = np.array(np.triu_indices(cases, 1))
    rows = []
    for rater, habit in enumerate(np.broadcast_to(habits, raters)):
        first = rng.permuted(rng.choice(every, count - repeats, False, axis=1), axis=0)
        left, right = np.hstack([first, first[::-1, :repeats]])
        chance = 0.01 + 0.98 * expit(slopes[rater] * (truth[left] - truth[right]) + habit)
        own = {
            "rater": f"r{rater}",
            "left": left.astype(str),
            "right": right.astype(str),
            "value": np.where(rng.random(count) < chance, "left", "right"),
            "reading": 1 + (np.arange(count) >= count - repeats),
            "seconds": rng.lognormal(np.log(3) + rng.normal(0, 0.25), 0.5, count),
        }
        rows.append(pd.DataFrame(own))
    return pd.concat(rows).sort_index(kind="stable").reset_index(drop=True)


def alarms_on_pairs(answers):
    pairs = Comparisons.build(
        "q", answers["left"], answers["right"], answers["value"] == "left", rater=answers["rater"]
    )
    alarms = check_pairs(answers, ComparisonFit(pairs, "bayes"))
    return {(alarm.rater, alarm.kind) for alarm in alarms + find_haste(answers)}


def test_good_raters_of_pairs_are_seldom_warned_of_at_any_look():
    rng, studies = np.random.default_rng(1), 12
    warned = 0
    for _ in range(studies):
        answers = simulate_pairs(rng, rng.uniform(0.7, 1.3, 4))
        warned += any(alarms_on_pairs(answers[:seen]) for seen in range(120, 961, 210))
    assert warned <= most_by_chance(studies, FALSE_ALARMS)


def test_each_bad_habit_is_named_and_only_its_rater():
    rng = np.random.default_rng(2)
    answers = simulate_pairs(rng, [1, 1, 1, 1, 1, 0, 1, -1], [0, 0, 0, 0, 0, 0, 4, 0], count=400)
    tired = (answers["rater"] == "r4") & (answers.index > 0.8 * len(answers))
    answers.loc[tired, "seconds"] = 0.7
    found = alarms_on_pairs(answers)
    assert {rater for rater, _ in found} == {"r4", "r5", "r6", "r7"}
    assert found >= {
        ("r4", "rushes"),
        ("r5", "careless"),
        ("r6", "favours the left"),
        ("r6", "contradicts themselves"),
        ("r7", "reversed"),
    }


def test_a_lone_rater_rushes_only_when_too_quick_to_look():
    def alarms(seconds):
        return find_haste(pd.DataFrame({"rater": "A", "seconds": [seconds] * 30}))

    assert not alarms(0.8)
    assert alarms(0.3)[0].detail == "30 of 30 answers took under 0.5 s"


def simulate_grades(rng, noises, levels, cases=80):
    truth = rng.normal(size=cases)
    cuts = np.linspace(-1.5, 1.5, levels + 1)[1:-1]
    rows = pd.DataFrame(
        product([1, 2], range(cases), range(len(noises))), columns=["reading", "case", "rater"]
    )
    noise = np.array(noises)[rows["rater"]]
    seen = (truth[rows["case"]] + rng.normal(0, noise)) / np.hypot(1, noise)
    return rows.assign(grade=np.searchsorted(cuts, seen))


@pytest.mark.parametrize(
    ("levels", "noises"),
    [(2, [0.4, 0.4]), (5, [0.7, 0.7]), (5, [0.3, 0.4, 0.5, 0.6]), (11, [0.4] * 4)],
)
def test_graders_are_warned_of_only_if_they_contradict_themselves(levels, noises):
    rng, studies = np.random.default_rng(3), 20
    warned = 0
    for _ in range(studies):
        answers = simulate_grades(rng, noises, levels)
        looks = np.linspace(0.55, 1, 6) * len(answers)
        warned += any(check_grades(answers[: int(seen)], levels) for seen in looks)
    assert warned <= most_by_chance(studies, FALSE_ALARMS)
    answers = simulate_grades(rng, [50, *noises[1:]], levels, cases=400)
    assert [alarm[:2] for alarm in check_grades(answers, levels)] == [
        ("0", "contradicts themselves")
    ]
