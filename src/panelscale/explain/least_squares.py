"""Linear models as in the knee paper: least squares, F tests and stepwise selection.

A `table` has a row for each case, the predictors' columns and, last, the outcome's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.special import fdtrc

from panelscale.data import Flags, Floats, Indices

LEVEL = 0.05
# Keeps a perfect fit, or a column that is constant in some fold, from dividing by zero.
_RIDGE = 1e-10


class Estimates(NamedTuple):
    value: Floats
    covariance: Floats
    # Degrees of freedom of each value's t distribution.
    df: Floats


class Step(NamedTuple):
    term: int
    p: float
    adjusted_r2: float


def cross_products(table: Floats) -> Floats:
    centred = table - table.mean(axis=0)
    return centred.T @ centred + _RIDGE * np.eye(table.shape[1])


def independent_columns(predictors: Floats) -> Indices:
    """As many standardised columns as can be had without one following from the rest."""
    triangle, order = qr(cross_products(predictors), mode="r", pivoting=True)
    return np.sort(order[np.abs(np.diag(triangle)) > 1e-8 * len(predictors)])


def fit_least_squares(table: Floats) -> Estimates:
    products = cross_products(table)
    inverse = np.linalg.inv(products[:-1, :-1])
    slopes = inverse @ products[:-1, -1]
    df = len(table) - table.shape[1]
    variance = (products[-1, -1] - slopes @ products[:-1, -1]) / df
    return Estimates(slopes, variance * inverse, np.full(len(slopes), df))


def predict(predictors: Floats, outcome: Floats, train: Flags) -> Floats:
    """Every case's outcome, by least squares on the cases in `train`."""
    products = cross_products(np.column_stack([predictors, outcome])[train])
    slopes = np.linalg.solve(products[:-1, :-1], products[:-1, -1])
    return outcome[train].mean() + (predictors - predictors[train].mean(axis=0)) @ slopes


def r_squared(outcome: Floats, predicted: Floats, coefficients: int = 0) -> float:
    """Adjusted for `coefficients` besides the intercept."""
    df = len(outcome) - 1 - coefficients
    unexplained = np.sum((outcome - predicted) ** 2) / df if df > 0 else np.nan
    return float(1 - unexplained / outcome.var(ddof=1))


class Stepper:
    """A model that terms enter and leave, by sweeping the cross products (Goodnight, 1979)."""

    def __init__(self, table: Floats, terms: Sequence[Indices]) -> None:
        self._swept = cross_products(table)
        self._terms = terms
        self._firsts = np.array([term[0] for term in terms])
        self._widths = np.array([len(term) for term in terms])
        self._freedom = len(table) - 1
        self._variance = self._swept[-1, -1] / self._freedom
        self.inside = np.zeros(len(terms), bool)

    @property
    def adjusted_r2(self) -> float:
        return float(1 - self._swept[-1, -1] / self._freedom / self._variance)

    def toggle(self, term: int) -> None:
        swept = self._swept
        for column in self._terms[term]:
            pivot = swept[column, column]
            row, down = swept[column] / pivot, swept[:, column].copy()
            swept -= np.outer(down, row)
            swept[column], swept[:, column], swept[column, column] = row, -down / pivot, 1 / pivot
        self._freedom += self._widths[term] * (1 if self.inside[term] else -1)
        self.inside[term] = not self.inside[term]

    def test(self) -> tuple[Floats, Floats]:
        """Each term's p and F: for leaving it out if it is inside, else for adding it."""
        swept = self._swept
        change = swept[self._firsts, -1] ** 2 / swept[self._firsts, self._firsts]
        for term in np.flatnonzero(self._widths > 1).tolist():
            own = self._terms[term]
            change[term] = swept[own, -1] @ np.linalg.solve(swept[np.ix_(own, own)], swept[own, -1])
        # The larger of the two models gives the residual variance.
        residual = np.maximum(swept[-1, -1] - change * ~self.inside, _RIDGE)
        df = self._freedom - self._widths * ~self.inside
        statistic = change / self._widths * df / residual
        return fdtrc(self._widths, df, statistic), statistic


def add_forwards(table: Floats, terms: Sequence[Indices]) -> list[Step]:
    """Every term, in the order of forward selection, carried on past its stopping point."""
    model, steps = Stepper(table, terms), []
    for _ in terms:
        p, statistic = model.test()
        # F settles the order of strong features, whose p are all 0 in floating point.
        best = int(np.lexsort((-statistic, p, model.inside))[0])
        model.toggle(best)
        steps.append(Step(best, p[best], model.adjusted_r2))
    return steps


def select_backwards(table: Floats, terms: Sequence[Indices]) -> Flags:
    """Start with every term, and drop the weakest until all that are left are significant."""
    model = Stepper(table, terms)
    for term in range(len(terms)):
        model.toggle(term)
    while (p := np.where(model.inside, model.test()[0], 0)).max() >= LEVEL:
        model.toggle(int(p.argmax()))
    return model.inside
