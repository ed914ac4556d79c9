"""Non-linear terms: restricted cubic splines of the continuous features."""

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats
from panelscale.explain.features import FeatureModel
from panelscale.explain.least_squares import Stepper, predict

# Harrell's quantiles for four knots, which add two columns to the straight line.
_KNOTS = (0.05, 0.35, 0.65, 0.95)
_LEAST_VALUES = 10
_CASES_PER_COLUMN = 3


def bends(x: Floats) -> Floats:
    """The columns that let a line bend between the knots, and none if x has too few values."""
    knots = np.quantile(x, _KNOTS)
    if len(np.unique(x)) < _LEAST_VALUES or (np.diff(knots) == 0).any():
        return np.empty((len(x), 0))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return (slopes[:, :-1] - slopes[:, -1:]) / (knots[-1] - knots[0])


def smooth(x: Floats, y: Floats) -> Floats:
    """The spline of y on x, at each x; if x has only a few values, the mean at each."""
    if len(np.unique(x)) < _LEAST_VALUES:
        return pd.Series(y).groupby(x).transform("mean").to_numpy()
    standard = (x - x.mean()) / x.std()
    return predict(np.column_stack([standard, bends(standard)]), y, np.ones(len(x), bool))


class Curves:
    """The splines that can be added to a model of features."""

    def __init__(self, model: FeatureModel) -> None:
        self._model = model
        self._bends = [bends(model.filled[:, term[0]]) for term in model.observed.terms]

    @property
    def all_fit(self) -> bool:
        """Whether some feature can bend, and there are cases enough for all to bend at once."""
        added = sum(block.shape[1] for block in self._bends)
        cases, columns = self._model.filled.shape
        return added > 0 and cases >= _CASES_PER_COLUMN * (columns + added)

    def predictors(self, selected: Flags) -> Floats:
        lines = self._model.filled[:, self._model.observed.columns_of(selected)]
        return np.hstack([lines, *(self._bends[term] for term in np.flatnonzero(selected))])

    def test_each(self) -> pd.DataFrame:
        """What one feature's spline adds to the full linear model, with Holm's adjusted p."""
        filled, rows = self._model.filled, {}
        lines = np.arange(filled.shape[1] - 1)
        for term, block in enumerate(self._bends):
            known = ~np.isnan(self._model.observed.values[:, self._model.observed.terms[term][0]])
            if block.size and known.sum() >= _CASES_PER_COLUMN * (len(lines) + 3):
                table = np.hstack([filled[:, :-1], block, filled[:, -1:]])[known]
                model = Stepper(table, [lines, len(lines) + np.arange(block.shape[1])])
                model.toggle(0)
                straight, p = model.adjusted_r2, model.test()[0][1]
                model.toggle(1)
                rows[self._model.names[term]] = (model.adjusted_r2 - straight, p)
        tests = pd.DataFrame(rows.values(), list(rows), ["r2_gain", "p"], float).sort_values("p")
        holm = (tests["p"] * np.arange(len(tests), 0, -1)).cummax().clip(upper=1)
        return tests.assign(p_adjusted=holm).rename_axis("feature")
