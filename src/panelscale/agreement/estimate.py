"""A coefficient with its 95% interval, or the reason why it has none."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from panelscale.data import Floats, Indices
from panelscale.fits.draws import TAIL as TAIL

ROUNDING = 1e-10
ONE_GRADE = "Undefined: only one grade was used, so agreement by chance is already 100%."
NO_SPREAD = "No interval: every case contributes the same, so the error cannot be estimated."


class Estimate(NamedTuple):
    value: float = np.nan
    se: float = np.nan
    low: float = np.nan
    high: float = np.nan
    note: str = ""

    def noting(self, note: str) -> "Estimate":
        return self._replace(note=f"{self.note} {note}".strip())

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def tabulate(estimates: Mapping[str, Estimate], name: str = "coefficient") -> pd.DataFrame:
    return pd.DataFrame(list(estimates.values()), pd.Index(list(estimates), name=name))


def standard_error(influence: Floats, whose: Indices | None = None) -> tuple[float, int]:
    """From each case's first-order effect on a coefficient (Gwet 2008); and the size of the sample,
    which is the patients where it is known `whose` each case is."""
    if whose is not None:
        clustered, patients = among_patients(np.bincount(whose, influence), np.bincount(whose))
        return float(clustered), int(patients)
    cases = len(influence)
    se = np.sqrt(influence @ influence / (cases * (cases - 1))) if cases > 1 else np.nan
    return float(se), cases


def among_patients(influence: np.ndarray, cases: np.ndarray) -> tuple[Floats, Indices]:
    """The jackknife's error and the patients, from each one's summed effects and their cases."""
    patients = np.count_nonzero(cases, axis=0)
    shifts = influence / np.maximum(cases.sum(axis=0) - cases, 1)
    squares = np.sum(shifts**2, axis=0) - shifts.sum(axis=0) ** 2 / patients
    se = np.sqrt(np.maximum(squares, 0) * (1 - 1 / patients))
    return np.where(patients > 1, se, np.nan), patients


def worth(cases: ArrayLike, se: ArrayLike, patients: ArrayLike, clustered: ArrayLike) -> Floats:
    """How many independent cases would give the interval that the patients do (Korn and Graubard
    1998). `se` is the error if the cases were independent, and `clustered` what it is."""
    share = np.square(margin(se, cases) / margin(clustered, patients))
    return np.where(np.isnan(share), patients, np.multiply(cases, np.minimum(share, 1)))


def ratio(agreed: Floats, asked: Floats, whose: Indices | None = None) -> Estimate:
    """The share of pairs that agree, from each case's numbers of them."""
    value = agreed.sum() / asked.sum()
    se, _ = standard_error((agreed - value * asked) / asked.mean(), whose)
    sample = np.count_nonzero(asked if whose is None else np.bincount(whose, asked))
    low, high = map(float, plain_limits(value, se, sample))
    return Estimate(value, se, float(np.maximum(low, 0)), high)


def margin(se: ArrayLike, cases: ArrayLike) -> Floats:
    """Half the width of a t interval; missing where there is no spread to base one on."""
    return np.where(np.greater(se, ROUNDING), stdtrit(np.subtract(cases, 1), 1 - TAIL) * se, np.nan)


def plain_limits(value: ArrayLike, se: ArrayLike, cases: ArrayLike) -> tuple[Floats, Floats]:
    """value ± t·se, as in Gwet's handbook, cut at ±1."""
    half = margin(se, cases)
    return np.maximum(np.subtract(value, half), np.minimum(value, -1.0)), np.minimum(
        np.add(value, half), 1.0
    )


def binomial_limits(
    value: ArrayLike, se: ArrayLike, cases: ArrayLike, patients: ArrayLike
) -> tuple[Floats, Floats]:
    """Clopper and Pearson's exact limits, for a share of cases that each agree or do not."""
    value = np.round(np.asarray(value), 12)
    alone = np.sqrt(value * (1 - value) / np.maximum(np.subtract(cases, 1), 1))
    size = np.where(np.less(patients, cases), worth(cases, alone, patients, se), cases)
    agreed, others = value * size, (1 - value) * size
    return (
        np.where(agreed > 0, betaincinv(agreed, others + 1, TAIL), 0.0),
        np.where(others > 0, betaincinv(agreed + 1, others, 1 - TAIL), 1.0),
    )


def skewed_limits(value: ArrayLike, se: ArrayLike, cases: ArrayLike) -> tuple[Floats, Floats]:
    """A t interval on Fisher's z scale, for coefficients that behave like a correlation."""
    with np.errstate(divide="ignore", invalid="ignore"):
        centre, half = np.arctanh(value), margin(se, cases) / (1 - np.square(value))
        return np.tanh(centre - half), np.tanh(centre + half)
