"""Warnings about raters in a running study. See docs/protocol.md.

Each rests on an e-value: the wealth from betting, answer by answer, against a rater who is good
enough. By Ville's inequality it ever reaches 1/α with chance α at most, however often one looks.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit, logsumexp

from panelscale.comparisons import raters as checks
from panelscale.comparisons.fit import ComparisonFit
from panelscale.data import Flags, Floats
from panelscale.families.choice import Choice

RUSHES, CONTRADICTS = "rushes", "contradicts themselves"
# A hasty answer takes under a third of the others' usual time, or less than it takes to look.
HASTY_SHARE_OF_USUAL, LEAST_LOOK_SECONDS = 1 / 3, 0.5
TOLERATED_HASTE = 0.25
# Two readings are taken to differ at least this share as often as two guesses. A rater may be
# worse than is usual by SLACK of the way to guessing.
USUAL_CHANGE, SLACK = 0.5, 0.25
ONE_GRADE = "always gives one grade"
# No grade of three or more is taken to fit a larger share of the cases than this.
COMMONEST_GRADE = 0.85
# A habit may set in late, so a fresh bet begins after every so many answers.
FRESH_BET = 50


class Alarm(NamedTuple):
    rater: str
    kind: str
    detail: str


def log_evidence(events: Flags, tolerated: Floats | float) -> float:
    """Against each of these events, in their order, having at most its `tolerated` chance."""
    if not len(events):
        return 0.0
    rivals = tolerated + (1 - tolerated) * np.array([[0.2], [0.5], [0.9]])
    gains = np.log(np.where(events, rivals / tolerated, (1 - rivals) / (1 - tolerated)))
    since = gains[:, ::-1].cumsum(axis=1)[:, ::-1][:, ::FRESH_BET]
    bet = np.arange(1, since.shape[1] + 1)
    return float(logsumexp(since - np.log(len(rivals) * bet * (bet + 1))))


def _threshold(answers: pd.DataFrame) -> float:
    return np.log(answers["rater"].nunique() / checks.FALSE_ALARMS)


def find_haste(answers: pd.DataFrame) -> list[Alarm]:
    """`answers` has `rater` and `seconds` for one question, oldest first."""
    by_rater, alarms = answers.groupby("rater")["seconds"], []
    usual, threshold = by_rater.median(), _threshold(answers)
    for rater, seconds in by_rater:
        others = usual.drop(rater).median() if len(usual) > 1 else 0
        limit = max(HASTY_SHARE_OF_USUAL * others, LEAST_LOOK_SECONDS)
        hasty = (seconds < limit).to_numpy()
        if log_evidence(hasty, TOLERATED_HASTE) > threshold:
            detail = f"{hasty.sum():,} of {len(hasty):,} answers took under {limit:.1f} s"
            alarms.append(Alarm(str(rater), RUSHES, detail))
    return alarms


def check_pairs(answers: pd.DataFrame, fit: ComparisonFit) -> list[Alarm]:
    """`answers` are the fit's, oldest first: `rater`, `left`, `right`, `value` and `reading`."""
    alarms = []
    for rater, flags in checks.monitor_raters(fit).iterrows():
        for kind in flags.index[flags]:
            row = fit.raters.loc[rater]
            if kind in (checks.FAVOURS_LEFT, checks.FAVOURS_RIGHT):
                detail = f"chose the left in {row['left_share']:.0%} of {row['n']:,} pairs"
            else:
                detail = f"agreed with the scale in {row['agreement']:.0%} of {row['n']:,} pairs"
            alarms.append(Alarm(str(rater), kind, detail))
    first = answers[answers["reading"] == 1].rename(columns={"left": "right", "right": "left"})
    twice = answers[answers["reading"] == 2].merge(first, on=["rater", "left", "right"])
    if twice.empty:
        return alarms
    chance = fit.probability(twice["left"], twice["right"])
    chance = Choice(checks.TOLERATED_LAPSE).expected_score(checks.TOLERATED_SLOPE * logit(chance))
    # A repeat has its sides swapped, so the same side is the other case.
    twice = twice.assign(
        changed=twice["value_x"] == twice["value_y"], tolerated=2 * chance * (1 - chance)
    )
    return alarms + _find_contradictions(twice, _threshold(answers))


def check_grades(answers: pd.DataFrame, levels: int, ordered: bool = True) -> list[Alarm]:
    """`answers` has `rater`, `case`, `grade` (its place) and `reading`, oldest first.

    A rater may differ from themselves a little more than the others do, or differ from each other.
    """
    places = np.arange(levels)
    # On a long scale a near miss is no contradiction.
    apart = abs(places[:, None] - places) > (levels - 1) // 5 * ordered
    first = answers[answers["reading"] == 1]
    twice = answers[answers["reading"] == 2].merge(first, on=["rater", "case"])
    if twice.empty:
        return []
    twice = twice.assign(changed=apart[twice["grade_x"], twice["grade_y"]])

    def tolerate(rater: str) -> float:
        between = _disagreement(first[first["rater"] != rater], apart)
        within = twice.loc[twice["rater"] != rater, "changed"].mean()
        usual = np.nanmax([between, within, USUAL_CHANGE * apart.mean()])
        return min(usual + SLACK * max(apart.mean() - usual, 0), 0.9)

    tolerated = {rater: tolerate(rater) for rater in twice["rater"].unique()}
    twice = twice.assign(tolerated=twice["rater"].map(tolerated))
    return _find_contradictions(twice, _threshold(answers))


def find_sameness(answers: pd.DataFrame, levels: int) -> list[Alarm]:
    """Runs of one grade through cases that others grade otherwise. `answers` is as above.

    Where two raters differ, either is as likely as the other to be the one who gave that grade,
    however common it is. So each such case doubles the evidence.
    """
    first, alarms = answers[answers["reading"] == 1], []
    others = first.groupby("case")["grade"].transform("size") - 1
    alike = first.groupby(["case", "grade"])["grade"].transform("size") - 1
    # With nobody to compare with, a run says nothing where there are only two answers.
    alone = -np.log(COMMONEST_GRADE) if levels > 2 else 0
    gains = (np.log(2) * (1 - alike / others.where(others > 0))).fillna(alone)
    for rater, grades in first.groupby("rater")["grade"]:
        runs = gains[grades.index].groupby((grades != grades.shift()).cumsum()).agg(["sum", "size"])
        evidence = runs["sum"] - np.log(runs.index * (runs.index + 1.0))
        if evidence.max() > _threshold(answers):
            longest = runs.at[evidence.idxmax(), "size"]
            detail = f"gave the same answer to {longest:,} cases in a row"
            alarms.append(Alarm(str(rater), ONE_GRADE, detail))
    return alarms


def _disagreement(first: pd.DataFrame, apart: Flags) -> float:
    """The share of pairs of raters whose grades of a case are `apart`; 0 without any pairs."""
    case, cases = pd.factorize(first["case"])
    counts = np.zeros((len(cases), len(apart)))
    np.add.at(counts, (case, first["grade"].to_numpy()), 1)
    graded = counts.sum(axis=1)
    return (counts @ apart * counts).sum() / max(graded @ (graded - 1), 1)


def _find_contradictions(twice: pd.DataFrame, threshold: float) -> list[Alarm]:
    return [
        Alarm(
            str(rater),
            CONTRADICTS,
            f"changed their answer in {own['changed'].sum():,} of {len(own):,} hidden repeats",
        )
        for rater, own in twice.groupby("rater")
        if log_evidence(own["changed"].to_numpy(), own["tolerated"].to_numpy()) > threshold
    ]
