"""How much error a fit's scores carry."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from panelscale.comparisons.fit import ComparisonFit
from panelscale.data import Floats
from panelscale.grades.fit import GradesFit

# σ(x) ≈ Φ(x / 1.7): the variance of a rater's own noise in one choice, in logits.
_CHOICE_VARIANCE = 1.7**2


@dataclass(frozen=True, eq=False)
class Noise:
    """A fitted score with its prior taken out: the true score plus an error unrelated to it."""

    unshrunk: pd.Series
    variance: float
    reliability: float
    # The SD of the log of the score's unit: few comparisons leave the length of a logit in doubt.
    unit_error: float = 0.0
    # How the score flattens at its ends: its cubic (Hermite) term in the truth, over its linear.
    flattening: float = 0.0

    @classmethod
    def of_posterior(cls, mean: pd.Series, variance: float) -> Self:
        """Posterior means are the truth times their reliability, plus error (Kelley's formula)."""
        reliability = max(mean.var() / (mean.var() + variance), 1e-9)
        return cls(mean / reliability, variance / reliability, reliability)


def comparison_noise(fit: ComparisonFit, outcome: ComparisonFit | None = None) -> Noise:
    """Only the Bayesian fit learns its prior from the data, so only its shrinkage can be undone.

    Six comparisons a case cannot tell lapses from a narrower spread, which leaves a feature's
    unit to the prior. It takes the lapse rate of a better measured outcome instead, unless its
    own comparisons speak against that, and its doubt grows to take in both readings.
    """
    posterior, scaled = fit.bayes_posterior, fit.groups.to_numpy() == 1
    unit_error, stretch = _unit_error(fit), 1.0
    if outcome is not None and _unit_error(outcome) < unit_error:
        proposed = stretch_for_lapses(
            posterior.spread,
            float(posterior.choice.lapse),
            float(outcome.bayes_posterior.choice.lapse),
        )
        stretch = proposed if abs(np.log(proposed)) < 2 * unit_error else 1.0
    noise = Noise.of_posterior(
        pd.Series(stretch * posterior.mean[scaled], fit.groups.index[scaled]),
        stretch**2 * posterior.own_variance[scaled].mean(),
    )
    flattening = expected_flattening(stretch * posterior.spread, noise.reliability)
    return replace(noise, unit_error=np.hypot(unit_error, np.log(stretch)), flattening=flattening)


def expected_flattening(spread: float, reliability: float) -> float:
    """A case cannot win more than all its comparisons, so its score flattens as a win rate does.

    The second factor, fitted to simulations, lets that fade as the comparisons grow many.
    """
    of_win_rate = spread**2 / (2 * spread**2 + _CHOICE_VARIANCE) / np.sqrt(6)
    return of_win_rate * np.sqrt(1 - reliability**4)


def stretch_for_lapses(spread: float, lapse: float, other_lapse: float) -> float:
    """The factor on the spread s that gives the same win rates with another lapse rate λ.

    Win rates follow severity in proportion to (1 − λ) s / √(2s² + 1.7²).
    """
    room = (2 * spread**2 + _CHOICE_VARIANCE) * ((1 - other_lapse) / (1 - lapse)) ** 2
    return float(np.sqrt(_CHOICE_VARIANCE / max(room - 2 * spread**2, 1e-12)))


def grade_noise(fit: GradesFit) -> Noise:
    """Each draw is standardised first: doubt about origin and unit is common to all cases."""
    mean = fit.severity["severity"].where(fit.groups == 1)
    draws: Floats = fit.draws["severity"].reshape(-1, len(mean))[:, mean.notna()]
    spread = draws.std(axis=1, keepdims=True)
    aligned = (draws - draws.mean(axis=1, keepdims=True)) * (spread.mean() / spread)
    return Noise.of_posterior(mean.dropna(), aligned.var(axis=0).mean())


def _unit_error(fit: ComparisonFit) -> float:
    """How far doubt about the prior stretches all the scores together."""
    mean, drift = fit.bayes_posterior.mean, fit.bayes_posterior.drift
    return float(np.linalg.norm(mean @ drift) / (mean @ mean + 1e-12))
