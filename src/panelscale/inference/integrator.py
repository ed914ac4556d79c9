"""Hamiltonian dynamics by the leapfrog method (Neal 2011, MCMC using Hamiltonian dynamics)."""

import math
from typing import Any, NamedTuple

import numpy as np

from panelscale.data import Floats
from panelscale.inference.model import Density
from panelscale.numerics.jit import lean_kernel


class BlockMatrix(NamedTuple):
    """A diagonal followed by small dense blocks, (size, size, blocks) to vectorise over blocks."""

    diagonal: Floats
    blocks: Floats


class Point(NamedTuple):
    """A point in phase space, with the gradient of the log density there."""

    position: Floats
    momentum: Floats
    gradient: Floats


@lean_kernel
def add_product(matrix: BlockMatrix, vector: Floats, factor: float, total: Floats) -> None:
    """total += factor · matrix · vector"""
    diagonal, blocks = matrix
    for i in range(len(diagonal)):
        total[i] += factor * diagonal[i] * vector[i]
    size, _, count = blocks.shape
    if count == 1:  # with nothing to vectorise over but its columns
        first = np.uint64(len(diagonal))
        for line in range(np.uint64(size)):
            product = 0.0
            for place in range(np.uint64(size)):
                product += blocks[line, place, 0] * vector[first + place]
            total[first + line] += factor * product
        return
    for row in range(size):
        target = np.uint64(len(diagonal) + row * count)
        for column in range(size):
            source = np.uint64(len(diagonal) + column * count)
            for block in range(np.uint64(count)):
                total[target + block] += (
                    factor * blocks[row, column, block] * vector[source + block]
                )


@lean_kernel
def kinetic_energy(inverse_mass: BlockMatrix, momentum: Floats, velocity: Floats) -> float:
    """`velocity` is scratch space."""
    velocity.fill(0.0)
    add_product(inverse_mass, momentum, 1.0, velocity)
    energy = 0.0
    for i in range(len(momentum)):
        energy += 0.5 * momentum[i] * velocity[i]
    return energy


@lean_kernel
def leapfrog(
    log_density: Density,
    terms: Any,
    inverse_mass: BlockMatrix,
    start: Point,
    step: float,
    steps: int,
    end: Point,
) -> float:
    """Move from `start` to `end`. Returns the log density there, or −∞ if the path flew off."""
    position, momentum, gradient = end
    for i in range(len(position)):
        position[i] = start.position[i]
        momentum[i] = start.momentum[i] + 0.5 * step * start.gradient[i]
    density, lost = 0.0, False
    for remaining in range(steps, 0, -1):
        add_product(inverse_mass, momentum, step, position)
        density = log_density(terms, position, gradient, remaining == 1)
        kick = 0.5 * step if remaining == 1 else step
        for i in range(len(position)):
            momentum[i] += kick * gradient[i]
            lost |= not abs(momentum[i]) < 1e12
        if lost:
            return -math.inf
    return density
