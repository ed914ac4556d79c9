"""Repeating sweeps until the sites settle."""

import numpy as np

from panelscale.comparisons.sites import State
from panelscale.comparisons.sweep import Sweep
from panelscale.data import Floats

# Whole steps can cycle on a kink. Past this many sweeps, half steps finish the job.
WHOLE_SWEEPS, MOST_SWEEPS, MOST_HALVINGS = 30, 150, 10
# Sites have settled when means and variances move by this share of an SD.
TOLERANCE, ROUGH = 7e-3, 0.05


def restart(sweep: Sweep, state: State) -> Sweep:
    """Bring the solver to other hyperparameters. Sites that widen may have to start afresh."""
    moved = Sweep(sweep.model, sweep.solver, state, sweep)
    if moved.proper:
        return moved
    return Sweep(
        sweep.model, sweep.solver, state._replace(precision=state.precision.clip(0)), sweep
    )


def settle_at(coordinates: Floats, start: Sweep, sd: Floats | None = None) -> tuple[Sweep, bool]:
    """At fixed hyperparameters. Given their `sd`, the gradient in them must settle too."""
    state = start.state._replace(hyper=start.state.hyper.at(coordinates))
    return settle([restart(start, state)], sd=sd)


def settle(
    start: list[Sweep], learn: bool = False, sd: Floats | None = None, tolerance: float = TOLERANCE
) -> tuple[Sweep, bool]:
    """The last sweep, and whether it had settled. With `learn`, the hyperparameters move too.

    The first sweep is taken out of its list, as a large fit has no room to keep it.
    """
    sweep = start.pop()
    for number in range(WHOLE_SWEEPS if learn else MOST_SWEEPS):
        state = sweep.propose(learn)
        if number >= WHOLE_SWEEPS:
            state = state.halfway_to(sweep.state)
        sweep, change = _move(sweep, state, sd)
        if change < tolerance:
            return sweep, True
    return sweep, False


def _move(start: Sweep, state: State, sd: Floats | None) -> tuple[Sweep, float]:
    """The sweep as far towards `state` as is safe, and the change; infinite if it fell short."""
    for halvings in range(MOST_HALVINGS):
        sweep = Sweep(start.model, start.solver, state, start)
        if _is_safe(start, sweep):
            return sweep, np.inf if halvings else _change(start, sweep, sd)
        state = state.halfway_to(start.state)
    return restart(start, start.state), np.inf


def _is_safe(before: Sweep, after: Sweep) -> bool:
    """Whether a step stays clear of two traps.

    Upsets can widen the Gaussian without limit. And lapses flatten the likelihood far from a pair's
    difference, so that many judgements that throw it out there leave nothing to bring it back.
    """
    if not after.proper or (after.variance > 4 * before.variance).any():
        return False
    pairs = after.model.much_judged_pairs
    thrown = np.abs(after.leads.pair_mean[pairs] - before.leads.pair_mean[pairs])
    return bool((thrown < 2 + np.sqrt(before.leads.pair_variance[pairs])).all())


def _change(before: Sweep, after: Sweep, sd: Floats | None) -> float:
    moved, resized = after.mean - before.mean, after.variance / before.variance - 1
    change = float(moved @ (moved / after.variance) + resized @ resized) / len(moved)
    # A pair judged many times is far surer of its difference than of where its cases lie.
    if len(pairs := after.model.much_judged_pairs):
        apart = after.leads.pair_mean[pairs] - before.leads.pair_mean[pairs]
        change += float(apart @ (apart / after.leads.pair_variance[pairs])) / len(pairs)
    change **= 0.5
    if sd is None:
        return change
    turned = (after.derivatives[0] - before.derivatives[0]) * sd
    return max(change, float(turned @ turned) ** 0.5 / 3)
