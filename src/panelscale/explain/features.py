"""The linear model of severity on all the features, by either method."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from panelscale.data import Flags, Floats, Indices
from panelscale.data.readings import number_patients
from panelscale.explain.corrected import fit_corrected, impute, select_by_interval
from panelscale.explain.least_squares import (
    LEVEL,
    Estimates,
    add_forwards,
    fit_least_squares,
    independent_columns,
    select_backwards,
)
from panelscale.explain.matrix import Matrix, check_collinearity, check_size
from panelscale.explain.variables import Variable

Method = Literal["corrected", "paper"]

RESAMPLES = 200
_IMPUTATIONS_IN_RESAMPLES = 5


class FeatureModel:
    """The features must all be on the same cases; for `paper`, without gaps."""

    def __init__(
        self,
        outcome: Variable,
        features: Sequence[Variable],
        method: Method,
        seed: int,
        patients: Mapping[str, str],
    ) -> None:
        check_size(features)
        outcome = outcome.on(features[0].values.index)
        self.outcome, self.features, self.method, self._seed = outcome, features, method, seed
        self._patient = number_patients(outcome.values.index, patients)
        self.names = pd.Index([feature.name for feature in features], name="feature")
        self.observed = Matrix.build([*features, outcome])
        check_collinearity(self.observed)
        # For prediction a gap takes the feature's mean: imputation would peek at the outcome.
        self.filled = np.nan_to_num(self.observed.values)
        self._modelled = Matrix.build([*features, outcome], unshrunk=True)
        self._tables = impute(self._modelled.values, np.random.default_rng(seed))

    @cached_property
    def _estimates(self) -> Estimates:
        if self.method == "paper":
            return fit_least_squares(self.filled)
        errors = self._modelled.error, self._modelled.variance_error
        return fit_corrected(self._tables, *errors, self._patient)

    @cached_property
    def selected(self) -> Flags:
        if self.method == "paper":
            return select_backwards(self.filled, self.observed.terms)
        return select_by_interval(self._estimates, self.observed.terms)

    def select_among(self, rows: Flags | Indices) -> Flags:
        """The features that the method would select from these cases alone.

        They may lack a rare grade or feature, so columns that they cannot settle are set aside.
        """
        tables = [table[rows] for table in self._tables[:_IMPUTATIONS_IN_RESAMPLES]]
        columns = independent_columns(tables[0][:, :-1])
        owners, terms = self.observed.terms_within(columns)
        kept = np.append(columns, -1)
        tables, error = [table[:, kept] for table in tables], self._modelled.error[kept][:, kept]
        selected = np.zeros(len(self.names), bool)
        if terms and self.method == "paper":
            selected[owners] = select_backwards(tables[0], terms)
        elif terms:
            estimates = fit_corrected(tables, error, self._modelled.variance_error[kept])
            selected[owners] = select_by_interval(estimates, terms)
        return selected

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each column of the full model, in the units of the input."""
        matrix, (slopes, covariance, df) = self._modelled, self._estimates
        # A slope is smaller where the outcome is truly narrower, or the feature truly wider.
        doubt = np.hypot(matrix.unit_doubt[-1], matrix.unit_doubt[:-1, ::-1]).T
        table, standardised = self._scale(matrix.sd[-1] / matrix.sd[:-1], *doubt), self.standardised
        return table.assign(
            standardised=standardised["estimate"],
            standardised_low=standardised["low"],
            standardised_high=standardised["high"],
            p=2 * stdtr(df, -np.abs(slopes) / np.sqrt(np.diag(covariance))),
            variable=self.names.repeat([len(term) for term in matrix.terms]),
        )

    @cached_property
    def standardised(self) -> pd.DataFrame:
        """The coefficients in true SDs of the outcome per true SD of the feature."""
        return self._scale(self._modelled.true_sd[:-1] / self._modelled.true_sd[-1])

    def _scale(
        self, unit: Floats, smaller: Floats | float = 0.0, larger: Floats | float = 0.0
    ) -> pd.DataFrame:
        """The unit could make a slope `smaller` or `larger`, by so much in logs.

        That is added to the slope's own error in quadrature (Zou and Donner, 2008). It cannot
        change a sign, so the bounds exclude 0 exactly when the test does.
        """
        slopes, covariance, df = self._estimates
        size = np.abs(slopes).clip(1e-100)
        reach = stdtrit(df, 1 - LEVEL / 2) * np.sqrt(np.diag(covariance)) / size
        inner = np.exp(-np.hypot(np.log((1 - reach).clip(1e-100)), smaller))
        ends = np.where(reach < 1, inner, 1 - reach), np.exp(np.hypot(np.log1p(reach), larger))
        low, high = np.sort(unit * np.copysign(size, slopes) * ends, axis=0)
        table = {
            "estimate": unit * slopes,
            "low": low,
            "high": high,
            "selected": np.repeat(self.selected, [len(term) for term in self._modelled.terms]),
        }
        return pd.DataFrame(table, pd.Index(self._modelled.labels[:-1], name="feature"))

    @cached_property
    def true_r2(self) -> float:
        """The share of the variance of true severity that the true features account for."""
        observed = np.mean([t[:, :-1].T @ t[:, -1] / len(t) for t in self._tables], axis=0)
        covariances = observed - self._modelled.error[:-1, -1]
        r2 = self._estimates.value @ covariances / self._modelled.true_sd[-1] ** 2
        cases = len(self.filled)
        return float(np.clip(1 - (1 - r2) * (cases - 1) / (cases - 1 - len(covariances)), 0, 1))

    @cached_property
    def path(self) -> pd.DataFrame:
        """Adjusted r² as features are added, the most useful first, and where selection stops."""
        steps = add_forwards(self.filled, self.observed.terms)
        kept = len(list(takewhile(lambda step: step.p < LEVEL, steps)))
        path = pd.DataFrame(steps, self.names[[step.term for step in steps]]).drop(columns="term")
        backward = pd.Series(select_backwards(self.filled, self.observed.terms), self.names)
        return path.assign(forward=np.arange(len(steps)) < kept, backward=backward)

    @cached_property
    def stability(self) -> pd.Series:
        """The share of bootstrap samples of the cases in which each feature is selected."""
        cases, columns = self.filled.shape
        # A bootstrap sample holds under two thirds of the cases: too few would fit perfectly.
        if cases < 2 * columns + 4:
            return pd.Series(np.nan, self.names)
        rng = np.random.default_rng(self._seed)
        chosen = [self.select_among(rng.choice(cases, (cases,))) for _ in range(RESAMPLES)]
        return pd.Series(np.mean(chosen, axis=0), self.names)
