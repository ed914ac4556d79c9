"""How a figure would vary with other patients and other raters, and so how a difference would.

The variance among raters already holds the noise of single answers, and so does that among
patients. The variance for both is therefore their sum less that noise, which a third jackknife
finds by leaving out one rater's answers for one patient.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from panelscale.agreement.estimate import ROUNDING, TAIL
from panelscale.agreement.jackknife import deviations
from panelscale.data import Floats, Indices

# A cell is numbered by its rater, times this, plus its patient.
_CELL = 2**32
# With fewer, leaving one out leaves no agreement.
LEAST_RATERS = 3
# With all of the noise taken off, large panels showed a false difference in 6% of studies.
_NOISE_TAKEN = 0.75


class Terms(NamedTuple):
    """For each of some sorted keys, a term. Their squares add up to a variance."""

    keys: Indices
    values: Floats

    def split(self, other: "Terms") -> tuple[Floats, Floats, Floats]:
        """The terms of this less the other: for the keys of both, of this alone, and the rest."""
        if np.array_equal(self.keys, other.keys):
            return self.values - other.values, self.values[:0], self.values[:0]
        _, own, theirs = np.intersect1d(self.keys, other.keys, True, True)
        shared = self.values[own] - other.values[theirs]
        return shared, np.delete(self.values, own), -np.delete(other.values, theirs)


NO_TERMS = Terms(np.zeros(0, np.int64), np.zeros(0))


@dataclass(frozen=True, eq=False)
class Figure:
    """A coefficient or an accuracy. Without terms for `raters`, it holds for its own only."""

    value: float = np.nan
    patients: Terms = NO_TERMS
    raters: Terms = NO_TERMS
    cells: Terms = NO_TERMS
    # Every rater's cells still hold this multiple of the patients' terms.
    common: float = 0.0


NOTHING = Figure(0.0)


class Variance(NamedTuple):
    """With Satterthwaite's degrees of freedom."""

    size: float
    freedom: float

    @classmethod
    def of(cls, first: Terms, second: Terms) -> "Variance":
        parts = [cls(float(part @ part), max(len(part) - 1, 1)) for part in first.split(second)]
        size = sum(part.size for part in parts)
        return cls(size, _freedom(size, *parts) if len(first.keys) + len(second.keys) else 0)

    @property
    def se(self) -> float:
        return float(np.sqrt(self.size))

    @property
    def margin(self) -> float:
        """Half the width of a 95% interval; missing where there is no spread to base one on."""
        return stdtrit(self.freedom, 1 - TAIL) * self.se if self.se > ROUNDING else np.nan

    def p(self, value: float) -> float:
        return 2 * stdtr(self.freedom, -abs(value) / self.se) if self.se > ROUNDING else np.nan


class Spread(NamedTuple):
    """The variances of a difference among patients and among raters, and the noise in both."""

    patients: Variance
    raters: Variance
    noise: float

    @classmethod
    def of(cls, first: Figure, second: Figure = NOTHING) -> "Spread":
        noise = Variance.of(first.cells, second.cells).size
        for one, other, sign in ((first, first, 1), (second, second, 1), (first, second, -2)):
            if one.common and other.common:
                shared = len(one.raters.split(other.raters)[0])
                noise -= sign * shared * one.common * other.common * _inner(one, other)
        patients = Variance.of(first.patients, second.patients)
        return cls(patients, Variance.of(first.raters, second.raters), noise)

    def for_agreement(self) -> Variance:
        """Never less than for these raters alone, and with the fewer degrees of freedom for
        resting on two estimates. Agreement is between pairs, so the raters' jackknife counts their
        noise more than once, and cannot stand alone as it does for a mean."""
        size = self.patients.size + max(self.raters.size - _NOISE_TAKEN * self.noise, 0)
        return Variance(size, _freedom(max(size, self.raters.size), self.patients, self.raters))

    def for_mean(self, few_patients: bool) -> Variance:
        """For a mean over raters: Obuchowski and Rockette's, with Hillis's degrees of freedom.
        He takes the patients' part as known, which it is not if they are few."""
        if not self.raters.freedom:
            return self.patients
        shared = Variance(max(self.patients.size - self.noise, 0), self.patients.freedom)
        size = self.raters.size + shared.size
        return Variance(size, _freedom(size, self.raters, *[shared] * few_patients))


def _freedom(size: float, *parts: Variance) -> float:
    doubt = sum(part.size**2 / part.freedom for part in parts if part.size)
    return size**2 / doubt if doubt else np.inf


def _inner(first: Figure, second: Figure) -> float:
    one, other = first.patients, second.patients
    squares = float(one.values @ one.values + other.values @ other.values)
    return (squares - Variance.of(one, other).size) / 2


def cell_of(rater: Indices, patient: Indices) -> Indices:
    return rater * _CELL + patient


def jackknife(
    leave_out: Callable[[Indices], Mapping[str, Floats]], patient: Indices, rater: Indices
) -> dict[str, Figure]:
    """`leave_out` gives some figures, and then the same without each part, as numbered by answer.

    The numbers of `patient` and `rater` must mean the same in all figures that are to be compared.
    """
    parts = [
        np.unique(key, return_inverse=True) for key in (patient, rater, cell_of(rater, patient))
    ]
    (patients, _), (raters, _), (cells, _) = parts
    by_patient, by_rater, by_cell = (leave_out(part) for _, part in parts)
    whose = np.searchsorted(raters, cells // _CELL)
    figures = {}
    for name, values in by_patient.items():
        figure = Figure(float(values[0]), Terms(patients, deviations(values[1:])))
        left = by_cell[name][1:]
        if len(raters) >= LEAST_RATERS and np.isfinite(by_rater[name].sum() + left.sum()):
            own = (np.bincount(whose, left) / np.bincount(whose))[whose] - left
            noise = Terms(cells, own * np.sqrt(1 - 1 / len(raters)))
            figure = replace(
                figure, raters=Terms(raters, deviations(by_rater[name][1:])), cells=noise
            )
        figures[name] = figure
    return figures
