"""Grades, cases and raters that do not behave as the model expects.

The checks hold the parameters at their central values. Averaging over draws instead would blur
every rater by the uncertain origin and unit of the scale, which severities and thresholds share.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.data.readings import cell_of, is_first_reading, tally
from panelscale.families import ordinal
from panelscale.fits.draws import affordable, thin
from panelscale.grades.curves import normalised
from panelscale.grades.panel import Panel
from panelscale.numerics.surprise import surprise_tail

# The most that the chance may be of any false flag of one kind in a whole study.
FALSE_ALARMS = 0.05
# A grade is unusual when one so high, or so low, had less than this chance.
UNUSUAL = 0.025

# A rater is tolerated whose correlation with the others is this share of the typical one.
_TOLERATED = 0.75
_FEWEST_CASES = 8
_GRADES_AT_ONCE = 20_000
_GRID = np.linspace(-4.5, 4.5, 91)


@dataclass(frozen=True, eq=False)
class Oddities:
    """The model's checks of each grade, case and rater."""

    # By grade: the grade expected from the other raters, and the chance of one so far from it.
    expected: Indices
    tail: Floats
    # By case.
    anomalous: Flags
    # By rater: the correlation of their grades with the severities that the others give.
    correlation: Floats
    reversed: Flags
    random: Flags
    one_grade: Flags

    @property
    def unusual(self) -> Flags:
        return self.tail < UNUSUAL


def find_oddities(
    grades: Grades, panel: Panel, severity: Floats, ambiguity: Floats, tie_break: Flags
) -> Oddities:
    """`severity` and `ambiguity` hold the draws that match the panel's."""
    slope, threshold = _rater_without_each_grade(grades, panel, severity, ambiguity)
    # As a panel with a rater for each grade.
    each = replace(panel.typical(), slope=slope[None], threshold=threshold[None])

    def predict(mean: Floats, variance: Floats | float) -> Floats:
        return each.over_ambiguity(
            lambda slope: ordinal.probabilities(
                (threshold - mean[:, None]) / np.sqrt(variance + slope[0] ** -2.0)[:, None],
                each.slip,
            )
        )

    anomalous = _anomalous(grades, predict(severity.mean(axis=0)[grades.case], 0.0))
    by_others, variance = _severity_by_others(grades, panel)
    chances = predict(by_others, variance)
    at_most = chances.cumsum(axis=1)
    tail = np.minimum(at_most, 1 - at_most + chances)[np.arange(len(grades)), grades.grade]

    correlation, count = _correlation_with_others(grades, by_others, tie_break)
    backwards, unrelated = _judge_raters(correlation, count, _worth(grades))
    constant, one_grade = _one_grade_only(grades.select(~tie_break))
    return Oddities(
        expected=(at_most < 0.5).sum(axis=1),
        tail=tail,
        anomalous=anomalous,
        correlation=np.where(constant | (count < 3), np.nan, correlation),
        reversed=backwards,
        random=unrelated & ~constant,
        one_grade=one_grade,
    )


def _rater_without_each_grade(
    grades: Grades, panel: Panel, severity: Floats, ambiguity: Floats
) -> tuple[Floats, Floats]:
    """For each grade, its rater's slope and thresholds had that grade been left out of the fit.

    A wild grade makes its rater look noisier, and so hides itself. To first order, leaving it out
    moves a parameter by minus the parameter's posterior covariance with its log likelihood.
    """
    draws = thin(np.arange(len(severity)), affordable(len(grades) * len(grades.scale)))
    parameters = np.dstack([np.log(panel.slope[draws]), panel.threshold[draws]])
    influence = np.zeros((len(grades), parameters.shape[2]))
    for draw, deviation in zip(draws, parameters - parameters.mean(axis=0), strict=True):
        of_raters = panel.slope[draw, grades.rater], panel.threshold[draw, grades.rater]
        of_cases = severity[draw, grades.case], ambiguity[draw, grades.case]
        fit = ordinal.log_prob(
            ordinal.bounds_of(*of_raters, *of_cases), grades.grade, panel.slip[draw]
        )
        influence += deviation[grades.rater] * fit[:, None]
    without = np.median(parameters, axis=0)[grades.rater] - influence / len(draws)
    return np.exp(without[:, 0]), np.sort(without[:, 1:], axis=1)


