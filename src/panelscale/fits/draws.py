"""Choosing the draws to summarise."""

from typing import Any

from numpy.typing import NDArray

from panelscale.data import Floats

# The chance on each side of a 95% interval.
TAIL = 0.025
_MOST_VALUES = 3_000_000


def thin(draws: NDArray[Any], most: int) -> NDArray[Any]:
    """At most `most` evenly spaced draws. Arrays of one length keep the same ones."""
    return draws[:: -(-len(draws) // most)]


def affordable(values_per_draw: int) -> int:
    """How many draws to summarise: all for a small study, at least 100 for the largest."""
    return max(100, _MOST_VALUES // values_per_draw)


def pool_chains(draws: Floats) -> Floats:
    """From (chain, draw, ...) to (draw, ...)."""
    return draws.reshape(draws.shape[0] * draws.shape[1], *draws.shape[2:])
