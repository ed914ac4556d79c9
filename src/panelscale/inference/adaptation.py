"""Choosing the step size, the mass matrix and the path length in warm-up."""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats
from panelscale.inference.integrator import BlockMatrix
from panelscale.inference.model import Model
from panelscale.numerics.jit import lean_kernel

# The path length, in SDs of the posterior's widest direction. An orbit would be 2π.
PATH_IN_SDS = 2.0


class Tuning(NamedTuple):
    inverse_mass: BlockMatrix
    # Times standard normal noise, this gives a momentum.
    mass_root: BlockMatrix
    path_length: float
    target_acceptance: float


@lean_kernel
def adapt_step(step: float, acceptance: float, tuning: Tuning, transitions: int) -> float:
    """Robbins–Monro: the step size settles where the mean acceptance is on target."""
    gain = 2.0 / (transitions + 4.0) ** 0.75
    return step * math.exp(gain * (acceptance - tuning.target_acceptance))


def first_tuning(model: Model, target_acceptance: float) -> Tuning:
    single, grouped = _split(model, model.spread[None] ** 2)
    blocks = grouped * np.eye(model.block_size)
    return _tuning(single[0], blocks, 1.5, target_acceptance)


def learn_tuning(model: Model, positions: Floats, gradients: Floats, earlier: Tuning) -> Tuning:
    """From (chain, draw, coordinate) arrays.

    The inverse mass is the geometric mean of the positions' covariance and the inverse of the
    gradients' (Seyboldt, Carlson and Carpenter, as in nutpie). It needs few draws, and balances
    the posterior's width against its sharpest curvature.
    """
    positions, gradients = (
        (draws - draws.mean(axis=1, keepdims=True)).reshape(-1, draws.shape[-1])
        for draws in (positions, gradients)
    )
    moved = np.isfinite(gradients).all() and (positions * gradients).any(axis=0).all()
    if not moved:
        return earlier
    single, grouped = _split(model, positions)
    single_gradients, grouped_gradients = _split(model, gradients)
    diagonal = single.std(axis=0) / single_gradients.std(axis=0)
    root = _power(_covariance(grouped_gradients), 0.5)
    inverse_root = np.linalg.inv(root)
    blocks = inverse_root @ _power(root @ _covariance(grouped) @ root, 0.5) @ inverse_root
    whitened = np.hstack([single / np.sqrt(diagonal), *(grouped @ _power(blocks, -0.5))])
    path_length = PATH_IN_SDS * _widest_sd(whitened)
    return _tuning(diagonal, blocks, path_length, earlier.target_acceptance)


def _split(model: Model, draws: Floats) -> tuple[Floats, Floats]:
    """(draw, coordinate) outside the blocks, and (block, draw, coordinate) inside them."""
    first = draws.shape[1] - model.blocks * model.block_size
    grouped = draws[:, first:].reshape(len(draws), model.block_size, model.blocks)
    return draws[:, :first], np.ascontiguousarray(grouped.transpose(2, 0, 1))


def _covariance(grouped: Floats) -> Floats:
    """Of each block, shrunk towards its diagonal so that few draws do no harm."""
    _, draws, size = grouped.shape
    return grouped.mT @ grouped / draws * (1 + np.eye(size) * size / draws)


def _power(matrices: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrices)
    values = np.maximum(values, 1e-14 * values[:, -1:])
    return vectors * values[:, None, :] ** exponent @ vectors.mT


def _widest_sd(whitened: Floats) -> float:
    """Found in one half of the draws and measured in the other, as chance inflates the widest."""
    finding, measuring = np.array_split(whitened, 2)
    direction = finding.std(axis=0)
    for _ in range(8):
        direction = finding.T @ (finding @ direction)
        direction /= np.linalg.norm(direction) + 1e-300
    return float(max((measuring @ direction).std(), whitened.std(axis=0).max()))


def _tuning(diagonal: Floats, blocks: Floats, path_length: float, acceptance: float) -> Tuning:
    def matrix(diagonal: Floats, blocks: Floats) -> BlockMatrix:
        return BlockMatrix(diagonal.copy(), blocks.transpose(1, 2, 0).copy())

    mass_root = matrix(diagonal**-0.5, _power(blocks, -0.5))
    return Tuning(matrix(diagonal, blocks), mass_root, path_length, acceptance)
