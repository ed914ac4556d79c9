"""Expectation propagation for the Bradley–Terry model (Minka, 2001).

Each distinct judgement has a Gaussian site in its pair's difference, shared by its copies, and
each case has one for the prior. A site is exp(pull·x − precision·x²/2).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from panelscale.comparisons.acceleration import Accelerator
from panelscale.comparisons.graph import LOST, TIED, WON, Graph, Places
from panelscale.comparisons.likelihood import tilt_ties, tilt_wins
from panelscale.comparisons.prior import LONGEST_STEP, Hyperparameters
from panelscale.comparisons.solvers import Solver
from panelscale.data import Floats
from panelscale.numerics.jit import kernel

DAMPING = 0.8
MOST_SWEEPS = 400
# Acceleration can cycle on a kink. Past this many sweeps, plain damped steps finish the job.
ACCELERATED_SWEEPS = 100


class Sites:
    """The distinct judgements: wins of a pair's first case, then its losses, then ties.

    A site's variable is `sign` times its pair's difference, so that it is the winner's margin.
    """

    def __init__(self, graph: Graph) -> None:
        kinds = WON, LOST, TIED
        pairs = [np.flatnonzero(graph.outcomes[kind] > 0) for kind in kinds]
        self.graph = graph
        self.pair = np.concatenate(pairs).astype(np.uint32)
        self.sign = np.repeat([1.0, -1.0, 1.0], [len(some) for some in pairs])
        self.count = np.concatenate(
            [graph.outcomes[k][p] for k, p in zip(kinds, pairs, strict=True)]
        )
        self.decided = len(self.pair) - len(pairs[-1])

    def split(self, state: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Views of a state: the judgements' precisions and pulls, the prior's, and its coordinates."""
        n, cases = len(self.pair), self.graph.cases
        prior = state[2 * n : -3]
        return state[:n], state[n : 2 * n], prior[:cases], prior[cases:], state[-3:]

    def first_state(self) -> Floats:
        state = np.zeros(2 * len(self.pair) + 2 * self.graph.cases + 3)
        precision, pull, prior_precision, _, coordinates = self.split(state)
        precision[:], pull[: self.decided] = 0.14, 0.42
        prior_precision[:], coordinates[:] = 0.25, (np.log(2.0), 0.0, 0.28)
        return state

    def tilt(self, mean: Floats, variance: Floats, lapse: float) -> Floats:
        """The four rows of `tilt_wins`, for every site."""
        rows, wins = np.empty((4, len(mean))), self.decided
        tilt_wins(mean[:wins], variance[:wins], lapse, *rows[:, :wins])
        if wins < len(mean):
            tilt_ties(mean[wins:], variance[wins:], lapse, *rows[:, wins:])
        return rows

    def row_sites(self) -> Places:
        """The site of each row of the comparisons."""
        site = np.empty(self.graph.outcomes.shape, np.uint32)
        kind = np.where(self.sign > 0, WON, LOST)
        kind[self.decided :] = TIED
        site[kind, self.pair] = np.arange(len(kind))
        return site[self.graph.row_outcome, self.graph.row_pair]


class Sweep:
    """The Gaussian that a state stands for, and what each site would rather be."""

    def __init__(self, sites: Sites, solver: Solver, state: Floats, guess: Floats | None) -> None:
        graph = sites.graph
        self.sites, self.state = sites, state
        precision, pull, prior_precision, prior_pull, coordinates = sites.split(state)
        self.hyperparameters = hyper = Hyperparameters.at(coordinates)
        prior_precision = np.maximum(prior_precision, 0.01 / hyper.spread**2)

        weight, pair_pull = _by_pair(
            sites.pair, sites.sign, sites.count, precision, pull, len(graph.first)
        )
        self.right = prior_pull + graph.total(pair_pull, -pair_pull)
        solver.factor(weight, prior_precision)
        self.mean = solver.solve(self.right, guess, tolerance=0.03)
        self.variance, self.pair_variance = solver.variances()
        self.pair_mean = graph.difference(self.mean)

        # A cavity is the Gaussian without one copy of a site: that judgement is held out.
        self.cavity_mean, self.cavity_variance = _cavities(
            sites.pair, sites.sign, precision, pull, self.pair_mean, self.pair_variance
        )
        self.tilted = sites.tilt(self.cavity_mean, self.cavity_variance, hyper.lapse)
        self.evidence_precision = np.maximum(1 / self.variance - prior_precision, 0.0)
        self.evidence_pull = self.mean / self.variance - prior_pull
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
        _floor_precisions(
            sites.pair, sites.sign, sites.count, slope, self.sites.graph.count, precision
        )
        _match_pulls(self.cavity_mean, self.cavity_variance, slope, precision, pull)
        _damp(proposal, self.state, damping)
        return proposal

    def log_evidence(self, solver: Solver) -> float:
        """log P(judgements | hyperparameters), less a constant. `solver` must still be this sweep's."""
        precision, pull, *_ = self.sites.split(self.state)
        mean, variance = self.cavity_mean, self.cavity_variance
        widening = np.maximum(1 + precision * variance, 1e-3)
        site_mass = mean * (pull - precision * mean / 2) - np.log(widening) / 2
        site_mass += variance * (pull - precision * mean) ** 2 / (2 * widening)
        judgements = self.sites.count @ (np.log(self.tilted[0]) - site_mass)
        marginals = (self.mean**2 / self.variance + np.log(self.variance)).sum() / 2
        # Written so that an error in the mean counts only by its square.
        energy = solver.weight @ self.pair_mean**2 + solver.diagonal @ self.mean**2
        gaussian = self.right @ self.mean - (energy + solver.log_determinant()) / 2
        return judgements + self.tilted_prior[2].sum() - marginals + gaussian


