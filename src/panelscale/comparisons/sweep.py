"""One sweep of expectation propagation for the Bradley–Terry model (Minka, 2001)."""

from functools import cached_property

import numpy as np

from panelscale.comparisons.graph import Places
from panelscale.comparisons.prior import LONGEST_STEP, Hyperparameters
from panelscale.comparisons.sites import Sites
from panelscale.comparisons.solvers import Solver
from panelscale.data import Floats
from panelscale.numerics.jit import kernel

# The share of a case's precision that its upsets may take away.
WIDENING = 0.5


class Sweep:
    """The Gaussian that a state stands for, and what each site would rather be.

    If the state is not `proper`, there is no such Gaussian and the sweep is of no use.
    """

    def __init__(self, sites: Sites, solver: Solver, state: Floats, guess: Floats) -> None:
        graph = sites.graph
        self.sites, self.solver, self.state = sites, solver, state
        precision, pull, prior_precision, prior_pull, coordinates = sites.split(state)
        self.hyperparameters = hyper = Hyperparameters.at(coordinates)

        self.weight, pair_pull = _by_pair(
            sites.pair, sites.sign, sites.count, precision, pull, graph.count
        )
        self.right = prior_pull + graph.total(pair_pull, -pair_pull)
        solver.factor(self.weight, prior_precision)
        self.variance, self.pair_variance = solver.variances()
        self.proper = self.variance.min() > 0 and prior_precision.min() > 0
        if not self.proper:
            return
        self.mean = solver.solve(self.right, guess, tolerance=0.03)
        self.pair_mean = graph.difference(self.mean)

        # A cavity is the Gaussian without one copy of a site: that judgement is held out.
        self.cavity_mean, self.cavity_variance = _cavities(
            sites.pair,
            sites.sign,
            precision,
            pull,
            self.pair_mean,
            self.pair_variance,
            2.5 * hyper.spread**2,
        )
        self.tilted = sites.tilt(self.cavity_mean, self.cavity_variance, hyper.lapse)
        # What the judgements say of each case may be less than flat, but not so as to undo the prior.
        self._case_precision = np.maximum(
            1 / self.variance, prior_precision - 0.15 / hyper.spread**2
        )
        self.evidence_precision = self._case_precision - prior_precision
        self.evidence_pull = self.mean * self._case_precision - prior_pull
        self.tilted_prior = hyper.tilt(self.evidence_precision, self.evidence_pull)

    @cached_property
    def slope_and_curvature(self) -> tuple[Floats, Floats]:
        """The gradient of the hyperparameters' log posterior, and its curvature at fixed cavities."""
        hyper = self.hyperparameters
        by_spread, by_skew = self.tilted_prior[3:]
        known = 1 - 1 / (1 + self.evidence_precision * hyper.spread**2)
        by_lapse, stretch = self.tilted[3], 3 * hyper.lapse_root**2
        counted = self.sites.count * by_lapse
        slope = by_spread.sum(), by_skew.sum(), stretch * counted.sum()
        curvature = 2 * known @ known + 2, by_skew @ by_skew, stretch**2 * (counted @ by_lapse)
        prior_slope, prior_curvature = hyper.slope_and_curvature()
        return prior_slope + slope, prior_curvature + curvature

    def propose(self, learn: bool, damping: float) -> Floats:
        """The state that matches each site's tilted moments; with `learn`, a better prior too."""
        sites, hyper, tilted_prior = self.sites, self.hyperparameters, self.tilted_prior
        if learn:
            step = np.divide(*self.slope_and_curvature).clip(-LONGEST_STEP, LONGEST_STEP)
            hyper = Hyperparameters.at(hyper.coordinates + step)
            tilted_prior = hyper.tilt(self.evidence_precision, self.evidence_pull)
        proposal = np.empty_like(self.state)
        precision, pull, prior_precision, prior_pull, coordinates = sites.split(proposal)
        mean, variance = tilted_prior[:2]
        prior_precision[:] = 1 / variance - self.evidence_precision
        prior_pull[:] = mean / variance - self.evidence_pull
        coordinates[:] = hyper.coordinates
        _, slope, bend, _ = self.tilted
        _match_precisions(self.cavity_variance, bend, precision)
        graph = sites.graph
        wanted, tug = _by_pair(sites.pair, sites.sign, sites.count, precision, slope, graph.count)
        lift = _lift(
            graph.first, graph.second, graph.cases, wanted, tug, self.weight, self.pair_variance
        )
        precision += (lift / graph.count)[sites.pair]
        _match_pulls(self.cavity_mean, self.cavity_variance, slope, precision, pull)
        _damp(proposal, self.state, damping)
        return proposal

    def log_evidence(self) -> float:
        """log P(judgements | hyperparameters), less a constant. Only for the latest sweep."""
        solver, (precision, pull, *_) = self.solver, self.sites.split(self.state)
        mean, variance = self.cavity_mean, self.cavity_variance
        widening = np.maximum(1 + precision * variance, 1e-3)
        site_mass = mean * (pull - precision * mean / 2) - np.log(widening) / 2
        site_mass += variance * (pull - precision * mean) ** 2 / (2 * widening)
        judgements = self.sites.count @ (np.log(self.tilted[0]) - site_mass)
        marginals = (self.mean**2 * self._case_precision - np.log(self._case_precision)).sum() / 2
        # Written so that an error in the mean counts only by its square.
        energy = solver.weight @ self.pair_mean**2 + solver.diagonal @ self.mean**2
        gaussian = self.right @ self.mean - (energy + solver.log_determinant()) / 2
        return judgements + self.tilted_prior[2].sum() - marginals + gaussian


