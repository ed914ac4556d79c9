"""Limits of agreement for each pair of raters (Bland and Altman 1999).

Repeats sharpen the estimates, but the limits are those of one reading against one reading. Their
intervals are Zou's (2013).
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import fdtri

from panelscale.data import Floats, Indices
from panelscale.measurements.cells import Cells
from panelscale.measurements.sampling import effective_freedom, margin, variance_limits
from panelscale.measurements.trends import slope_of
from panelscale.numerics.threads import one_thread

MOST_RATERS, LEAST_SHARED = 40, 3
REACH = 1.96
_SURE = 0.9999
_WITH_INTERVALS = ("bias", "sd", "lower", "upper", "slope")
COLUMNS = [
    *("first", "second", "bias", "sd", "lower", "upper"),
    *(f"{name}_{end}" for name in _WITH_INTERVALS[:4] for end in ("low", "high")),
    *("n", "slope", "slope_low", "slope_high", "slope_p", "drifts", "linked"),
]


def limits_of_agreement(cells: Cells, raters: Sequence[str]) -> pd.DataFrame:
    """Of first − second, for the pairs that share enough cases; of a crowd, among the busiest."""
    busiest = np.sort(np.argsort(-np.bincount(cells.rater), kind="stable")[:MOST_RATERS])
    own = {rater: np.flatnonzero(cells.rater == rater) for rater in busiest}
    rows = []
    with one_thread():
        for first, second in combinations(busiest, 2):
            cases = cells.case[own[first]], cells.case[own[second]]
            shared, one, other = np.intersect1d(*cases, assume_unique=True, return_indices=True)
            if len(np.unique(cells.patient[shared])) >= LEAST_SHARED:
                found = _pair(cells, own[first][one], own[second][other])
                rows.append({"first": raters[first], "second": raters[second], **found})
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"drifts": bool, "linked": bool})
    table["drifts"] &= table["slope_p"] * len(table) < 0.01
    return table


def _pair(cells: Cells, first: Indices, second: Indices) -> dict[str, float]:
    patient, cases = cells.patient[cells.case[first]], len(first)
    difference = cells.mean[first] - cells.mean[second]
    bias = difference.mean()
    squares = (difference - bias) ** 2
    # Each term is a variance and its degrees of freedom. Averaging hid part of each rater's error.
    terms = [
        (
            squares.sum() / (cases - 1),
            effective_freedom(squares, np.ones(cases), patient, cases - 1),
        )
    ]
    least = 0.0
    for own in (first, second):
        if repeats := (again := cells.count[own] - 1).sum():
            error, left = cells.squares[own].sum() / repeats, np.mean(1 / cells.count[own])
            freedom = effective_freedom(cells.squares[own], again, patient, repeats)
            terms.append(((1 - left) * error, freedom))
            least += left * error
    variances, freedoms = np.transpose(terms)
    below, above = (np.linalg.norm(end - variances) for end in variance_limits(variances, freedoms))
    sd, sd_low, sd_high = np.sqrt(variances.sum() + np.array([0, -below, above]))

    half = margin((difference - bias) / cases, patient)
    inward, outward = np.hypot(half, REACH * np.array([sd - sd_low, sd_high - sd]))
    lower, upper = bias - REACH * sd, bias + REACH * sd
    size = (cells.mean[first] + cells.mean[second]) / 2
    slope, slope_margin, p = slope_of(difference, size, patient)
    values = {
        "bias": (bias, bias - half, bias + half),
        "sd": (sd, sd_low, sd_high),
        "lower": (lower, lower - outward, lower + inward),
        "upper": (upper, upper - inward, upper + outward),
        "slope": (slope, slope - slope_margin, slope + slope_margin),
    }
    row = {
        name + end: value
        for name, triple in values.items()
        for end, value in zip(("", "_low", "_high"), triple, strict=True)
    }
    # Independent raters cannot agree better with each other than with themselves.
    linked = least > variances[0] * max(2, fdtri(freedoms[1:].min(initial=1e6), freedoms[0], _SURE))
    linked |= cases >= 10 and difference.std() <= 1e-9 * size.std()
    drifts = _beyond_noise(slope, size, difference)
    return {**row, "n": cases, "slope_p": p, "drifts": drifts, "linked": linked}


def _beyond_noise(slope: float, size: Floats, difference: Floats) -> bool:
    """One rater's being noisier tilts the differences too, but by no more than this; and a tilt
    that accounts for under a tenth of their variance does not matter."""
    tilt = abs(slope) * size.std()
    return bool(2 * tilt * size.std() > difference.var() and tilt**2 > 0.1 * difference.var())
