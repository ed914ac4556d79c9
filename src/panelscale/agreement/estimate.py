"""A coefficient with its 95% interval, or the reason why it has none."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from panelscale.data import Floats

TAIL = 0.025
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


def standard_error(influence: Floats) -> float:
    """From each case's first-order effect on a coefficient (Gwet 2008)."""
    cases = len(influence)
    return float(np.sqrt(influence @ influence / (cases * (cases - 1)))) if cases > 1 else np.nan


def ratio(agreed: Floats, asked: Floats) -> Estimate:
    """The share of pairs that agree, from each case's numbers of them."""
    value = agreed.sum() / asked.sum()
    se = standard_error((agreed - value * asked) / asked.mean())
    low, high = map(float, plain_limits(value, se, np.count_nonzero(asked)))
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


def binomial_limits(value: ArrayLike, _se: ArrayLike, cases: ArrayLike) -> tuple[Floats, Floats]:
    """Clopper and Pearson's exact limits, for a share of cases that each agree or do not."""
    agreed = np.round(np.multiply(value, cases))
    others = np.subtract(cases, agreed)
    return (
        np.where(agreed > 0, betaincinv(agreed, others + 1, TAIL), 0.0),
        np.where(others > 0, betaincinv(agreed + 1, others, 1 - TAIL), 1.0),
    )


def skewed_limits(value: ArrayLike, se: ArrayLike, cases: ArrayLike) -> tuple[Floats, Floats]:
    """A t interval on Fisher's z scale, for coefficients that behave like a correlation."""
    with np.errstate(divide="ignore", invalid="ignore"):
        centre, half = np.arctanh(value), margin(se, cases) / (1 - np.square(value))
        return np.tanh(centre - half), np.tanh(centre + half)
