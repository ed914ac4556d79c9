"""How well predictions match the choices made."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from panelscale.comparisons.graph import Places
from panelscale.data import Flags, Floats

CALIBRATION_EDGES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)


def auc(margin: Floats, weight: Floats | None = None) -> float:
    """The area under the ROC curve, from the chosen case's predictor less the other's.

    Each judgement counts once on each side, so the result does not depend on who stood left:
    it is P(margin + margin' > 0) for two judgements, a sum of zero counting half.
    """
    order = np.argsort(margin)
    margin = np.asarray(margin, float)[order]
    weight = np.ones(len(margin)) if weight is None else np.asarray(weight, float)[order]
    below = np.concatenate([[0.0], weight.cumsum()])
    if below[-1] == 0:
        return float("nan")
    mirrored = -margin[::-1]
    losing = (
        below[margin.searchsorted(mirrored, "left")] + below[margin.searchsorted(mirrored, "right")]
    )
    return float(1 - weight[::-1] @ losing / (2 * below[-1] ** 2))


def held_out_auc(margin: Floats, count: Floats, pair: Places, first_won: Flags) -> float:
    """`auc` for leave-one-out margins.

    Leaving a judgement out tips its pair towards the other answer, so two opposite judgements of
    one pair would always be ordered wrongly. With both left out they tie, and so they count here.
    """
    wins, losses = (np.bincount(pair, count * side) for side in (first_won, ~first_won))
    on_wins, on_losses = (
        np.bincount(pair, count * side * margin) for side in (first_won, ~first_won)
    )
    ordered = np.sign(on_wins * losses + on_losses * wins)
    return auc(margin, count) - float((wins * losses) @ ordered / count.sum() ** 2)


def log_loss(chance: Floats, score: Floats) -> Floats:
    """Each judgement's loss in nats, given the chance of `left`. A coin loses 0.693."""
    chance = chance.clip(1e-12, 1 - 1e-12)
    return -(score * np.log(chance) + (1 - score) * np.log1p(-chance))


def calibrate(chance: Floats, score: Floats, count: Floats) -> pd.DataFrame:
    """By band of confidence, how often the favourite was expected to win, and how often it did."""
    confidence = np.maximum(chance, 1 - chance)
    favourite_won = np.where(chance == 0.5, 0.5, np.where(chance > 0.5, score, 1 - score))
    band = np.digitize(confidence, CALIBRATION_EDGES[1:-1])
    n, expected, won = (np.bincount(band, count * x) for x in (1, confidence, favourite_won))
    n, expected, won = n[n > 0], expected[n > 0], won[n > 0]
    # Jeffreys' interval, which reaches the end of the scale when the observations do.
    low, high = (betaincinv(won + 0.5, n - won + 0.5, level) for level in (0.025, 0.975))
    return pd.DataFrame(
        {
            "predicted": expected / n,
            "observed": won / n,
            "low": np.minimum(low, won / n),
            "high": np.maximum(high, won / n),
            "n": n.round().astype(int),
        }
    )
