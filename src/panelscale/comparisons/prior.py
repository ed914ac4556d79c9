"""The prior of severities under `bayes`: a skew normal (Azzalini, 1985), or one for each cluster.

Each has its own SD and they share the shape α. Their coordinates come first among the
hyperparameters: the gaps between clusters, their weights, their SDs, and the skew.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from panelscale.comparisons.hyperparameters import Chi, Hyperparameters, Normal
from panelscale.data import Floats
from panelscale.numerics.jit import kernel
from panelscale.numerics.normal import PDF_AT_ZERO, mills_fraction, normal_cdf, normal_pdf

SPREAD = Chi(3.0, 2)
# The coordinate is atanh(skewness / its upper limit). This prior gives α an SD of about 3.
SKEW = Normal(0.75, (-3.5, 3.5))
GAP, CLUSTER_WEIGHT, CLUSTER_SPREAD = Chi(3.0, 2), Normal(1.0), Chi(1.5)

# Each further cluster must add this much to the log evidence of the average case.
MOST_CLUSTERS, FEWEST_CASES, LEAST_GAIN = 4, 20, 0.03
_SIDES = 0.5 - np.tri(MOST_CLUSTERS)
# Clusters are sought among this many cases, in this many steps.
_SAMPLE, _STEPS = 500, 8
# A skew normal's skewness is (4 − π)/2 · offset³, its offset being (mean − location) / SD.
_LARGEST_OFFSET = math.sqrt(2 / (math.pi - 2))


class Tilted(NamedTuple):
    """Each case under the prior times exp(shift·θ − precision·θ²/2).

    `gradient` has a row for each of the prior's coordinates: the derivatives of `log_mass`.
    """

    mean: Floats
    variance: Floats
    log_mass: Floats
    gradient: Floats


@dataclass(frozen=True, eq=False)
class Prior:
    gap: Floats
    weight: Floats
    sd: Floats
    skew: float

    @classmethod
    def at(cls, hyper: Hyperparameters) -> Self:
        sd = hyper.every("spread")
        odds = np.exp(hyper.every("weight")) if len(sd) > 1 else np.ones(1)
        return cls(hyper.every("gap"), odds / odds.sum(), sd, hyper["skew"])

    @cached_property
    def size(self) -> int:
        """Its number of coordinates."""
        return 3 * len(self.sd) if len(self.gap) else 2

    @cached_property
    def alpha(self) -> float:
        offset = self._offset
        return offset / math.sqrt(2 / math.pi * (1 - (offset / _LARGEST_OFFSET) ** 2))

    @cached_property
    def variance(self) -> float:
        centre = self.gap @ self._sides
        return float(self.weight @ (self.sd**2 + (centre - self.weight @ centre) ** 2))

    def tilt(self, precision: Floats, shift: Floats) -> Tilted:
        centres = self.gap @ self._sides
        parts = _tilt(precision, shift, centres, self.sd, self._offset, self.alpha)
        if not len(self.gap):
            return Tilted(parts[0, 0], parts[1, 0], parts[2, 0], parts[4:, 0])
        means, variances, log_masses, d_centre, d_log_sd, d_skew = parts
        largest = log_masses.max(axis=0)
        share = self.weight[:, None] * np.exp(log_masses - largest)
        mass = share.sum(axis=0)
        share /= mass
        mean = (share * means).sum(axis=0)
        gradient = [
            self.gap[:, None] * (self._sides @ (share * d_centre)),
            share - self.weight[:, None],
            share * d_log_sd,
            (share * d_skew).sum(axis=0),
        ]
        variance = (share * (variances + (means - mean) ** 2)).sum(axis=0)
        return Tilted(mean, variance, largest + np.log(mass), np.vstack(gradient))

    @cached_property
    def _sides(self) -> Floats:
        """(gap, cluster): how a cluster moves as a gap widens."""
        return _SIDES[: len(self.gap), : len(self.sd)]

    @cached_property
    def _offset(self) -> float:
        # The derivative of α is infinite at exactly 0.
        skewness = math.copysign(max(abs(math.tanh(self.skew)), 1e-4), self.skew)
        return _LARGEST_OFFSET * math.cbrt(skewness)


def find_clusters(prior: Prior, precision: Floats, shift: Floats) -> Hyperparameters | None:
    """Distinct clusters, if they explain the cases' cavities better than `prior` does.

    Cavities from a fit with one cluster understate the gain, so the penalty for each further
    cluster is Schwarz's for a single parameter.
    """
    sample = np.flatnonzero(precision > 1e-6)[:: len(precision) // _SAMPLE + 1]
    if len(sample) < FEWEST_CASES:
        return None
    cavities = precision[sample], shift[sample]
    single = prior.tilt(*cavities)
    best, found = single.log_mass.sum(), None
    for count in range(2, MOST_CLUSTERS + 1):
        hyper, origin = _first_guess(single.mean, count)
        moved = cavities[0], cavities[1] - cavities[0] * origin
        of_origin = origin * (moved[1].sum() + origin * cavities[0].sum() / 2)
        for _ in range(_STEPS):
            rows, (gradient, curvature) = Prior.at(hyper).tilt(*moved).gradient, hyper.derivatives
            step = hyper.newton_step(
                gradient + rows.sum(axis=1), rows @ rows.T + np.diag(curvature)
            )
            hyper = hyper.at(hyper.coordinates + 0.7 * step)
        mixture = Prior.at(hyper)
        penalty = (count - 1) * max(math.log(len(sample)) / 2, LEAST_GAIN * len(sample))
        score = mixture.tilt(*moved).log_mass.sum() + of_origin - penalty
        # Ashman's criterion for a dip between neighbours.
        distinct = (mixture.gap > 2 * np.hypot(mixture.sd[1:], mixture.sd[:-1])).all()
        if distinct and score > best:
            best, found = score, hyper
    return found


def _first_guess(severity: Floats, count: int) -> tuple[Hyperparameters, float]:
    """Clusters by k-means, and the middle of the outermost two."""
    ordered = np.sort(severity)
    sums = np.concatenate([[0], ordered.cumsum()])
    centre = np.linspace(ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 20], count)
    for _ in range(6):
        ends = np.r_[0, ordered.searchsorted((centre[1:] + centre[:-1]) / 2), len(ordered)]
        size = np.diff(ends)
        centre = np.where(size > 0, np.diff(sums[ends]) / size.clip(1), centre)
    gap = np.diff(centre).clip(1e-3)
    hyper = Hyperparameters.of(
        gap=(GAP, gap),
        weight=(CLUSTER_WEIGHT, np.log((size + 1) / (size + 1).mean())),
        spread=(CLUSTER_SPREAD, np.full(count, gap.mean() / 5)),
        skew=(SKEW, 0.0),
    )
    return hyper, (centre[0] + centre[-1]) / 2


@kernel
def _tilt(
    precision: Floats, shift: Floats, centres: Floats, sds: Floats, offset: float, alpha: float
) -> Floats:
    """With θ = location + scale·z, the product is a normal in z times Φ(α·z).

    By cluster and case: the mean, the variance, the log mass, and that last one's derivatives in
    the cluster's centre, in its log SD and in the skew.
    """
    share = offset / _LARGEST_OFFSET
    d_offset_d_skew = _LARGEST_OFFSET * (1 - share**6) / (3 * share**2)
    d_alpha_d_offset = alpha / (offset * (1 - share**2))
    result = np.empty((6, len(sds), len(shift)))
    for cluster, (centre, sd) in enumerate(zip(centres, sds)):  # noqa: B905
        location, scale = centre - sd * offset, sd * math.sqrt(1 + offset**2)
        for case in range(len(shift)):
            p, h = precision[case], shift[case]
            z_variance = 1 / max(1 + p * scale**2, 0.1)
            z_mean = z_variance * scale * (h - p * location)
            flatten = 1 / math.sqrt(1 + alpha**2 * z_variance)
            edge = alpha * flatten * z_mean
            top, bottom = mills_fraction(abs(edge))
            # Φ(edge) = mass·exp(−exponent), which stays finite far into the lower tail.
            mass = PDF_AT_ZERO * top / bottom if edge < 0 else normal_cdf(edge)
            exponent = edge**2 / 2 if edge < 0 else 0.0
            hazard = (PDF_AT_ZERO if edge < 0 else normal_pdf(edge)) / mass
            reach = z_variance * alpha * flatten
            mean = location + scale * (z_mean + reach * hazard)
            variance = scale**2 * (z_variance - reach**2 * hazard * (edge + hazard))
            gaussian = location * (h - p * location / 2) + z_mean**2 / (2 * z_variance)

            d_location = h - p * mean
            d_log_scale = d_location * (mean - location) - p * variance
            d_alpha = hazard * z_mean * flatten**3
            d_offset = d_log_scale * offset / (1 + offset**2) - d_location * sd
            row = result[:, cluster, case]
            row[0], row[1] = mean, variance
            row[2] = gaussian + math.log(2 * mass * math.sqrt(z_variance)) - exponent
            row[3], row[4] = d_location, d_log_scale - d_location * sd * offset
            row[5] = (d_offset + d_alpha * d_alpha_d_offset) * d_offset_d_skew
    return result
