"""Whether a new case's judgements fit any one severity."""

import numpy as np
from scipy.special import logsumexp, ndtr

from panelscale.data import Floats

# An upper bound, since the severity is fitted to the same judgements.
_FALSE_ALARMS = 0.05
_TILTS = np.geomspace(0.02, 2.0, 20)[:, None, None]


def too_surprising(chances: Floats, counts: Floats) -> bool:
    """`chances` of each (judge, outcome) at the case's severity, and how often each came up.

    The tail of the total surprise, −Σ log P, is that of its saddlepoint's signed root.
    """
    surprise = -np.log(np.maximum(chances, 1e-15))
    cumulant = logsumexp((_TILTS - 1) * surprise, axis=2) @ counts.sum(axis=1)
    rate = np.max(_TILTS.ravel() * np.sum(counts * surprise) - cumulant, initial=0.0)
    return bool(ndtr(-np.sqrt(2 * rate)) < _FALSE_ALARMS)
