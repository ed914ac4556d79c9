"""Regression on scores that carry error, with gaps in the features filled by imputation.

Tables are standardised, with the outcome last. `error` is the covariance of their errors.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc

from panelscale.data import Flags, Floats, Indices
from panelscale.explain.least_squares import LEVEL, Estimates, cross_products

IMPUTATIONS = 20
_FIRST_CYCLES, _CYCLES_BETWEEN = 10, 3
# A perfect fit still needs a covariance that can be inverted.
_LEAST_VARIANCE = 1e-12


def fit_corrected(
    tables: Sequence[Floats], error: Floats, doubt: Floats, patient: Indices | None = None
) -> Estimates:
    """The slopes among the true scores, pooled over imputed tables by Rubin's rules.

    `doubt` holds the standard errors of `error`'s diagonal. Rows of one `patient` may be alike.
    """
    patient = np.arange(len(tables[0])) if patient is None else patient
    fits = [_fit_one(table, error, doubt, patient) for table in tables]
    if len(fits) == 1:
        return fits[0]
    values = np.array([fit.value for fit in fits])
    between = (1 + 1 / len(fits)) * np.atleast_2d(np.cov(values.T))
    covariance = np.mean([fit.covariance for fit in fits], axis=0) + between
    lost = np.diag(between) / np.diag(covariance)
    df = 1 / (lost**2 / (len(fits) - 1) + 1 / ((1 - lost) * fits[0].df))
    return Estimates(values.mean(axis=0), covariance, df)


def select_by_interval(estimates: Estimates, terms: Sequence[Indices]) -> Flags:
    """The terms whose 95% interval, or region if they have several columns, excludes 0."""
    value, covariance, df = estimates
    wald = [value[t] @ np.linalg.solve(covariance[np.ix_(t, t)], value[t]) / len(t) for t in terms]
    return fdtrc([len(t) for t in terms], [df[t].min() for t in terms], wald) < LEVEL


def _fit_one(table: Floats, error: Floats, doubt: Floats, patient: Indices) -> Estimates:
    """β = (Cxx − κ Exx)⁻¹ (Cxy − κ Exy), with κ just under 1 to keep a small study stable."""
    cases, width = len(table), table.shape[1] - 1
    observed = cross_products(table) / cases
    removed = error * _removable_share(observed, error, cases)
    true = observed - removed
    inverse = np.linalg.inv(true[:-1, :-1])
    slopes = inverse @ true[:-1, -1]
    offset = removed[:-1] @ np.append(slopes, -1)

    centred = table - table.mean(axis=0)
    x, residual = centred[:, :-1], centred[:, -1] - centred[:, :-1] @ slopes
    df = cases - width - 1
    leverage = (1 + np.sum(x @ np.linalg.inv(observed[:-1, :-1]) * x, axis=1)) / cases
    scores = x * (residual / np.maximum(1 - leverage, 1e-3))[:, None] + offset
    by_patient = np.array([np.bincount(patient, column) for column in (scores @ inverse).T])
    robust = np.sum(by_patient**2, axis=1) / cases**2
    # The sandwich (HC3) allows for skew and unequal errors, but is too small where few cases
    # decide a slope, as for a rare yes/no feature. So it only ever widens normal theory.
    variance = max(np.mean(residual**2), _LEAST_VARIANCE)
    normal = inverse @ (observed[:-1, :-1] * variance + np.outer(offset, offset)) @ inverse / df
    widening = np.sqrt(np.maximum(robust / np.diag(normal), 1))
    of_error = inverse * (slopes * doubt[:-1])
    covariance = normal * np.outer(widening, widening) + of_error @ of_error.T
    return Estimates(
        slopes, covariance, np.full(width, np.clip(len(np.unique(patient)) - 1, 1, df))
    )


def _removable_share(observed: Floats, error: Floats, cases: int) -> float:
    """How much of the error can go and still leave the true scores a valid covariance."""
    largest = np.linalg.eigvals(np.linalg.solve(observed, error)).real.max()
    expected = 1 - (len(error) - 1) / cases
    return max(1 / max(largest, 1 / expected) - 2 / cases, 0)


def impute(table: Floats, rng: np.random.Generator) -> list[Floats]:
    """Completed copies of `table`, by chained Bayesian regressions; just itself if it is whole."""
    gaps = np.isnan(table)
    if not gaps.any():
        return [table]
    filled, copies = np.nan_to_num(table), []
    for cycles in [_FIRST_CYCLES] + [_CYCLES_BETWEEN] * (IMPUTATIONS - 1):
        for column in np.tile(np.flatnonzero(gaps.any(axis=0)), cycles):
            others, gap = np.delete(filled, column, axis=1), gaps[:, column]
            filled[gap, column] = _draw_unknown(
                others[~gap], filled[~gap, column], others[gap], rng
            )
        copies.append(filled.copy())
    return copies


def _draw_unknown(x: Floats, y: Floats, new_x: Floats, rng: np.random.Generator) -> Floats:
    """A draw of y at `new_x` from the posterior of a regression on standardised columns.

    The slopes' N(0, σ²) prior counts for one case, and tames those that these cases cannot settle.
    """
    centre = x.mean(axis=0)
    precision = cross_products(x) + np.eye(x.shape[1])
    slopes = np.linalg.solve(precision, (x - centre).T @ y)
    residual = y - y.mean() - (x - centre) @ slopes
    sd = np.sqrt((residual @ residual + slopes @ slopes) / rng.chisquare(len(y) - 1))
    slopes += sd * np.linalg.solve(
        np.linalg.cholesky(precision).T, rng.standard_normal(len(slopes))
    )
    intercept = rng.normal(y.mean(), sd / np.sqrt(len(y)))
    return rng.normal(intercept + (new_x - centre) @ slopes, sd)
