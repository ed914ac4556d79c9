"""The unknowns that all cases share and their priors, in coordinates that are near normal."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from panelscale.data import Floats


@dataclass(frozen=True)
class Chi:
    """Half-normal with one degree of freedom, Rayleigh with two. The coordinate is the log."""

    scale: float
    degrees: int = 1
    bounds: ClassVar[tuple[float, float]] = -14.0, 4.0
    longest_step: ClassVar[float] = 0.5

    def value(self, coordinate: float) -> float:
        return math.exp(coordinate)

    def coordinate(self, value: float) -> float:
        return math.log(value)

    def derivatives(self, coordinate: float) -> tuple[float, float]:
        """The log density's gradient, and its curvature, floored in the long lower tail."""
        size = (math.exp(coordinate) / self.scale) ** 2
        return self.degrees - size, 2 * size + 1


@dataclass(frozen=True)
class Normal:
    scale: float
    bounds: tuple[float, float] = (-8.0, 8.0)
    longest_step: ClassVar[float] = 0.5

    def value(self, coordinate: float) -> float:
        return coordinate

    def coordinate(self, value: float) -> float:
        return value

    def derivatives(self, coordinate: float) -> tuple[float, float]:
        return -coordinate / self.scale**2, self.scale**-2


@dataclass(frozen=True)
class Beta:
    """The coordinate is the cube root."""

    a: float
    b: float
    bounds: ClassVar[tuple[float, float]] = 0.02, 0.98
    longest_step: ClassVar[float] = 0.08

    def value(self, coordinate: float) -> float:
        return coordinate**3

    def coordinate(self, value: float) -> float:
        return math.cbrt(value)

    def derivatives(self, coordinate: float) -> tuple[float, float]:
        x, rise = coordinate, 3 * self.a - 1
        fall = 3 * x * x / (1 - x**3)
        return rise / x - (self.b - 1) * fall, rise / x**2 + (self.b - 1) * fall * (2 / x + fall)


Hyperprior = Chi | Normal | Beta


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    """A name may be borne by several in a row, such as the spread of each cluster."""

    names: tuple[str, ...]
    priors: tuple[Hyperprior, ...]
    coordinates: Floats

    @classmethod
    def of(cls, **terms: tuple[Hyperprior, ArrayLike]) -> Self:
        """From each name's prior, and its value or values."""
        rows = [(name, prior, x) for name, (prior, xs) in terms.items() for x in np.ravel(xs)]
        coordinates = np.array([prior.coordinate(x) for _, prior, x in rows], float)
        return cls(tuple(row[0] for row in rows), tuple(row[1] for row in rows), coordinates)

    def __add__(self, other: Self) -> Self:
        coordinates = np.concatenate([self.coordinates, other.coordinates])
        return type(self)(self.names + other.names, self.priors + other.priors, coordinates)

    def part(self, places: slice) -> Self:
        return type(self)(self.names[places], self.priors[places], self.coordinates[places])

    def at(self, coordinates: Floats) -> Self:
        """The same unknowns elsewhere, within their bounds."""
        low, high = self.bounds
        return replace(self, coordinates=np.minimum(np.maximum(coordinates, low), high))

    def every(self, name: str) -> Floats:
        return np.array(self._values.get(name, []))

    def __getitem__(self, name: str) -> float:
        """The value; 0 for a term that the model lacks."""
        return self._values.get(name, [0.0])[0]

    @property
    def bounds(self) -> Floats:
        return np.array([prior.bounds for prior in self.priors]).T

    @property
    def longest_step(self) -> Floats:
        return np.array([prior.longest_step for prior in self.priors])

    @property
    def derivatives(self) -> Floats:
        """The log prior's gradient and its curvature, in two rows."""
        pairs = zip(self.priors, self.coordinates.tolist(), strict=True)
        return np.array([prior.derivatives(x) for prior, x in pairs]).T

    def newton_step(self, gradient: Floats, curvature: Floats) -> Floats:
        return np.linalg.solve(curvature, gradient).clip(-self.longest_step, self.longest_step)

    @cached_property
    def _values(self) -> dict[str, list[float]]:
        values: dict[str, list[float]] = {}
        for name, prior, x in zip(self.names, self.priors, self.coordinates.tolist(), strict=True):
            values.setdefault(name, []).append(prior.value(x))
        return values