@kernel
def _by_pair(
    pair: Places, sign: Floats, count: Floats, precision: Floats, pull: Floats, pair_count: Floats
) -> tuple[Floats, Floats]:
    weight, pair_pull = np.zeros_like(pair_count), np.zeros_like(pair_count)
    for site in range(len(pair)):
        weight[pair[site]] += count[site] * precision[site]
        pair_pull[pair[site]] += count[site] * sign[site] * pull[site]
    return weight, pair_pull


@kernel
def _cavities(
    pair: Places,
    sign: Floats,
    precision: Floats,
    pull: Floats,
    pair_mean: Floats,
    pair_variance: Floats,
    widest: float,
) -> tuple[Floats, Floats]:
    """Other upsets could leave a cavity improper, so none may be much wider than the prior."""
    mean, variance = np.empty(len(pair)), np.empty(len(pair))
    for site in range(len(pair)):
        mean[site], variance[site] = pair_mean[pair[site]], pair_variance[pair[site]]
    for site in range(len(pair)):
        margin = sign[site] * mean[site]
        variance[site] /= max(
            1 - precision[site] * variance[site], min(variance[site] / widest, 0.7)
        )
        mean[site] = margin - variance[site] * (pull[site] - precision[site] * margin)
    return mean, variance


@kernel
def _match_precisions(cavity_variance: Floats, bend: Floats, precision: Floats) -> None:
    for site in range(len(bend)):
        precision[site] = -bend[site] / (1 + cavity_variance[site] * bend[site])


@kernel
def _lift(
    first: Places,
    second: Places,
    cases: int,
    wanted: Floats,
    tug: Floats,
    weight: Floats,
    variance: Floats,
) -> Floats:
    """How much each pair's weight must exceed the `wanted` one for the sweep to be safe.

    An upset may be a lapse, so it widens the posterior: its weight is negative. Together a case's
    upsets may take only a share of its precision. And a pair whose many judgements `tug` one way
    keeps enough weight that one sweep cannot throw it more than a few logits.
    """
    allowed, asked = np.full(cases, WIDENING), np.zeros(cases)
    for pair in range(len(wanted)):
        if min(wanted[pair], weight[pair]) < 0:
            for case in (first[pair], second[pair]):
                allowed[case] += WIDENING * max(-weight[pair], 0.0) * variance[pair]
                asked[case] += max(-wanted[pair], 0.0) * variance[pair]
    lift = np.maximum(np.abs(tug) / 2 - 1 - wanted, 0.0)
    for pair in range(len(wanted)):
        if wanted[pair] < 0:
            a, b = first[pair], second[pair]
            granted = min(allowed[a] / asked[a], allowed[b] / asked[b])
            lift[pair] = max(lift[pair], (granted - 1) * wanted[pair])
    return lift


@kernel
def _match_pulls(
    cavity_mean: Floats, cavity_variance: Floats, slope: Floats, precision: Floats, pull: Floats
) -> None:
    for site in range(len(pull)):
        tilted_mean = cavity_mean[site] + cavity_variance[site] * slope[site]
        pull[site] = slope[site] + precision[site] * tilted_mean


@kernel
def _damp(proposal: Floats, state: Floats, damping: float) -> None:
    for entry in range(len(state)):
        proposal[entry] = state[entry] + damping * (proposal[entry] - state[entry])
