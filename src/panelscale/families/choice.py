"""A choice between two cases: Bradley and Terry's model, with Rao and Kupper's (1967) ties.

A rater perceives x = lead + logistic noise, where the lead is the left case's severity less the
right's, plus any habit of favouring a side. The answer is left if x > t, right if x < −t, and
otherwise a tie. With chance λ the rater lapses instead, and answers without regard to the cases.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from panelscale.data import Floats
from panelscale.numerics.jit import kernel
from panelscale.numerics.normal import exp_negative, normal_cdf, normal_pdf

# σ(x) ≈ Σ weight·Φ(scale·x), within 5e-5 (Monahan and Stefanski, 1992).
_WEIGHTS = (0.2522, 0.5852, 0.1626)
_SCALES = (0.9079, 0.5778, 0.3640)

# A distribution function and its first two derivatives.
Sigmoid = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Choice:
    """λ and t (one each, or one for each lead), and the share of lapses that end in a tie.

    Where a method takes a `variance`, the lead is known only as a normal and is averaged over.
    """

    lapse: Floats | float = 0.0
    threshold: Floats | float = 0.0
    tie_share: float = 0.0

    def probabilities(self, lead: ArrayLike, variance: ArrayLike | None = None) -> Floats:
        """The chances of right, a tie and left, in three rows: a score's row is twice the score."""
        right, left = (self._win(side * np.asarray(lead), variance) for side in (-1.0, 1.0))
        return np.array([right, (1 - left - right).clip(0) * (self.threshold > 0), left])

    def log_prob(
        self, score: ArrayLike, lead: ArrayLike, variance: ArrayLike | None = None
    ) -> Floats:
        """Of 1 (left), 0 (right) or 0.5 (a tie). With t = 0, a tie is half a win each way."""
        right, tie, left = np.log(self.probabilities(lead, variance).clip(1e-300))
        score = np.asarray(score)
        shared = score * left + (1 - score) * right
        return np.where((score == 0.5) & (self.threshold > 0), tie, shared)

    def simulate(self, lead: ArrayLike, rng: np.random.Generator) -> Floats:
        """A score for each lead."""
        _, tie, left = self.probabilities(lead)
        luck = rng.random(left.shape)
        return 0.5 * (luck < left) + 0.5 * (luck < left + tie)

    def expected_score(self, lead: ArrayLike, variance: ArrayLike | None = None) -> Floats:
        """The chance of left, and half that of a tie."""
        _, tie, left = self.probabilities(lead, variance)
        return left + tie / 2

    def left_if_decided(self, lead: ArrayLike, variance: ArrayLike | None = None) -> Floats:
        """The chance of left, given that the answer is not a tie."""
        right, _, left = self.probabilities(lead, variance)
        return left / (left + right)

    def information(self, lead: Floats, variance: Floats) -> Floats:
        """One answer is expected to shrink the variance of any y by this times cov(y, lead)²."""
        (right, falling), (left, rising) = (
            self._averaged(side * lead, variance) for side in (-1.0, 1.0)
        )
        of_tie = (rising - falling) ** 2 / np.maximum(1 - left - right, 1e-6)
        return rising**2 / left + falling**2 / right + of_tie

    def _win(self, lead: Floats, variance: ArrayLike | None) -> Floats:
        if variance is not None:
            return self._averaged(lead, variance)[0]
        return _with_lapses(expit(lead - self.threshold), (1 - self.tie_share) / 2, self.lapse)

    def _averaged(self, lead: Floats, variance: ArrayLike) -> tuple[Floats, Floats]:
        """The chance of a win, and its derivative in the lead."""
        lead, variance = np.broadcast_arrays(lead - self.threshold, np.asarray(variance, float))
        attentive, density = _logistic_normals(lead.flatten(), variance.flatten())
        chance = _with_lapses(attentive.reshape(lead.shape), (1 - self.tie_share) / 2, self.lapse)
        return chance, (1 - self.lapse) * density.reshape(lead.shape)


def _with_lapses(attentive: Floats, guessed: float, lapse: Floats | float) -> Floats:
    return lapse * guessed + (1 - lapse) * attentive


@kernel
def logistic(x: float) -> Sigmoid:
    """σ(x)."""
    odds = exp_negative(abs(x))
    larger = 1 / (1 + odds)
    value, density = larger if x > 0 else odds * larger, odds * larger * larger
    return value, density, density * (1 - 2 * value)


@kernel
def logistic_normal(mean: float, variance: float) -> Sigmoid:
    """E[σ(x)] for x ~ N(mean, variance), with derivatives in the mean."""
    a = _probit_normal(mean, variance, _WEIGHTS[0], _SCALES[0])
    b = _probit_normal(mean, variance, _WEIGHTS[1], _SCALES[1])
    c = _probit_normal(mean, variance, _WEIGHTS[2], _SCALES[2])
    return a[0] + b[0] + c[0], a[1] + b[1] + c[1], a[2] + b[2] + c[2]


@kernel
def _probit_normal(mean: float, variance: float, weight: float, scale: float) -> Sigmoid:
    slope = 1 / math.sqrt(1 / scale**2 + variance)
    x = slope * mean
    density = weight * slope * normal_pdf(x)
    return weight * normal_cdf(x), density, -density * slope * x


@kernel
def _logistic_normals(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    value, density = np.empty_like(mean), np.empty_like(mean)
    for n in range(len(mean)):
        value[n], density[n], _ = logistic_normal(mean[n], variance[n])
    return value, density


# An answer's chance P, then the derivatives of log P: in the lead twice over, in t and in λ.
Answer = tuple[float, float, float, float, float]


@kernel
def win(past: Sigmoid, lapse: float, tie_share: float) -> Answer:
    """`past` is the sigmoid at the winner's lead less t."""
    return _answer(past, -past[1], (1 - tie_share) / 2, lapse)


@kernel
def tie(past: Sigmoid, short: Sigmoid, lapse: float, tie_share: float) -> Answer:
    """`past` is the sigmoid at the lead less t, and `short` at the lead plus t."""
    between = max(short[0] - past[0], 0.0), short[1] - past[1], short[2] - past[2]
    return _answer(between, short[1] + past[1], tie_share, lapse)


@kernel
def _answer(attentive: Sigmoid, d_threshold: float, guessed: float, lapse: float) -> Answer:
    chance = lapse * guessed + (1 - lapse) * attentive[0]
    inverse = 1 / chance
    heeded = (1 - lapse) * inverse
    gradient = heeded * attentive[1]
    hessian = heeded * attentive[2] - gradient * gradient
    return chance, gradient, hessian, heeded * d_threshold, (guessed - attentive[0]) * inverse
