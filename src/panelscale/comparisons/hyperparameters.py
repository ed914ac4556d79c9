"""Averaging over the prior's unknown s, α and λ, without which intervals are too narrow."""

import heapq
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from panelscale.comparisons.prior import HIGHEST, LONGEST_STEP, LOWEST, Hyperparameters
from panelscale.comparisons.propagation import Propagation
from panelscale.comparisons.sweep import Sweep
from panelscale.data import Floats

MOST_NEWTON_STEPS = 15
# The lattice's spacing in SDs, and how far below the best a log posterior may be and still spread.
SPACING, DEPTH, MOST_POINTS = 1.5, 3.5, 300
# In a tiny study log s has a long lower tail and a sharp upper edge, which longer steps would miss.
LONGEST_SPREAD_STEP = 0.6
_NEIGHBOURS = [sign * axis for axis, sign in product(np.eye(3, dtype=int), (1, -1))]


@dataclass(frozen=True, eq=False)
class Peak:
    """The hyperparameters' mode, and their covariance as `root`·`root`'.

    `drift` holds the derivatives of the centred means along `root`'s columns.
    """

    sweep: Sweep
    root: Floats
    drift: Floats
    settled: bool


@dataclass(frozen=True, eq=False)
class Average:
    """s, α and λ, then by case what averaging makes of the severities.

    `widening` multiplies the variance at the mode; `drift`·`drift`' is the covariance of the
    means; `third` is the third cumulant that the averaging adds.
    """

    hyperparameters: Floats
    mean: Floats
    widening: Floats | float
    drift: Floats
    third: Floats | float
    settled: bool


def find_peak(propagation: Propagation, sweep: Sweep) -> Peak:
    """Newton's method on the hyperparameters, with the sites settled anew at every point.

    The sites follow the prior, so the posterior is flatter than it looks from fixed cavities:
    far flatter with adaptive pairs, or with few cases judged many times.
    """
    centre = propagation.sites.graph.centre
    sd = np.minimum(2 / np.sqrt(sweep.slope_and_curvature[1]), LONGEST_STEP)
    here = sweep.hyperparameters.coordinates
    for number in range(MOST_NEWTON_STEPS):
        sweep, settled = propagation.settle_at(here, sweep, sd)
        here, slope = sweep.hyperparameters.coordinates, sweep.slope_and_curvature[0]
        steps = np.where(here > (LOWEST + HIGHEST) / 2, -0.7, 0.7) * np.minimum(sd, LONGEST_STEP)
        nearby = [propagation.settle_at(there, sweep, sd)[0] for there in here + np.diag(steps)]
        by_mean = np.array([centre(other.mean - sweep.mean) for other in nearby]).T / steps
        curvature = np.array([slope - other.slope_and_curvature[0] for other in nearby]).T / steps
        covariance = _invert(curvature, sweep.hyperparameters)
        step, guessed, sd = covariance @ slope, sd, np.sqrt(covariance.diagonal())
        if step @ slope < 0.15 and (sd < 4 * guessed).all():
            break
        # Later steps are shorter, so that the search cannot hop to and fro for ever.
        step /= max(1 + number // 4, *np.abs(step) / LONGEST_STEP)
        here = here + step
    root = np.linalg.cholesky(covariance).astype(float)
    return Peak(sweep, root, by_mean @ root, settled and bool(step @ slope < 1))


def _invert(curvature: Floats, hyper: Hyperparameters) -> Floats:
    """The covariance, held to little more than the prior's in any direction."""
    prior_sd = (hyper.slope_and_curvature()[1] + np.array([1.0, 0.0, 0.0])) ** -0.5
    scale = np.outer(prior_sd, prior_sd)
    values, vectors = np.linalg.eigh((curvature + curvature.T) / 2 * scale)
    return (vectors / np.maximum(values, 0.7)) @ vectors.T * scale


def linearise(sweep: Sweep, drift: Floats, settled: bool) -> Average:
    """With many cases, the means are linear in the hyperparameters over their plausible range."""
    mean = sweep.sites.graph.centre(sweep.mean)
    return Average(sweep.hyperparameters.values, mean, 1.0, drift, 0.0, settled)


class _Point(NamedTuple):
    log_posterior: float
    hyperparameters: Floats
    mean: Floats
    variance: Floats


def integrate(propagation: Propagation, peak: Peak) -> Average:
    """A sum over a lattice, each point weighted by its posterior density."""
    points, unsettled = _flood(propagation, peak)
    if not points:
        return linearise(peak.sweep, peak.drift, settled=False)
    log_posterior, values, means, variances = map(np.array, zip(*points, strict=True))
    total = np.logaddexp.reduce(log_posterior)
    weight = np.exp(log_posterior - total)
    mean, variance = weight @ means, weight @ variances
    apart = means - mean
    return Average(
        weight @ values,
        mean,
        variance / np.maximum(variances[0], 1e-300),
        apart.T * np.sqrt(weight),
        weight @ (apart * (apart * apart + 3 * (variances - variance))),
        settled=np.exp(np.array(unsettled) - total).sum() < 0.2,
    )


def _flood(propagation: Propagation, peak: Peak) -> tuple[list[_Point], list[float]]:
    """Spread from the peak, best point first, so as to follow a skewed or curved posterior.

    A point whose sites do not settle is listed apart, with its neighbour's evidence for its own.
    """
    graph, solver = propagation.sites.graph, propagation.solver
    origin = peak.sweep.hyperparameters.coordinates
    axes = peak.root * [min(SPACING, LONGEST_SPREAD_STEP / peak.root[0, 0]), SPACING, SPACING]
    points: list[_Point] = []
    unsettled: list[float] = []
    seen, best = {(0, 0, 0)}, -np.inf
    waiting = [(-np.inf, (0, 0, 0), peak.sweep)]
    while waiting and -waiting[0][0] > best - DEPTH and len(seen) < MOST_POINTS:
        parent_cost, place, parent = heapq.heappop(waiting)
        coordinates = origin + axes @ place
        if (coordinates < LOWEST).any() or (coordinates > HIGHEST).any():
            continue
        sweep, settled = propagation.settle_at(coordinates, parent)
        hyper = sweep.hyperparameters
        if not settled:
            evidence = -parent_cost - parent.hyperparameters.log_density()
            unsettled.append(evidence + hyper.log_density())
            continue
        log_posterior = sweep.log_evidence() + hyper.log_density()
        mean, variance = graph.centre(sweep.mean), solver.centred(sweep.variance)
        points.append(_Point(log_posterior, hyper.values, mean, variance))
        best = max(best, log_posterior)
        for step in _NEIGHBOURS:
            if (neighbour := tuple((place + step).tolist())) not in seen:
                seen.add(neighbour)
                heapq.heappush(waiting, (-log_posterior, neighbour, sweep))
    return points, unsettled
