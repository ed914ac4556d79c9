"""One transition of Hamiltonian Monte Carlo, with a jittered path length.

A path that fails is tried again with smaller steps, so that the chain can enter a funnel's neck.
That is delayed rejection (Modi, Barnett and Carpenter 2024), retrying only after a failure.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from panelscale.data import Floats
from panelscale.inference.adaptation import Tuning
from panelscale.inference.integrator import Point, add_product, kinetic_energy, leapfrog
from panelscale.inference.model import Density, copy_apart
from panelscale.numerics.jit import lean_kernel

MOST_STEPS, THRIFTY_STEPS = 256, 8
# A path has failed if its energy is off by this much, and diverged if every retry fails too.
FAILED = 8.0
RETRIES, REFINEMENT = 3, 3


class State(NamedTuple):
    """Where a chain is, with room for a proposal, for the way back from it, and for noise."""

    current: Point
    proposal: Point
    back: Point
    scratch: Floats


class Outcome(NamedTuple):
    density: float
    # The chance of accepting the first path, by which the step size is tuned.
    acceptance: float
    diverged: bool
    gradients: int


def new_state(position: Floats) -> State:
    current, proposal, back = (Point(*np.zeros((3, len(position)))) for _ in range(3))
    current.position[:] = position
    return copy_apart(State(current, proposal, back, np.zeros(len(position))))


@lean_kernel
def transition(
    log_density: Density,
    terms: Any,
    state: State,
    density: float,
    step: float,
    tuning: Tuning,
    random: np.random.Generator,
    adapting: bool,
    thrifty: bool,
) -> Outcome:
    """Move `state.current`, whose log `density` is given. A `thrifty` path is short, and tried
    only once."""
    current, proposal, back, scratch = state
    energy = -density
    for i in range(len(scratch)):
        scratch[i], current.momentum[i] = random.standard_normal(), 0.0
        energy += 0.5 * scratch[i] * scratch[i]
    add_product(tuning.mass_root, scratch, 1.0, current.momentum)
    # Varying the length avoids paths that come back to where they began.
    length = tuning.path_length * (0.3 + 1.4 * random.random())
    steps = 1 + int(min(length / step, THRIFTY_STEPS if thrifty else MOST_STEPS))

    first_acceptance, gradients = 0.0, 0
    for retry in range(1 if thrifty else RETRIES + 1):
        finer = REFINEMENT**retry
        gradients += steps * finer
        new_density = leapfrog(
            log_density, terms, tuning.inverse_mass, current, step / finer, steps * finer, proposal
        )
        new_energy = kinetic_energy(tuning.inverse_mass, proposal.momentum, scratch) - new_density
        error = new_energy - energy
        # Far from the posterior, as warm-up begins, a great fall in energy is welcome.
        failed = not (abs(error) < FAILED or (adapting and -math.inf < error < 0))
        acceptance = 0.0 if failed else math.exp(-max(error, 0.0))
        if retry == 0:
            first_acceptance = acceptance
        if not failed:
            break

    accepted = random.random() < acceptance
    # For balance, the way back must need just as many retries.
    for coarser in range(retry):
        if accepted:
            finer = REFINEMENT**coarser
            back_density = leapfrog(
                log_density,
                terms,
                tuning.inverse_mass,
                proposal,
                -step / finer,
                steps * finer,
                back,
            )
            back_energy = kinetic_energy(tuning.inverse_mass, back.momentum, scratch) - back_density
            accepted = not abs(back_energy - new_energy) < FAILED
    if accepted:
        for i in range(len(scratch)):
            current.position[i], current.gradient[i] = proposal.position[i], proposal.gradient[i]
    return Outcome(new_density if accepted else density, first_acceptance, failed, gradients)
