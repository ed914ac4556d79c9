"""How much error a fit's scores carry."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from panelscale.comparisons.bayes import fit_bayes
from panelscale.comparisons.fit import ComparisonFit
from panelscale.comparisons.hyperparameters import Beta
from panelscale.comparisons.posterior import Posterior
from panelscale.comparisons.ranks import Z
from panelscale.fits.interface import SeverityFit
from panelscale.fits.reliability import reliability

# σ(x) ≈ Φ(x / 1.7): the variance of a rater's own noise in one choice, in logits.
_CHOICE_VARIANCE = 1.7**2
# A feature can be so hard to see that a third or more of its choices are guesses.
ANY_LAPSE = Beta(1.2, 4.0)


@dataclass(frozen=True, eq=False)
class Noise:
    """A score with any prior taken out: the true score plus an error unrelated to it."""

    unshrunk: pd.Series
    variance: float
    reliability: float
    # By how much, in logs, the true scores could be narrower and wider in their unit (95% limits).
    unit_doubt: tuple[float, float] = (0.0, 0.0)
    # The standard error of `variance`, where that comes from how far the raters disagree.
    variance_error: float = 0.0
    # How the score flattens at its ends: its cubic (Hermite) term in the truth, over its linear.
    flattening: float = 0.0

    @classmethod
    def of_posterior(cls, mean: pd.Series, share: float) -> Self:
        """Posterior means are the truth times their reliability, plus error (Kelley's formula)."""
        share = max(share, 1e-9)
        return cls(mean / share, mean.var() * (1 - share) / share**2, share)


def fit_noise(fit: SeverityFit, outcome: object) -> Noise:
    if isinstance(fit, ComparisonFit):
        return comparison_noise(fit, outcome if isinstance(outcome, ComparisonFit) else None)
    table = fit.severity[fit.groups == 1]
    noise = Noise.of_posterior(table["severity"], fit.reliability)
    # The raters' noise is known only from each case's further judgements.
    further = max((table["n"] - 1).sum(), 1)
    return replace(noise, variance_error=noise.variance * np.sqrt(2 / further))


def comparison_noise(fit: ComparisonFit, outcome: ComparisonFit | None = None) -> Noise:
    """Only the Bayesian fit learns its prior from the data, so only its shrinkage can be undone.

    Six comparisons a case can hardly tell lapses from a narrower spread, which leaves a feature's
    unit to the prior. The best guess is the lapse rate of a better measured outcome, unless the
    feature's own comparisons speak against that. The doubt takes in any rate that they allow.
    """
    posterior, scaled = fit.bayes_posterior, fit.groups.to_numpy() == 1
    stretch, doubt = 1.0, Z * posterior.unit_error
    shortest, longest = -doubt, doubt
    if outcome is not None and outcome.bayes_posterior.unit_error < posterior.unit_error:
        proposed = _stretch_for_lapses(posterior, outcome.bayes_posterior)
        stretch = proposed if abs(np.log(proposed)) < doubt else 1.0
        free = fit_bayes(fit.comparisons, fit.graph, ANY_LAPSE)
        longer = np.log(
            np.maximum(free.mean @ posterior.mean / (posterior.mean @ posterior.mean), 1)
        )
        longest = max(longest, longer + np.log1p(Z * free.unit_error))
    mean = pd.Series(posterior.mean[scaled], fit.groups.index[scaled])
    share = reliability(posterior.mean[scaled], posterior.reordering_variance[scaled])
    flattening = _expected_flattening(stretch * posterior.spread, share)
    # Flattened ends hide how far they reach, the more so in a long tail, as of a feature that
    # most cases lack. This rule was chosen by simulation.
    longest += flattening * (1 + abs(posterior.alpha) / np.hypot(1, posterior.alpha))
    return replace(
        Noise.of_posterior(stretch * mean, share),
        unit_doubt=(max(np.log(stretch) - shortest, doubt), max(longest - np.log(stretch), doubt)),
        flattening=flattening,
    )


def _expected_flattening(spread: float, share: float) -> float:
    """A case cannot win more than all its comparisons, so its score flattens as a win rate does.

    The second factor, fitted to simulations, lets that fade as the reliability `share` nears 1.
    """
    of_win_rate = spread**2 / (2 * spread**2 + _CHOICE_VARIANCE) / np.sqrt(6)
    return of_win_rate * np.sqrt(1 - share**4)


def _stretch_for_lapses(own: Posterior, other: Posterior) -> float:
    """The factor on the spread s that gives the same win rates with the other's lapse rate λ.

    Win rates follow severity in proportion to (1 − λ) s / √(2s² + 1.7²).
    """
    attention = (1 - other.choice.lapse) / (1 - own.choice.lapse)
    room = (2 * own.spread**2 + _CHOICE_VARIANCE) * attention**2
    return float(np.sqrt(_CHOICE_VARIANCE / max(room - 2 * own.spread**2, 1e-12)))
