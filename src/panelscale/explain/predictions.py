"""What each model predicts of severity, for the cases it was fitted to and for unseen ones."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Indices
from panelscale.explain.curves import Curves
from panelscale.explain.features import FeatureModel
from panelscale.explain.least_squares import predict, r_squared
from panelscale.explain.variables import Variable

FOLDS = 10
FEATURES, CURVED = "selected features", "selected features, curved"


@dataclass(frozen=True, eq=False)
class Prediction:
    observed: pd.Series
    fitted: Floats
    coefficients: int
    fold: Indices
    # (case, k): from a model that saw neither the case's own fold nor fold k. Both cases of a
    # pair are thus predicted by one model that saw neither. NaN if there are too few cases.
    unseen: Floats

    @property
    def adjusted_r2(self) -> float:
        return r_squared(self.observed.to_numpy(), self.fitted, self.coefficients)

    @property
    def held_out_r2(self) -> float:
        own_fold = self.unseen[np.arange(len(self.fold)), self.fold]
        return r_squared(self.observed.to_numpy(), own_fold)

    def margins(self, first: Indices, second: Indices) -> tuple[Floats, Floats]:
        """The held-out and the fitted differences between cases, given by their places."""
        held_out = self.unseen[first, self.fold[second]] - self.unseen[second, self.fold[first]]
        return held_out, self.fitted[first] - self.fitted[second]


def predict_from_features(model: FeatureModel, seed: int) -> dict[str, Prediction]:
    """Least squares on the selected features, with the selection made afresh in every fold.

    Correcting for noise finds the true coefficients, but noisy scores predict best without it.
    """
    observed, curves = model.outcome.values, Curves(model)
    forms = {FEATURES: lambda chosen: model.filled[:, model.observed.columns_of(chosen)]}
    if curves.all_fit:
        forms[CURVED] = curves.predictors

    def fit(train: Flags, chosen: Flags) -> Floats:
        return np.array([predict(f(chosen), observed.to_numpy(), train) for f in forms.values()])

    fitted = fit(np.ones(len(observed), bool), model.selected)
    fold, unseen = _cross_validate(
        lambda train: fit(train, model.select_among(train)),
        fitted.shape,
        model.filled.shape[1] + 2,
        seed,
    )
    return {
        name: Prediction(observed, fitted[k], form(model.selected).shape[1], fold, unseen[k])
        for k, (name, form) in enumerate(forms.items())
    }


def predict_from_grade(outcome: Variable, grade: Variable, seed: int) -> Prediction:
    """The grade as a factor: each case is given the mean severity of its grade."""
    known = grade.values.notna()
    observed, level = outcome.values[known], grade.values[known].to_numpy(int)

    def fit(train: Flags) -> Floats:
        means = observed[train].groupby(level[train]).mean()
        # A grade that the training cases lack borrows from its neighbours.
        return np.interp(level, means.index, means)[None]

    fold, unseen = _cross_validate(fit, (1, len(level)), 2, seed)
    fitted = fit(np.ones(len(level), bool))[0]
    return Prediction(observed, fitted, len(np.unique(level)) - 1, fold, unseen[0])


def _cross_validate(
    fit: Callable[[Flags], Floats], shape: tuple[int, ...], fewest: int, seed: int
) -> tuple[Indices, Floats]:
    """Each case's fold and its `unseen` predictions. `fit` gives (model, case) from `fewest` up."""
    folds = min(FOLDS, shape[1])
    fold = np.random.default_rng(seed).permutation(shape[1]) % folds
    unseen = np.full((*shape, folds), np.nan)
    if np.count_nonzero(fold > 1) >= fewest:
        for one, other in combinations_with_replacement(range(folds), 2):
            predicted = fit((fold != one) & (fold != other))
            unseen[:, fold == one, other] = predicted[:, fold == one]
            unseen[:, fold == other, one] = predicted[:, fold == other]
    return fold, unseen
