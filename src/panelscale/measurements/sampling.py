"""How far a mean or a variance may be off, when the patients and not the cases are the sample."""

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from panelscale.agreement.estimate import TAIL
from panelscale.data import Floats, Indices

Z = float(ndtri(1 - TAIL))


def sampling_error(influence: Floats, patient: Indices) -> tuple[float, int]:
    """The standard error of an estimate that each case moves by its `influence`, and its degrees
    of freedom. For a mean of one case a patient, these are the t test's."""
    totals = np.bincount(patient, influence)[np.unique(patient)]
    freedom = len(totals) - 1
    return float(np.sqrt(totals @ totals * len(totals) / freedom)) if freedom else np.nan, freedom


def margin(influence: Floats, patient: Indices) -> float:
    """Half the width of the estimate's 95% interval."""
    error, freedom = sampling_error(influence, patient)
    return error * stdtrit(freedom, 1 - TAIL)


def effective_freedom(
    squares: Floats, shares: Floats | Indices, patient: Indices, nominal: float
) -> float:
    """The degrees of freedom of a mean square, from each case's squares and expected share of them.

    They fall below `nominal` where a patient's cases go together, or a few errors are very large.
    """
    used = shares > 0
    if not squares.sum() > 0:
        return nominal
    influence = squares / squares.sum() - shares / shares.sum()
    relative = margin(influence[used], patient[used]) / Z
    return max(2 / relative**2, 1.0) if nominal * relative**2 > 2 else nominal


def variance_limits(variance: Floats | float, freedom: Floats | float) -> tuple[Floats, Floats]:
    scaled = np.multiply(variance, freedom)
    return scaled / chdtri(freedom, TAIL), scaled / chdtri(freedom, 1 - TAIL)
