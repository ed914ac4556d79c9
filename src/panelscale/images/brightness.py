"""Where white lies in a picture that does not say."""

import numpy as np

# Fewer shades than this are a drawing, in which every shade is meant.
_LEAST_SHADES = 64
_LARGEST_LABEL, _FRINGE, _GAP = 0.1, 0.005, 1.05


def brightest(values: np.ndarray, counts: np.ndarray) -> float:
    """The highest of the `values` from 0 up, of which there are `counts`, less labels and specks.

    A label is the one highest value, with a fringe where it was smoothed. The picture proper goes
    on from the bulk of its pixels for as long as no gap sets the next value apart.
    """
    order = np.argsort(values)
    values, counts = values[order][counts[order] > 0], counts[order][counts[order] > 0]
    if len(values) < _LEAST_SHADES or counts[-1] > _LARGEST_LABEL * counts.sum():
        return float(values[-1])
    below = counts[:-1].cumsum()
    rest = values[np.searchsorted(below, (1 - _FRINGE) * below[-1]) :]
    apart = (rest[1:] > _GAP * rest[:-1]) | (rest[1:] > 2 * rest[0])
    return float(rest[apart.argmax()] if apart.any() and rest[0] > 0 else rest[-1])