@dataclass(frozen=True, eq=False)
class Propagation:
    """Runs sweeps until the means move by less than `tolerance` of their SDs."""

    sites: Sites
    solver: Solver
    tolerance: float

    def run(
        self, state: Floats, guess: Floats | None, learn: bool, sweeps: int = MOST_SWEEPS
    ) -> tuple[Sweep, bool]:
        """The last sweep, and whether it had settled."""
        accelerator = Accelerator(len(state), 3, self.sites.graph.cases**0.5)
        sweep = Sweep(self.sites, self.solver, state, guess)
        calm = 0
        for number in range(sweeps):
            if number < ACCELERATED_SWEEPS:
                state = accelerator.advance(state, sweep.propose(learn, DAMPING))
            else:
                state = sweep.propose(learn, DAMPING / 2)
            mean, variance = sweep.mean, sweep.variance
            sweep = Sweep(self.sites, self.solver, state, mean)
            moved = (sweep.mean - mean) ** 2 * self.solver.precision
            resized = (sweep.variance / variance - 1) ** 2
            calm = calm + 1 if (moved + resized).mean() < self.tolerance**2 else 0
            if calm == 2:
                return sweep, True
        return sweep, False


@kernel
def _by_pair(
    pair: Places, sign: Floats, count: Floats, precision: Floats, pull: Floats, pairs: int
) -> tuple[Floats, Floats]:
    weight, pair_pull = np.zeros(pairs), np.zeros(pairs)
    for site in range(len(pair)):
        weight[pair[site]] += count[site] * precision[site]
        pair_pull[pair[site]] += count[site] * sign[site] * pull[site]
    for place in range(pairs):
        weight[place] = max(weight[place], 0.0)
    return weight, pair_pull


@kernel
def _cavities(
    pair: Places,
    sign: Floats,
    precision: Floats,
    pull: Floats,
    pair_mean: Floats,
    pair_variance: Floats,
) -> tuple[Floats, Floats]:
    mean, variance = np.empty(len(pair)), np.empty(len(pair))
    for site in range(len(pair)):
        mean[site], variance[site] = pair_mean[pair[site]], pair_variance[pair[site]]
    for site in range(len(pair)):
        margin = sign[site] * mean[site]
        variance[site] /= max(1 - precision[site] * variance[site], 0.01)
        mean[site] = margin - variance[site] * (pull[site] - precision[site] * margin)
    return mean, variance


@kernel
def _match_precisions(cavity_variance: Floats, bend: Floats, precision: Floats) -> None:
    for site in range(len(bend)):
        precision[site] = -bend[site] / (1 + cavity_variance[site] * bend[site])


@kernel
def _floor_precisions(
    pair: Places, sign: Floats, count: Floats, slope: Floats, pair_count: Floats, precision: Floats
) -> None:
    """An upset widens the posterior, so a site's precision may be negative. A pair's may not.

    A pair keeps enough weight that every cavity is proper, and that many judgements pulling one
    way cannot throw its difference more than a few logits in one sweep.
    """
    totals = np.zeros((len(pair_count), 3))
    for site in range(len(pair)):
        totals[pair[site], 0] += count[site] * precision[site]
        totals[pair[site], 1] = max(totals[pair[site], 1], precision[site])
        totals[pair[site], 2] += count[site] * sign[site] * slope[site]
    for site in range(len(pair)):
        place = pair[site]
        least = max(totals[place, 1], abs(totals[place, 2]) / 2 - 1)
        precision[site] += max(least - totals[place, 0], 0.0) / pair_count[place]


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
