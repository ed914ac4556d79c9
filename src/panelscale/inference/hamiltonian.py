"""Hamiltonian Monte Carlo with a jittered path length (Neal 2011).

A path that fails is tried again with smaller steps, so that the chain can enter a funnel's neck.
That is delayed rejection (Modi, Barnett and Carpenter 2024), retrying only after a failure.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from panelscale.data import Floats
from panelscale.inference.model import log_density, write_outputs
from panelscale.numerics.jit import kernel

MOST_STEPS, THRIFTY_STEPS = 256, 8
# A path has failed if its energy is off by this much, and diverged if every retry fails too.
FAILED = 8.0
RETRIES, REFINEMENT = 3, 3
# The rows of a point in phase space.
POSITION, GRADIENT, MOMENTUM = 0, 1, 2


class BlockMatrix(NamedTuple):
    """A diagonal followed by small dense blocks, (size, size, blocks) to vectorise over blocks."""

    diagonal: Floats
    blocks: Floats


class Tuning(NamedTuple):
    inverse_mass: BlockMatrix
    # Times standard normal noise, this gives a momentum.
    mass_root: BlockMatrix
    path_length: float
    target_acceptance: float


@kernel
def _add_product(matrix: BlockMatrix, vector: Floats, factor: float, total: Floats) -> None:
    """total += factor · matrix · vector"""
    diagonal, blocks = matrix
    for i in range(len(diagonal)):
        total[i] += factor * diagonal[i] * vector[i]
    size, _, count = blocks.shape
    for row in range(size):
        target = np.uint64(len(diagonal) + row * count)
        for column in range(size):
            source = np.uint64(len(diagonal) + column * count)
            for block in range(np.uint64(count)):
                total[target + block] += (
                    factor * blocks[row, column, block] * vector[source + block]
                )


@kernel
def _kinetic_energy(inverse_mass: BlockMatrix, momentum: Floats) -> float:
    velocity = np.zeros(len(momentum))
    _add_product(inverse_mass, momentum, 1.0, velocity)
    energy = 0.0
    for i in range(len(momentum)):
        energy += 0.5 * momentum[i] * velocity[i]
    return energy


@kernel
def _follow_path(
    arrays: Any, inverse_mass: BlockMatrix, start: Floats, step: float, steps: int, end: Floats
) -> tuple[float, float]:
    """Leapfrog from `start` to `end`. Returns the log density and the energy there."""
    position, gradient, momentum = end[POSITION], end[GRADIENT], end[MOMENTUM]
    for i in range(len(position)):
        position[i] = start[POSITION, i]
        momentum[i] = start[MOMENTUM, i] + 0.5 * step * start[GRADIENT, i]
    density, lost = 0.0, False
    for remaining in range(steps, 0, -1):
        _add_product(inverse_mass, momentum, step, position)
        density = log_density(arrays, position, gradient, remaining == 1)
        kick = 0.5 * step if remaining == 1 else step
        for i in range(len(position)):
            momentum[i] += kick * gradient[i]
            lost |= not abs(momentum[i]) < 1e12
        if lost:
            return -math.inf, math.inf
    return density, _kinetic_energy(inverse_mass, momentum) - density


@kernel
def advance(
    arrays: Any,
    position: Floats,
    step_size: float,
    tuning: Tuning,
    random: np.random.Generator,
    adapted: int,
    allowance: int,
    kept: Floats,
) -> tuple[float, int, int]:
    """Move `position` once for each row of `kept`. Returns the step size, the divergences, and
    what is left of the `allowance` of gradients. With none left, paths are short and tried once.

    In warm-up, `adapted` counts the transitions since the tuning last changed, and a row of
    `kept` takes the position and its gradient. Afterwards it is −1, and a row takes the outputs.
    """
    size, inverse_mass, adapting = len(position), tuning.inverse_mass, adapted >= 0
    current, proposal, back = np.empty((3, size)), np.empty((3, size)), np.empty((3, size))
    noise = np.empty(size)
    for i in range(size):
        current[POSITION, i] = position[i]
    # A literal True would make numba compile the model a second time.
    density = log_density(arrays, position, current[GRADIENT], np.bool_(True))
    divergences = 0
    for draw in range(len(kept)):
        for i in range(size):
            noise[i], current[MOMENTUM, i] = random.standard_normal(), 0.0
        _add_product(tuning.mass_root, noise, 1.0, current[MOMENTUM])
        energy = _kinetic_energy(inverse_mass, current[MOMENTUM]) - density
        # Varying the length avoids paths that come back to where they began.
        length = tuning.path_length * (0.3 + 1.4 * random.random())
        most_steps, retries = (MOST_STEPS, RETRIES) if allowance > 0 else (THRIFTY_STEPS, 0)
        step, steps = step_size, 1 + int(min(length / step_size, most_steps))

        for retry in range(retries + 1):
            finer = REFINEMENT**retry
            allowance -= steps * finer
            new_density, new_energy = _follow_path(
                arrays, inverse_mass, current, step / finer, steps * finer, proposal
            )
            error = new_energy - energy
            # Far from the posterior, as warm-up begins, a great fall in energy is welcome.
            failed = not (abs(error) < FAILED or (adapting and -math.inf < error < 0))
            acceptance = 0.0 if failed else math.exp(-max(error, 0.0))
            if retry == 0 and adapting:
                # Robbins–Monro: the step size settles where the mean acceptance is on target.
                gain = 2.0 / (adapted + draw + 4.0) ** 0.75
                step_size *= math.exp(gain * (acceptance - tuning.target_acceptance))
            if not failed:
                break
        divergences += failed

        accepted = random.random() < acceptance
        # For balance, the way back must need just as many retries.
        for coarser in range(retry):
            if accepted:
                finer = REFINEMENT**coarser
                _, back_energy = _follow_path(
                    arrays, inverse_mass, proposal, -step / finer, steps * finer, back
                )
                accepted = not abs(back_energy - new_energy) < FAILED
        if accepted:
            current, proposal, density = proposal, current, new_density

        if adapting:
            for i in range(size):
                kept[draw, i], kept[draw, size + i] = current[POSITION, i], current[GRADIENT, i]
        else:
            write_outputs(arrays, current[POSITION], random, kept[draw])
    for i in range(size):
        position[i] = current[POSITION, i]
    return step_size, divergences, allowance
