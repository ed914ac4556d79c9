"""One sweep of expectation propagation for the Bradley–Terry model (Minka, 2001)."""

from functools import cached_property

import numpy as np

from panelscale.comparisons import matching
from panelscale.comparisons.prior import LONGEST_STEP, Hyperparameters
from panelscale.comparisons.sites import Sites
from panelscale.comparisons.solvers import Solver
from panelscale.data import Floats


class Sweep:
    """The Gaussian that a state stands for, and what each site would rather be.

    If the state is not `proper`, there is no such Gaussian and the sweep is of no use.
    """

    def __init__(self, sites: Sites, solver: Solver, state: Floats, guess: Floats) -> None:
        graph = sites.graph
        self.sites, self.solver, self.state = sites, solver, state
        _, _, prior_precision, prior_pull, coordinates = sites.split(state)
        self.hyperparameters = hyper = Hyperparameters.at(coordinates)

        self.weight, pair_pull = sites.sum_by_pair(state)
        solver.factor(self.weight, prior_precision)
        self.variance, self.pair_variance = solver.variances()
        self.proper = self.variance.min() > 0 and prior_precision.min() > 0
        if not self.proper:
            return
        self._right = prior_pull + graph.net(pair_pull)
        self.mean = solver.solve(self._right, guess, tolerance=0.05)
        self.pair_mean = graph.difference(self.mean)
        self._gaussian = self.pair_mean, self.pair_variance, 2.5 * hyper.spread**2

        # What the judgements say of a case may be less than flat, but may not undo the prior.
        self._precision = np.maximum(1 / self.variance, prior_precision - 0.15 / hyper.spread**2)
        self._evidence = self._precision - prior_precision, self.mean * self._precision - prior_pull
        self._tilted_prior = hyper.tilt(*self._evidence)

    def cavities(self) -> tuple[Floats, Floats]:
        """The mean and variance of each site's variable, with one such judgement held out."""
        sites = self.sites
        precision, pull, *_ = sites.split(self.state)
        mean, variance = np.empty((2, len(pull)))
        matching.fill_cavities(
            sites.pair, sites.sign, precision, pull, self._gaussian, mean, variance
        )
        return mean, variance

    @cached_property
    def _matched(self) -> tuple[Floats, float, float]:
        """A state with the judgements' sites matched, and the two sums for λ."""
        sites, state = self.sites, self.sites.graph.arrays.copy(self.state)
        judgements = sites.pair, sites.sign, sites.count, sites.decided
        lapse = self.hyperparameters.lapse
        return state, *matching.match_sites(
            *judgements, self._gaussian, lapse, *sites.split(state)[:2]
        )

    @cached_property
    def slope_and_curvature(self) -> tuple[Floats, Floats]:
        """The slope of the hyperparameters' log posterior, and its curvature at fixed cavities."""
        hyper = self.hyperparameters
        by_spread, by_skew = self._tilted_prior[3:]
        _, by_lapse, lapse_curvature = self._matched
        known = 1 - 1 / (1 + self._evidence[0] * hyper.spread**2)
        stretch = 3 * hyper.lapse_root**2
        slope = np.array([by_spread.sum(), by_skew.sum(), stretch * by_lapse])
        curvature = np.array(
            [2 * known @ known + 2, by_skew @ by_skew, stretch**2 * lapse_curvature]
        )
        slope[1] -= self.sites.skew_hold * hyper.skew
        curvature[1] += self.sites.skew_hold
        prior_slope, prior_curvature = hyper.slope_and_curvature()
        return prior_slope + slope, prior_curvature + curvature

    def propose(self, learn: bool) -> Floats:
        """The next state, once only; with `learn`, at better hyperparameters."""
        hyper, tilted_prior, proposal = self.hyperparameters, self._tilted_prior, self._matched[0]
        if learn:
            step = np.divide(*self.slope_and_curvature).clip(-LONGEST_STEP, LONGEST_STEP)
            hyper = Hyperparameters.at(hyper.coordinates + step)
            tilted_prior = hyper.tilt(*self._evidence)
        mean, variance = tilted_prior[:2]
        wanted = (
            1 / variance - self._evidence[0],
            mean / variance - self._evidence[1],
            hyper.coordinates,
        )
        for now, target in zip(self.sites.split(proposal)[2:], wanted, strict=True):
            now += matching.DAMPING * (target - now)
        self._keep_weights_up(proposal)
        return proposal

    def _keep_weights_up(self, proposal: Floats) -> None:
        sites, graph, repeated = self.sites, self.sites.graph, self.sites.repeated_pairs
        wanted, pair_pull = sites.sum_by_pair(proposal)
        # Many judgements that tug one way must not throw their pair more than a few logits.
        tug = pair_pull[repeated] - wanted[repeated] * self.pair_mean[repeated]
        lacking = np.abs(tug) / 2 - 1 - wanted[repeated]
        extra = matching.limit_widening(
            graph.first, graph.second, graph.cases, self.weight, self.pair_variance, wanted
        )
        extra[repeated] = np.maximum(extra[repeated], lacking)
        precision, pull, *_ = sites.split(proposal)
        matching.add_weight(
            sites.pair, sites.sign, extra, graph.count, self.pair_mean, precision, pull
        )

    def log_evidence(self) -> float:
        """log P(judgements | hyperparameters), less a constant. Only for the latest sweep."""
        precision, pull, prior_precision, *_ = self.sites.split(self.state)
        mean, variance = self.cavities()
        widening = np.maximum(1 + precision * variance, 1e-3)
        site_mass = mean * (pull - precision * mean / 2) - np.log(widening) / 2
        site_mass += variance * (pull - precision * mean) ** 2 / (2 * widening)
        lapse = self.hyperparameters.lapse
        chance = np.concatenate(
            [
                self.sites.chance(at, mean[None, at], variance[at], lapse)[0]
                for at in self.sites.blocks()
            ]
        )
        judgements = self.sites.count @ (np.log(chance) - site_mass)
        marginals = (self.mean**2 * self._precision - np.log(self._precision)).sum() / 2
        # Written so that an error in the mean counts only by its square.
        energy = self.weight @ self.pair_mean**2 + prior_precision @ self.mean**2
        gaussian = self._right @ self.mean - (energy + self.solver.log_determinant()) / 2
        held = self.sites.skew_hold * self.hyperparameters.skew**2 / 2
        return judgements + self._tilted_prior[2].sum() - marginals + gaussian - held
