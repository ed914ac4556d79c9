"""Repeating sweeps until the sites settle."""

from dataclasses import dataclass

import numpy as np

from panelscale.comparisons.acceleration import Accelerator
from panelscale.comparisons.prior import LONGEST_STEP, Hyperparameters
from panelscale.comparisons.sites import Sites
from panelscale.comparisons.solvers import Solver
from panelscale.comparisons.sweep import Sweep
from panelscale.data import Floats

# Acceleration can cycle on a kink. Past this many sweeps, short plain steps finish the job.
ACCELERATED_SWEEPS, PLAIN_DAMPING = 30, 0.6
MOST_SWEEPS, MOST_HALVINGS = 150, 10
# Sites have settled when means and variances move by this share of an SD.
TOLERANCE = 7e-3


@dataclass(frozen=True, eq=False)
class Propagation:
    sites: Sites
    solver: Solver

    def learn(self) -> tuple[Sweep, bool]:
        """From a cold start, move the sites and the hyperparameters together."""
        return self._settle(self.sites.first_state(), np.zeros(self.sites.graph.cases), learn=True)

    def settle_at(
        self, coordinates: Floats, start: Sweep, sd: Floats | None = None
    ) -> tuple[Sweep, bool]:
        """At fixed hyperparameters. Given their `sd`, the gradient in them must settle too."""
        state = np.concatenate([start.state[:-3], Hyperparameters.at(coordinates).coordinates])
        return self._settle(state, start.mean, sd=sd)

    def _move(self, start: Sweep, state: Floats) -> tuple[Sweep, bool]:
        """The sweep as far towards `state` as is safe, and whether that is all the way."""
        for halvings in range(MOST_HALVINGS):
            sweep = Sweep(self.sites, self.solver, state, start.mean)
            if _is_safe(start, sweep):
                return sweep, halvings == 0
            state = self.sites.graph.arrays.copy(state)
            state[:-3] += start.state[:-3]
            state[:-3] /= 2
        return self.restore(start), False

    def restore(self, sweep: Sweep) -> Sweep:
        """Bring the solver back to an earlier sweep."""
        return Sweep(self.sites, self.solver, sweep.state, sweep.mean)

    def _settle(
        self, state: Floats, guess: Floats, learn: bool = False, sd: Floats | None = None
    ) -> tuple[Sweep, bool]:
        """The last sweep, and whether it had settled."""
        graph, sweep = self.sites.graph, Sweep(self.sites, self.solver, state, guess)
        accelerator = Accelerator(len(sweep.state), 3, graph.cases**0.5, graph.arrays)
        previous = np.inf
        for number in range(ACCELERATED_SWEEPS if learn else MOST_SWEEPS):
            if number < ACCELERATED_SWEEPS:
                proposal = sweep.propose(learn)
                state = _restrain(sweep, proposal, accelerator.advance(sweep.state, proposal))
            else:
                state = sweep.state + PLAIN_DAMPING * (sweep.propose(learn) - sweep.state)
            before = sweep
            sweep, whole_step = self._move(before, state)
            change = _change(before, sweep, sd) if whole_step else np.inf
            del before  # A large fit has no room for three sweeps.
            # One short step alone may be a stall of the acceleration.
            if change < TOLERANCE and previous < 4 * TOLERANCE:
                return sweep, True
            previous = change
        return sweep, False


def _is_safe(before: Sweep, after: Sweep) -> bool:
    """Whether a step stays clear of two traps.

    Upsets can widen the Gaussian without limit. And lapses flatten the likelihood far from a pair's
    difference, so that many judgements that throw it out there leave nothing to bring it back.
    """
    if not after.proper or (after.variance > 4 * before.variance).any():
        return False
    repeated = after.sites.repeated_pairs
    thrown = np.abs(after.pair_mean[repeated] - before.pair_mean[repeated])
    return bool((thrown < 2 + np.sqrt(before.pair_variance[repeated])).all())


def _restrain(sweep: Sweep, proposal: Floats, accelerated: Floats) -> Floats:
    """Acceleration seeks any fixed point. It must not take the hyperparameters far, or downhill."""
    leap = accelerated[-3:] - proposal[-3:]
    length = np.abs(leap / LONGEST_STEP).max()
    if length > 0.2 and leap @ sweep.slope_and_curvature[0] < 0:
        return proposal
    return accelerated if length < 1 else proposal + (accelerated - proposal) / length


def _change(before: Sweep, after: Sweep, sd: Floats | None) -> float:
    moved, resized = after.mean - before.mean, after.variance / before.variance - 1
    change = float(moved @ (moved / after.variance) + resized @ resized) / len(moved)
    # A pair judged many times is far surer of its difference than of where its cases lie.
    if len(repeated := after.sites.repeated_pairs):
        apart = after.pair_mean[repeated] - before.pair_mean[repeated]
        change += float(apart @ (apart / after.pair_variance[repeated])) / len(repeated)
    change **= 0.5
    if sd is None:
        return change
    turned = (after.slope_and_curvature[0] - before.slope_and_curvature[0]) * sd
    return max(change, float(turned @ turned) ** 0.5 / 3)
