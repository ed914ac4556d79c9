"""Hamiltonian Monte Carlo with a jittered path length (Neal 2011)."""

import math
from typing import Any, NamedTuple

import numpy as np

from panelscale.data import Floats
from panelscale.inference.model import log_density, write_outputs
from panelscale.numerics.jit import kernel

MOST_STEPS = 256
# An energy error this large means that the integrator blew up.
DIVERGENT = 1000.0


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
def _kinetic_energy(inverse_mass: BlockMatrix, momentum: Floats, scratch: Floats) -> float:
    for i in range(len(scratch)):
        scratch[i] = 0.0
    _add_product(inverse_mass, momentum, 0.5, scratch)
    energy = 0.0
    for i in range(len(scratch)):
        energy += momentum[i] * scratch[i]
    return energy


@kernel
def advance(
    arrays: Any,
    position: Floats,
    step_size: float,
    tuning: Tuning,
    random: np.random.Generator,
    adapted: int,
    kept: Floats,
    work: Floats,
) -> tuple[float, int]:
    """Move `position` once for each row of `kept`. Returns the step size and the divergences.

    In warm-up, `adapted` counts the transitions since the step size was last reset, and a row of
    `kept` takes the position and its gradient. Afterwards it is −1, and a row takes the outputs.
    """
    size = len(position)
    gradient, proposal, proposal_gradient = work[0], work[1], work[2]
    momentum, scratch = work[3], work[4]
    density = log_density(arrays, position, gradient, True)
    divergences = 0
    for draw in range(len(kept)):
        for i in range(size):
            scratch[i] = random.standard_normal()
            momentum[i] = 0.0
        _add_product(tuning.mass_root, scratch, 1.0, momentum)
        energy = _kinetic_energy(tuning.inverse_mass, momentum, scratch) - density

        # Varying the length avoids orbits; varying the step gets through tight places.
        steps = 1 + int(
            min(tuning.path_length * (0.3 + 1.4 * random.random()) / step_size, MOST_STEPS)
        )
        step = step_size * (0.8 + 0.3 * random.random())
        for i in range(size):
            proposal[i] = position[i]
            momentum[i] += 0.5 * step * gradient[i]
        proposal_density = density
        for remaining in range(steps, 0, -1):
            _add_product(tuning.inverse_mass, momentum, step, proposal)
            proposal_density = log_density(arrays, proposal, proposal_gradient, remaining == 1)
            kick = 0.5 * step if remaining == 1 else step
            for i in range(size):
                momentum[i] += kick * proposal_gradient[i]

        error = _kinetic_energy(tuning.inverse_mass, momentum, scratch) - proposal_density - energy
        diverged = not abs(error) < DIVERGENT if adapted < 0 else not -math.inf < error < DIVERGENT
        divergences += diverged
        acceptance = 0.0 if diverged else math.exp(-max(error, 0.0))
        if random.random() < acceptance:
            density = proposal_density
            for i in range(size):
                position[i] = proposal[i]
                gradient[i] = proposal_gradient[i]

        if adapted < 0:
            write_outputs(arrays, position, kept[draw])
            continue
        # Robbins–Monro: the step size settles where the mean acceptance is on target.
        gain = 2.0 / (adapted + draw + 4.0) ** 0.75
        step_size *= math.exp(gain * (acceptance - tuning.target_acceptance))
        for i in range(size):
            kept[draw, i] = position[i]
            kept[draw, size + i] = gradient[i]
    return step_size, divergences
