"""How long a judgement takes."""

import numpy as np

from panelscale.data.arrays import Floats

# Assumed where no times were recorded.
SECONDS_A_COMPARISON, SECONDS_A_GRADE = 6.0, 15.0


def typical_seconds(times: Floats | None) -> float | None:
    """None if no times were recorded."""
    if times is None or not (times > 0).any():
        return None
    # Hours add up from the mean, but an answer after a coffee break is no work.
    timed = times[times > 0]
    return float(np.minimum(timed, 5 * np.median(timed)).mean())
