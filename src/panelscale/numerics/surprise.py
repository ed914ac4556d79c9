"""How surprising a set of independent judgements is, taken together."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr


def surprise_tail(chances: NDArray, counts: NDArray, group: NDArray) -> NDArray:
    """For each `group` of rows, the chance of judgements at least as surprising as those made.

    `chances` and `counts` are (row, outcome). Surprise S is −Σ log P(outcome), whose cumulant
    function is K(t) = Σ log Σ_r P(r)^(1 − t). Its tail is that of the saddlepoint's signed root,
    √(2 max_t (tS − K(t))).
    """
    surprise = -np.log(np.maximum(chances, 1e-15))
    times, total = counts.sum(axis=1), (counts * surprise).sum(axis=1)
    rate = np.zeros(group.max() + 1)
    for tilt in np.geomspace(0.02, 2.0, 20):
        cumulant = times * np.log(np.exp((tilt - 1) * surprise).sum(axis=1))
        rate = np.maximum(rate, np.bincount(group, tilt * total - cumulant))
    return ndtr(-np.sqrt(2 * rate))
