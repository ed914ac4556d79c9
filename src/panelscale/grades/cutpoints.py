"""The severities at which the panel's grade changes."""

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Indices, Scale
from panelscale.data.readings import first_readings
from panelscale.grades.design import Groups
from panelscale.grades.panel import Panel

_GRID = np.linspace(-5.0, 5.0, 101)
_LEAST_SHARED, _LEAST_VARIANCE = 8, 0.2


def hardly_varies(grades: Grades) -> Flags:
    """The raters whose grades vary far less than other raters' grades of the same cases.

    The model gives them steep slopes and remote thresholds, which would rule a small panel.
    """
    read = first_readings(grades)
    read = read.select(np.bincount(read.case)[read.case] > 1)
    own = read.grade ** np.arange(3.0)[:, None]
    others = [np.bincount(read.case, power)[read.case] - power for power in own]
    # Each is by rater, and then for their own grades and the others'.
    count, total, squares = np.transpose(
        [[np.bincount(read.rater, x, len(read.raters)) for x in whose] for whose in (own, others)],
        (1, 2, 0),
    )
    variance = (squares * count - total**2) / count.clip(1) ** 2
    return (count[:, 0] >= _LEAST_SHARED) & (variance[:, 0] < _LEAST_VARIANCE * variance[:, 1])


def weighted_cutpoints(slope: Floats, threshold: Floats, counts: Floats) -> Floats:
    """In each draw, the median of the raters' thresholds with weights count × slope².

    Poor raters count little, and one odd rater cannot move a median as they would a mean.
    """
    weights, draws, medians = counts * slope**2, np.arange(len(slope)), []
    for at_boundary in np.moveaxis(threshold, -1, 0):
        order = at_boundary.argsort(axis=1)
        below = np.take_along_axis(weights, order, 1).cumsum(axis=1)
        middle = (2 * below < below[:, -1:]).sum(axis=1)
        medians.append(at_boundary[draws, order[draws, middle]])
    return np.column_stack(medians)


def cutpoints_by_group(counts: Floats, groups: Groups, slope: Floats, threshold: Floats) -> Floats:
    """(group, draw, R − 1), each from the group's own raters; NaN where it has none."""
    cutpoints = np.full((groups.case.max() + 1, *threshold[:, 0].shape), np.nan)
    for group in np.unique(groups.rater[counts > 0]):
        own = groups.rater == group
        cutpoints[group] = weighted_cutpoints(slope[:, own], threshold[:, own], counts[own])
    return cutpoints


def crossing_cutpoints(panel: Panel) -> Floats | None:
    """Where neighbouring grades' mean tracelines cross, as in Baldwin et al. (2009).

    The mean is over draws and raters. None if some pair does not cross, or not in order.
    """
    lines = panel.mean_tracelines(_GRID).mean(axis=0)
    crossings = []
    for lower, upper in zip(lines.T[:-1], lines.T[1:], strict=True):
        lead = upper - lower
        rising = np.flatnonzero((lead[:-1] < 0) & (lead[1:] >= 0))
        if not rising.size:
            return None
        # Tails may cross again where both grades have next to no chance.
        step = rising[lower[rising].argmax()]
        crossings.append(np.interp(0.0, lead[step : step + 2], _GRID[step : step + 2]))
    return np.array(crossings) if (np.diff(crossings) > 0).all() else None


def follow_the_cases(cutpoints: Floats, severity: Floats) -> Floats:
    """One set of cut-points, held still relative to the cases in each draw (draw, case).

    The scale's origin and unit vary from draw to draw. Cut-points that stayed behind would turn
    that into doubt about every case's grade.
    """
    origin, unit = severity.mean(axis=1, keepdims=True), severity.std(axis=1, keepdims=True)
    return origin + unit * (cutpoints - origin.mean()) / unit.mean()


def cutpoint_table(scale: Scale, cutpoints: Floats) -> pd.DataFrame:
    """Means and 95% intervals, by the grade that begins there."""
    low, high = np.quantile(cutpoints, [0.025, 0.975], axis=0)
    table = {"cutpoint": cutpoints.mean(axis=0), "low": low, "high": high}
    return pd.DataFrame(table, pd.Index(scale.labels[1:], name="grade"))


def grade_chances(severity: Floats, cutpoints: Floats) -> Floats:
    """Each case's chance of each panel grade (case, R), from matching draws of both."""
    below = [(severity <= cut[:, None]).mean(axis=0) for cut in cutpoints.T]
    return np.diff(np.transpose(below), prepend=0.0, append=1.0)


def chances_by_group(severity: Floats, cutpoints: Floats, group: Indices) -> Floats:
    """The same, with each case held against the cut-points of its `group`."""
    chances = grade_chances(severity, cutpoints[1])
    for other in range(2, len(cutpoints)):
        chances[group == other] = grade_chances(severity[:, group == other], cutpoints[other])
    chances[np.isnan(cutpoints[group, 0, 0])] = np.nan
    return chances
