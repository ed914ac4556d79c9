"""How each rater departs from the panel, in a habit that raters have to a like degree."""

from typing import NamedTuple, Self

import numpy as np

from panelscale.data import Floats

# The SD between raters is averaged over these values, in units of its exponential prior's mean.
_SDS = np.geomspace(0.03, 16.0, 24)
_LOG_PRIOR = np.log(_SDS) - _SDS


class Departures(NamedTuple):
    """Normal with an unknown SD, and summing to 0: each rater's posterior mean and variance."""

    mean: Floats
    variance: Floats

    @classmethod
    def none(cls, raters: int) -> Self:
        return cls(np.zeros(raters), np.zeros(raters))

    def updated(self, derivatives: Floats, usual_sd: float, damping: float) -> Self:
        """From the gradient and curvature of each rater's log likelihood, in two columns."""
        gradient, curvature = derivatives.T
        if len(gradient) < 2:
            return self
        between = (usual_sd * _SDS[:, None]) ** 2
        shift, variance = gradient + curvature * self.mean, 1 / (curvature + 1 / between)
        total = variance.sum(axis=1, keepdims=True)
        excess = shift - (variance @ shift)[:, None] / total
        mean = variance * excess
        log_evidence = (np.log(variance / between) + mean * excess).sum(axis=1)
        log_weight = _LOG_PRIOR + (log_evidence - np.log(total / between)[:, 0]) / 2
        weight = np.exp(log_weight - log_weight.max())
        weight /= weight.sum()
        target = weight @ mean
        step = target - self.mean
        return type(self)(
            self.mean + step * damping / max(1, np.abs(step).max()),
            weight @ (variance * (1 - variance / total) + (mean - target) ** 2),
        )