def _severity_by_others(grades: Grades, panel: Panel) -> tuple[Floats, Floats]:
    """For each grade, the mean and variance of its case's severity from the other raters alone."""
    lines = panel.typical().tracelines(_GRID)[0].swapaxes(1, 2)
    evidence = np.log(lines.reshape(-1, len(_GRID)).clip(1e-300))
    kind, witness = grades.rater * len(grades.scale) + grades.grade, np.array(panel.witness)
    cell = cell_of(replace(grades, rater=witness[grades.rater]))
    # One rater's readings of a case count as one witness between them.
    share = 1 / np.bincount(cell)[cell]
    by_case = csr_array((share, (grades.case, kind)), (len(grades.cases), len(evidence)))
    by_cell = csr_array((share, (cell, kind)), (cell.max() + 1, len(evidence)))
    everyone = by_case @ evidence - _GRID**2 / 2
    moments = [
        normalised(everyone[grades.case[rows]] - by_cell[cell[rows]] @ evidence)
        @ np.column_stack([_GRID, _GRID**2])
        for rows in np.array_split(np.arange(len(grades)), len(grades) // _GRADES_AT_ONCE + 1)
    ]
    mean, square = np.concatenate(moments).T
    return mean, np.maximum(square - mean**2, 0.0)


def _anomalous(grades: Grades, chances: Floats) -> Flags:
    """The cases with a showing whose grades are too surprising for the case's severity.

    A showing holds one grade from each rater, so its grades are independent.
    """
    readings = grades.reading.max() + 1
    showings, showing = np.unique(grades.case * readings + grades.reading, return_inverse=True)
    given = np.eye(len(grades.scale))[grades.grade]
    too_surprising = surprise_tail(chances, given, showing) < FALSE_ALARMS / len(showings)
    return np.isin(np.arange(len(grades.cases)), showings[too_surprising] // readings)


def _correlation_with_others(
    grades: Grades, by_others: Floats, tie_break: Flags
) -> tuple[Floats, Indices]:
    """For each rater, over the first readings of shared cases: a correlation, and their number.

    Cases that others disagreed on are too alike to show one."""
    first = is_first_reading(grades) & ~tie_break
    shared = first & (np.bincount(grades.case, first)[grades.case] > 1)
    rater, raters = grades.rater[shared], len(grades.raters)
    count = np.bincount(rater, minlength=raters)
    x, y = (
        values - np.bincount(rater, values, raters)[rater] / count[rater]
        for values in (grades.grade[shared], by_others[shared])
    )
    xy, xx, yy = (np.bincount(rater, product, raters) for product in (x * y, x * x, y * y))
    return xy / np.sqrt(np.maximum(xx * yy, 1e-12)), count


def _worth(grades: Grades) -> float:
    """What a case is worth to a correlation: where one grade dominates, only the others tell."""
    return min(1.0, 2 * (1 - np.bincount(grades.grade).max() / len(grades)))


def _judge_raters(correlation: Floats, count: Indices, worth: float) -> tuple[Flags, Flags]:
    """Who runs against the others; and who is far below them with no sign of following them."""
    judged = count >= _FEWEST_CASES
    if not judged.any():
        return judged, judged
    fisher = np.arctanh(correlation.clip(-0.999, 0.999))
    error = 1 / np.sqrt(np.maximum(count - 3, 1))
    z = -ndtri(FALSE_ALARMS / judged.sum())
    backwards = judged & (fisher + z * error < 0)
    most = fisher + z / np.sqrt(np.maximum(worth * count - 3, 1))
    sound = judged & ~backwards
    typical = np.median(correlation[sound]) if sound.any() else 0.0
    follows = fisher - 2 * error > 0.1
    return backwards, sound & ~follows & (most < np.arctanh(_TOLERATED * typical))


def _one_grade_only(grades: Grades) -> tuple[Flags, Flags]:
    """Who never varies; and who does so over enough cases that the others would have."""
    used = tally(grades.rater, grades.grade, (len(grades.raters), len(grades.scale)))
    count, others = used.sum(axis=1), used.sum(axis=0) - used
    share = others[np.arange(len(used)), used.argmax(axis=1)] / others.sum(axis=1).clip(1)
    unlikely = share**count < FALSE_ALARMS / len(used)
    constant = used.max(axis=1) == count
    return constant, constant & (count >= _FEWEST_CASES) & unlikely
