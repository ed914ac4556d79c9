"""The share of the variance between cases that their estimated severities account for.

It is the squared correlation that the estimates are expected to have with the true severities.
"""

import numpy as np

from panelscale.data import Floats


def reliability(mean: Floats, variance: Floats | float) -> float:
    """var(mean) / (var(mean) + mean(variance)), from each case's posterior.

    `variance` leaves out doubt about the scale's origin and unit, which moves all cases together.
    """
    return float(mean.var() / (mean.var() + np.mean(variance)))


def reliability_of_draws(draws: Floats) -> float:
    """The same from draws (draw, case), which are standardised to remove the origin and unit."""
    standard = (draws - draws.mean(axis=1, keepdims=True)) / draws.std(axis=1, keepdims=True)
    return reliability(standard.mean(axis=0), standard.var(axis=0))
