"""Averaging over the hyperparameters, without which intervals are too narrow."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from panelscale.comparisons.propagation import settle_at
from panelscale.comparisons.sweep import Sweep
from panelscale.data import Floats

MOST_NEWTON_STEPS = 15
# The spacing of points along the line, in SDs; how far the log posterior falls before it ends.
SPACING, DEPTH, MOST_POINTS = 1.0, 4.0, 12
# The means are taken as linear if doubt adds less than this share to their variance.
SLIGHT = 0.03


@dataclass(frozen=True, eq=False)
class Peak:
    """The hyperparameters' mode, and their covariance as `root`·`root`'.

    `drift` holds the derivatives of the centred means along `root`'s columns. The coordinate that
    moves them most changes along the first column only.
    """

    sweep: Sweep
    root: Floats
    drift: Floats
    settled: bool


@dataclass(frozen=True, eq=False)
class Average:
    """What averaging makes of `Sweep.summary`, and then by case of the severities.

    `widening` multiplies the variance at the mode; `drift`·`drift`' is the covariance of the
    means; `third` is the third cumulant that the averaging adds.
    """

    summary: Floats
    mean: Floats
    widening: Floats | float
    drift: Floats
    third: Floats | float


def find_peak(sweep: Sweep) -> Peak:
    """Newton's method on the hyperparameters, with the sites settled anew at every point.

    The sites follow the prior, so the posterior is flatter than it looks from fixed cavities:
    far flatter with adaptive pairs, or with few cases judged many times.
    """
    centre, hyper = sweep.model.graph.centre, sweep.state.hyper
    here, longest = hyper.coordinates, hyper.longest_step
    sd = np.minimum(2 / np.sqrt(sweep.derivatives[1].diagonal()), longest)
    for number in range(MOST_NEWTON_STEPS):
        sweep, settled = settle_at(here, sweep, sd)
        here, gradient = sweep.state.hyper.coordinates, sweep.derivatives[0]
        steps = np.where(here > hyper.bounds.mean(axis=0), -0.7, 0.7) * np.minimum(sd, longest)
        d_mean, curvature = [], []
        for there in here + np.diag(steps):
            other = settle_at(there, sweep, sd)[0]
            d_mean.append(centre(other.mean - sweep.mean))
            curvature.append(gradient - other.derivatives[0])
        covariance = _invert(np.array(curvature).T / steps, sweep.state.hyper.derivatives[1])
        step, guessed, sd = covariance @ gradient, sd, np.sqrt(covariance.diagonal())
        if step @ gradient < 0.15 and (sd < 4 * guessed).all():
            break
        # Later steps are shorter, so that the search cannot hop to and fro for ever.
        step /= max(1 + number // 4, *np.abs(step) / longest)
        here = here + step
    root = np.linalg.cholesky(covariance).astype(float)
    drift = np.array(d_mean).T / steps @ root
    lead = np.argmax(np.linalg.norm(drift @ root.T, axis=0) / sd)
    turn = np.linalg.qr(root[lead, :, None], mode="complete")[0]
    return Peak(sweep, root @ turn, drift @ turn, settled and float(step @ gradient) < 1)


def _invert(curvature: Floats, of_prior: Floats) -> Floats:
    """The covariance, held to little more than the prior's in any direction."""
    scale = np.outer(of_prior, of_prior) ** -0.5
    values, vectors = np.linalg.eigh((curvature + curvature.T) / 2 * scale)
    return (vectors / np.maximum(values, 0.7)) @ vectors.T * scale


def linearise(peak: Peak) -> Average:
    """With many cases, the means are linear in the hyperparameters over their plausible range."""
    sweep = peak.sweep
    return Average(sweep.summary, sweep.model.graph.centre(sweep.mean), 1.0, peak.drift, 0.0)


class _Point(NamedTuple):
    log_posterior: float
    summary: Floats
    mean: Floats
    variance: Floats


def integrate(peak: Peak) -> Average:
    """A sum along the ridge of the coordinate that moves the means most; the rest are linear."""
    if np.mean(peak.drift[:, 0] ** 2 / peak.sweep.variance) < SLIGHT:
        return linearise(peak)
    # In a tiny study log s has a long lower tail and a sharp upper edge, which long strides miss.
    stride = SPACING * peak.root[:, 0]
    stride /= max(1, *np.abs(stride) / peak.sweep.state.hyper.longest_step)
    middle = _point(0.0, settle_at(peak.sweep.state.hyper.coordinates, peak.sweep)[0])
    across = peak.root[:, 1:] @ peak.root[:, 1:].T
    points = [middle, *_walk(peak.sweep, stride, across), *_walk(peak.sweep, -stride, across)]
    if len(points) < 3:
        return linearise(peak)
    log_posterior, summaries, means, variances = map(np.array, zip(*points, strict=True))
    weight = np.exp(log_posterior - np.logaddexp.reduce(log_posterior))
    mean, variance = weight @ means, weight @ variances
    apart = means - mean
    return Average(
        weight @ summaries,
        mean,
        variance / np.maximum(middle.variance, 1e-300),
        np.hstack([apart.T * np.sqrt(weight), peak.drift[:, 1:]]),
        weight @ (apart * (apart * apart + 3 * (variances - variance))),
    )


def _walk(sweep: Sweep, stride: Floats, across: Floats) -> list[_Point]:
    """Points along the ridge, which may curve, from the peak outwards.

    `across` is the covariance of the other coordinates. The log posterior is the integral of its
    gradient, and a point that is off the ridge counts as the top of its own cross-section.
    """
    points: list[_Point] = []
    height, hyper = 0.0, sweep.state.hyper
    ridge = hyper.coordinates
    while height > -DEPTH and len(points) < MOST_POINTS:
        start, before = sweep.state.hyper.coordinates, sweep.derivatives[0]
        sweep, settled = settle_at(ridge + stride, sweep)
        if not settled:
            break
        here, gradient = sweep.state.hyper.coordinates, sweep.derivatives[0]
        height += float((here - start) @ (before + gradient)) / 2
        back = across @ gradient
        back /= max(1, *np.abs(back) / hyper.longest_step)
        stride, ridge = stride + back / 4, here + back / 2
        points.append(_point(height + float(back @ gradient) / 2, sweep))
    return points


def _point(log_posterior: float, sweep: Sweep) -> _Point:
    """Only for the latest sweep, at which the solver stands."""
    mean = sweep.model.graph.centre(sweep.mean)
    return _Point(log_posterior, sweep.summary, mean, sweep.solver.centred(sweep.variance_alone))
