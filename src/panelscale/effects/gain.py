"""Why do one set of raters agree better than another: more precision, or one use of the scale?

Kappa is worked out for each set's spread of thresholds with each set's slopes, always about the
same mean thresholds. Each cause gets the mean of its two differences (its Shapley value), so the
two add up to the whole gain.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats
from panelscale.families import ordinal
from panelscale.grades.panel import Panel

_POINTS = 24


class Gain(NamedTuple):
    """Draws of the second set's kappa less the first's."""

    precision: Floats
    likeness: Floats


def split_gain(first: Panel, second: Panel, severity: Floats) -> Gain:
    """`severity` is (draw, case), on the panels' draws."""
    cases = np.quantile(severity, (np.arange(_POINTS) + 0.5) / _POINTS, axis=1).T
    panels = first, second
    means = [panel.threshold.mean(axis=1, keepdims=True) for panel in panels]
    (both_first, sharper), (more_alike, both_second) = (
        [
            _kappa(_as_precise(panel, other), (means[0] + means[1]) / 2 - mean, cases)
            for other in panels
        ]
        for panel, mean in zip(panels, means, strict=True)
    )
    return Gain(
        (sharper - both_first + both_second - more_alike) / 2,
        (more_alike - both_first + both_second - sharper) / 2,
    )


def _as_precise(panel: Panel, other: Panel) -> Panel:
    """With the other's slopes, rank for rank. Their mean alone would not do: when the worst raters
    catch up, that too is a gain in precision."""
    ranks = (np.arange(len(panel.raters)) + 0.5) / len(panel.raters)
    slopes = np.exp(np.quantile(np.log(other.slope), ranks, axis=1, method="hazen")).T
    return replace(panel, slope=np.take_along_axis(slopes, panel.slope.argsort().argsort(), 1))


def _kappa(panel: Panel, shift: Floats, cases: Floats) -> Floats:
    """Fleiss' kappa, by draw, with the thresholds shifted."""
    threshold, raters = np.sort(panel.threshold + shift)[:, :, None], len(panel.raters)

    def agreement_and_shares(slope: Floats) -> Floats:
        bounds = ordinal.bounds_of(slope[..., None], threshold, cases[:, None])
        chances = ordinal.probabilities(bounds, panel.slip[:, None, None])
        total = chances.sum(axis=1)
        same = (total**2 - (chances**2).sum(axis=1)).sum(axis=2) / (raters * (raters - 1))
        return np.column_stack([same.mean(axis=1), total.mean(axis=1) / raters])

    figures = panel.over_ambiguity(agreement_and_shares)
    by_chance = (figures[:, 1:] ** 2).sum(axis=1)
    return (figures[:, 0] - by_chance) / (1 - by_chance)
