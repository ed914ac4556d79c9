"""The numbers that go into the model of features, and the checks that they can be fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Indices
from panelscale.errors import InputError, list_some
from panelscale.explain.variables import MOST_LEVELS, Variable

MOST_COLUMNS = 100
LEAST_KNOWN = 0.2
LEAST_RELIABILITY = 0.1


@dataclass(frozen=True, eq=False)
class Matrix:
    """Standardised columns by case, NaN where unknown: the features' and, last, the outcome's."""

    cases: pd.Index
    values: Floats
    labels: tuple[str, ...]
    # Each column's SD before standardising, and the covariance matrix of the columns' errors.
    sd: Floats
    error: Floats
    # By column, as `Noise` has them; the second is standardised too.
    unit_doubt: Floats
    variance_error: Floats
    # The columns of each feature.
    terms: tuple[Indices, ...]

    @classmethod
    def build(cls, variables: Sequence[Variable], unshrunk: bool = False) -> Self:
        """From the features and then the outcome, all on the same cases."""
        cases = variables[-1].values.index
        noises = [variable.noise if unshrunk else None for variable in variables]
        blocks = [
            noise.unshrunk.reindex(cases).to_frame(variable.name) if noise else variable.columns()
            for variable, noise in zip(variables, noises, strict=True)
        ]
        table = pd.concat(blocks, axis=1)
        widths = [block.shape[1] for block in blocks]
        doubts = [
            (n.variance, n.variance_error, n.flattening, *n.unit_doubt) if n else (0,) * 5
            for n in noises
        ]
        by_column = np.repeat(doubts, widths, axis=0)
        (variance, variance_error, flattening), unit_doubt = by_column.T[:3], by_column[:, 3:]
        sd = table.std(ddof=0).to_numpy()
        values = (table - table.mean()).to_numpy() / sd
        error = _error_covariance(table.corr().fillna(0).to_numpy(), variance / sd**2, flattening)
        terms = np.split(np.arange(table.shape[1]), np.cumsum(widths)[:-1])[:-1]
        return cls(
            cases,
            values,
            tuple(table.columns),
            sd,
            error,
            unit_doubt,
            variance_error / sd**2,
            tuple(terms),
        )

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())

    @property
    def true_sd(self) -> Floats:
        """Each standardised column's SD without its error."""
        return np.sqrt(1 - np.diag(self.error))

    def terms_within(self, columns: Indices) -> tuple[Indices, list[Indices]]:
        """The features that own any of `columns`, and the places there of each one's own."""
        owner = np.repeat(np.arange(len(self.terms)), [len(term) for term in self.terms])[columns]
        owners = np.unique(owner)
        return owners, [np.flatnonzero(owner == feature) for feature in owners]

    def columns_of(self, selected: Flags) -> Indices:
        """The columns of the selected features."""
        return np.flatnonzero(np.repeat(selected, [len(term) for term in self.terms]))


def _error_covariance(observed: Floats, share: Floats, flattening: Floats) -> Floats:
    """Scores flatten in the same cases if their truths correlate, so their errors covary by ρ³."""
    share = np.minimum(share, 1 - LEAST_RELIABILITY / 2)
    true_sd = np.sqrt(1 - share)
    correlation = np.clip(observed / np.outer(true_sd, true_sd), -1, 1)
    covariance = np.outer(flattening * true_sd, flattening * true_sd) * correlation**3
    np.fill_diagonal(covariance, share)
    return covariance


def why_unusable(variable: Variable, cases: int = 0) -> str:
    """Why a variable cannot explain anything, or "". It should be known for many of `cases`."""
    known, distinct = variable.values.count(), variable.values.nunique()
    if known == 0:
        return "it is not known for any of these cases"
    if known < LEAST_KNOWN * cases:
        return f"it is known for only {known:,} of {cases:,} cases"
    if distinct == 1:
        return "it is the same for every case"
    if variable.levels and distinct == known:
        return "it is different for every case"
    if variable.kind == "category" and distinct > MOST_LEVELS:
        return f"it has {distinct:,} categories, and the limit is {MOST_LEVELS}"
    if variable.noise and variable.noise.reliability < LEAST_RELIABILITY:
        return f"its scores are nearly all noise (reliability {variable.noise.reliability:.2f})"
    return ""


def check_size(features: Sequence[Variable]) -> None:
    """Stop if there are more coefficients than the cases can settle."""
    columns = sum(feature.values.nunique() - 1 if feature.levels else 1 for feature in features)
    if columns > MOST_COLUMNS:
        raise InputError(
            f"The features need {columns:,} coefficients, and the limit is {MOST_COLUMNS}. "
            "Leave some features out."
        )
    scarcest = min(features, key=lambda feature: feature.values.count())
    known = scarcest.values.count()
    if known < columns + 3:
        gap = f" with a value of '{scarcest.name}'" if known < len(scarcest.values) else ""
        raise InputError(
            f"There are more features than the cases can support: these need at least "
            f"{columns + 3} cases, and there are {known}{gap}. Leave features out, or add cases."
        )


def check_collinearity(matrix: Matrix) -> None:
    """Stop if some features can be computed from one another, and name them."""
    features = matrix.values[:, :-1]
    complete = features[~np.isnan(features).any(axis=1)]
    enough = len(complete) > max(len(features) / 2, features.shape[1] + 1)
    rows = complete if enough else np.nan_to_num(features)
    varies = np.ptp(rows, axis=0) > 0
    sizes, directions = np.linalg.eigh(np.atleast_2d(np.corrcoef(rows[:, varies].T)))
    involved = (np.abs(directions[:, sizes < 1e-9]) > 1e-4).any(axis=1)
    if involved.any():
        names = np.array(matrix.labels[:-1])[varies][involved]
        raise InputError(
            f"The features {list_some(f'{name!r}' for name in names.tolist())} are collinear: one "
            "can be computed from the rest, so their effects cannot be told apart. Leave one out."
        )
