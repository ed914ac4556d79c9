"""Anderson's acceleration of a fixed-point iteration."""

import numpy as np
from numpy.typing import NDArray

from panelscale.comparisons.recycling import Recycler
from panelscale.data import Floats
from panelscale.numerics.jit import kernel

DEPTH = 3
# The mixing weights are fitted to about this many entries of the residual, evenly spaced.
SAMPLE = 2000
_BLOCK = 1024


class Accelerator:
    """Mixes the latest steps so as to cancel as much of the residual as they can.

    The last `watched` entries of the state always count, and `emphasis` times as much.
    """

    def __init__(self, size: int, watched: int, emphasis: float, arrays: Recycler) -> None:
        self._arrays = arrays
        stride = (size // SAMPLE) | 1
        self._sample = np.r_[0 : size - watched : stride, size - watched : size]
        self._scale = np.ones(len(self._sample))
        self._scale[-watched:] = emphasis / stride**0.5
        # Single precision is ample for differences, and these are a fit's largest arrays.
        self._moves = np.empty((DEPTH, size), np.float32)
        self._changes = np.empty((DEPTH, len(self._sample)))
        self._last: tuple[Floats, Floats] | None = None
        self._steps = 0

    def advance(self, state: Floats, proposal: Floats) -> Floats:
        """The next state, given where the plain iteration would take this one."""
        residual = (proposal[self._sample] - state[self._sample]) * self._scale
        last, self._last = self._last, (proposal, residual)
        # A residual that grows shows that the remembered steps mislead.
        if last is None or residual @ residual > 2 * last[1] @ last[1]:
            self._steps = 0
            return proposal
        slot = self._steps % DEPTH
        self._changes[slot] = residual - last[1]
        self._steps += 1
        changes = self._changes[: self._steps]
        gram = changes @ changes.T
        gram.flat[:: len(gram) + 1] = gram.diagonal() * (1 + 1e-6) + 1e-300
        mixture = np.linalg.solve(gram, changes @ residual).astype(float)
        mixed = self._arrays.empty(len(proposal))
        _mix(proposal, last[0], self._moves, slot, mixture, mixed)
        return mixed


@kernel
def _mix(
    proposal: Floats,
    previous: Floats,
    moves: NDArray[np.float32],
    slot: int,
    mixture: Floats,
    state: Floats,
) -> None:
    """Remember the latest move in `slot`, and take the `mixture` of moves off the proposal."""
    for start in range(0, len(state), _BLOCK):
        block = slice(start, start + _BLOCK)
        now, before, mixed, latest = (
            proposal[block],
            previous[block],
            state[block],
            moves[slot, block],
        )
        for entry in range(len(now)):
            mixed[entry], latest[entry] = now[entry], now[entry] - before[entry]
        for step in range(len(mixture)):
            move = moves[step, block]
            for entry in range(len(now)):
                mixed[entry] -= mixture[step] * move[entry]
