"""The table with a row for each rater."""

from itertools import pairwise

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.grades import curves
from panelscale.grades.calibrated import Panel, affordable, thin
from panelscale.grades.cases import rank_within
from panelscale.grades.checks import Checks
from panelscale.grades.design import cell_of, inseparable, linked_groups
from panelscale.grades.flags import ONE_GRADE, RANDOM, REVERSED, UNSPLIT, join_flags


def rater_table(
    grades: Grades, with_repeats: Grades, panel: Panel, repeat_correlation: Floats, checks: Checks
) -> pd.DataFrame:
    """`grades` are as fitted; `with_repeats` are as given, before any repeats were separated."""
    most = affordable(panel.threshold[0].size * 4)
    panel, repeat_correlation = panel.thinned(most), thin(repeat_correlation, most)
    count = np.bincount(grades.rater, minlength=len(grades.raters))
    unsplit, group = inseparable(grades), linked_groups(grades).rater

    slope, threshold = panel.slope, panel.threshold
    consistency = curves.overall_consistency(slope, threshold, repeat_correlation[:, None])
    bounds = curves.marginal_bounds(slope, threshold)
    harshness = _above_average(curves.expected_place(bounds), group)
    steepness, location = curves.logistic_approximation(slope, threshold)
    repeats, unchanged = count_repeats(with_repeats)
    boundaries = [f"threshold_{low}_{high}" for low, high in pairwise(grades.scale.labels)]
    marks = {
        REVERSED: checks.reversed,
        RANDOM: checks.random,
        ONE_GRADE: checks.one_grade,
        UNSPLIT: unsplit,
    }
    table = pd.DataFrame(
        {
            "n": count,
            **_with_interval("slope", _shared_by_pairs(slope, unsplit, group)),
            **_with_interval("consistency", _shared_by_pairs(consistency, unsplit, group)),
            "repeats": repeats,
            "repeats_unchanged": unchanged,
            "consistency_observed": unchanged / np.where(repeats > 0, repeats, np.nan),
            **_with_interval("harshness", harshness),
            "harshness_rank": rank_within(pd.Series(harshness.mean(axis=0)), group, "first").array,
            **_with_interval("spread", _above_average(curves.spread_of_grades(bounds), group)),
            "logistic_g": np.median(steepness, axis=0),
            "logistic_h": np.median(location, axis=0),
            **dict(zip(boundaries, threshold.mean(axis=0).T, strict=True)),
            "correlation": checks.correlation,
            "flags": join_flags(marks, group),
        },
        pd.Index(grades.raters, name="rater"),
    )
    return table.assign(group=group) if group.max() > 1 else table


def count_repeats(grades: Grades) -> tuple[Indices, Indices]:
    """For each rater: the readings that repeat a case, and those that match the one before."""
    again = np.diff(cell_of(grades)) == 0
    same = again & (np.diff(grades.grade) == 0)
    rater, raters = grades.rater[1:], len(grades.raters)
    return np.bincount(rater[again], minlength=raters), np.bincount(rater[same], minlength=raters)


def _above_average(draws: Floats, group: Indices) -> Floats:
    """Against the rater's own group; NaN for one who shares no case with anybody."""
    above = np.full_like(draws, np.nan)
    for number in np.flatnonzero(np.bincount(group)[1:] > 1) + 1:
        own = draws[:, group == number]
        above[:, group == number] = own - own.mean(axis=1, keepdims=True)
    return above


def _with_interval(name: str, draws: Floats) -> dict[str, Floats]:
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return {name: draws.mean(axis=0), f"{name}_low": low, f"{name}_high": high}


def _shared_by_pairs(draws: Floats, unsplit: Flags, group: Indices) -> Floats:
    """Two raters who cannot be told apart each get the pair's mean: the rest is the prior's."""
    shared = draws.copy()
    for pair in np.unique(group[unsplit & (np.bincount(group)[group] == 2)]):
        shared[:, group == pair] = draws[:, group == pair].mean(axis=1, keepdims=True)
    return shared
