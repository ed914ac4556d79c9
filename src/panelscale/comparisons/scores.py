"""How well predictions match the choices made."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv, logit

from panelscale.comparisons.graph import Places
from panelscale.comparisons.posterior import Posterior
from panelscale.data import Flags, Floats, Indices
from panelscale.families.choice import Choice

CALIBRATION_EDGES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
MARGIN_STEP = 0.02
# On fewer judgements, held-out scores are mostly noise.
FEWEST_SCORED = 30


def auc(margin: Floats, weight: Floats | None = None) -> float:
    """The area under the ROC curve, from the chosen case's predictor less the other's.

    Each judgement counts once on each side, so the result does not depend on who stood left:
    it is P(margin + margin' > 0) for two judgements, a sum of zero counting half.
    """
    weight = np.ones(len(margin)) if weight is None else np.asarray(weight, float)
    if not weight.any():
        return float("nan")
    return float(np.average(placements(np.asarray(margin, float), weight), weights=weight))


def placements(margin: Floats, count: Floats) -> Floats:
    """Each judgement's share in the AUC, which is their mean."""
    order, ranked, below = rank_margins(margin, count)
    placement = np.empty(len(margin))
    mirrored = -ranked[::-1]
    losing = below[ranked.searchsorted(mirrored)] + below[ranked.searchsorted(mirrored, "right")]
    placement[order[::-1]] = 1 - losing / 2
    return placement


def rank_margins(margin: Floats, count: Floats) -> tuple[Indices, Floats, Floats]:
    """The order of the margins, the margins in it, and the share of choices before each place."""
    order = np.argsort(margin)
    total = np.concatenate([[0], np.cumsum(count[order])])
    return order, margin[order], total / total[-1]


def held_out_margins(posterior: Posterior, score: Floats) -> Floats:
    """The log odds of each choice by severity alone, in steps no finer than a fit's own error.

    An AUC sees only order, so it would make much of a trace of the judgement that was left out.
    """
    margin, variance, chance, *_ = posterior.held_out
    if posterior.habits:
        chance = Choice(posterior.choice.lapse).left_if_decided(margin, variance)
    return np.round(logit(chance.clip(1e-12, 1 - 1e-12)) / MARGIN_STEP) * (2 * score - 1)


def held_out_placements(margin: Floats, count: Floats, pair: Places, first_won: Flags) -> Floats:
    """`placements` for leave-one-out margins.

    Leaving a judgement out tips its pair towards the other answer, so two opposite judgements of
    one pair would always be ordered wrongly. With both left out they tie, and so they count here.
    """
    placement = placements(margin, count)
    again = np.flatnonzero(np.bincount(pair)[pair] > 1)
    answer = 2 * np.unique(pair[again], return_inverse=True)[1] + first_won[again]
    opposed, their_margin = (
        np.bincount(answer ^ 1, count[again] * x, 2 * len(again))[answer]
        for x in (1, margin[again])
    )
    ordered = np.sign(margin[again] * opposed + their_margin)
    placement[again] -= opposed * ordered / (2 * count.sum())
    return placement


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
