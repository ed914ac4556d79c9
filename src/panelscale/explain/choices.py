"""How well each model predicts the raters' actual choices: ROC curves and their areas."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri, stdtrit

from panelscale.comparisons.fit import ComparisonFit
from panelscale.comparisons.graph import Places
from panelscale.comparisons.scores import (
    FEWEST_SCORED,
    held_out_margins,
    held_out_placements,
    placements,
    rank_margins,
)
from panelscale.data import Flags, Floats, Indices
from panelscale.explain.predictions import Prediction

SCALE = "continuous scale"
_CURVE_POINTS = 400


@dataclass(frozen=True, eq=False)
class Choices:
    """The random pairs with a winner among the cases of the largest group, by their places."""

    cases: pd.Index
    rows: Indices
    pair: Places
    chosen: Indices
    other: Indices
    count: Floats
    # What the continuous scale makes of each: above 0 if it expects the choice that was made.
    held_out: Floats
    fitted: Floats

    @classmethod
    def of(cls, fit: ComparisonFit, among: pd.Index) -> Self:
        """Adaptive pairs are left out: they are close by design, and chosen by earlier answers."""
        pairs, cases = fit.comparisons, fit.estimate.index
        known: Flags = cases.isin(among)
        usable = known[pairs.left] & known[pairs.right] & (pairs.score != 0.5) & ~pairs.adaptive
        rows = np.flatnonzero(usable)
        left_won = pairs.score[rows] == 1
        chosen = np.where(left_won, pairs.left[rows], pairs.right[rows])
        other = np.where(left_won, pairs.right[rows], pairs.left[rows])
        held_out = held_out_margins(fit.posterior, pairs.score)[rows]
        severity = fit.estimate.to_numpy()
        fitted = severity[chosen] - severity[other]
        pair = fit.graph.row_pair[rows]
        return cls(cases, rows, pair, chosen, other, pairs.count[rows], held_out, fitted)

    def scale_placements(self, among: Flags | slice = slice(None)) -> Floats:
        """The shares of the choices `among` in the continuous scale's held-out AUC."""
        first_won = self.chosen[among] < self.other[among]
        return held_out_placements(
            self.held_out[among], self.count[among], self.pair[among], first_won
        )


@dataclass(frozen=True, eq=False)
class Roc:
    """The areas by model, the differences between them, and the curves as (false, true) rates."""

    choices: int
    areas: pd.DataFrame
    differences: pd.DataFrame
    held_out: Mapping[str, tuple[Floats, Floats]]
    in_sample: Mapping[str, tuple[Floats, Floats]]


def compare_models(fit: ComparisonFit, predictions: Mapping[str, Prediction]) -> Roc | None:
    """Score every model on the same choices: those between cases that all can predict."""
    common = fit.estimate.index
    for prediction in predictions.values():
        common = common.intersection(prediction.observed.index)
    choices = Choices.of(fit, common)
    few = choices.count.sum() < FEWEST_SCORED or len(np.union1d(choices.chosen, choices.other)) < 4
    if few or not predictions:
        return None
    margins = {SCALE: (choices.held_out, choices.fitted)}
    for name, prediction in predictions.items():
        place = prediction.observed.index.get_indexer(choices.cases)
        margins[name] = prediction.margins(place[choices.chosen], place[choices.other])
    held_out = {name: both[0] for name, both in margins.items() if np.isfinite(both[0]).all()}
    fitted = {name: both[1] for name, both in margins.items()}

    placed = {name: placements(margin, choices.count) for name, margin in held_out.items()}
    placed[SCALE] = choices.scale_placements()
    areas = {
        name: _delong(placements(m, choices.count), choices.count) for name, m in fitted.items()
    }
    for name, placement in placed.items():
        areas[name] = _area(placement, choices) | areas[name]
    differences = [
        (one, other, *_bounded(placed[one] - placed[other], choices))
        for one, other in combinations(placed, 2)
    ]
    return Roc(
        int(choices.count.sum()),
        pd.DataFrame.from_dict(areas, "index"),
        pd.DataFrame(differences, columns=["model", "against", "difference", "low", "high"]),
        {name: _curve(margin, choices.count) for name, margin in held_out.items()},
        {name: _curve(margin, choices.count) for name, margin in fitted.items()},
    )


def bootstrap_error(placement: Floats, choices: Choices) -> float:
    """The SD of the AUC over bootstrap samples of the cases, to first order, in closed form.

    A pair is drawn as often as the product of its cases' counts, so the variance is the sum of
    the squared influences of the cases and of the pairs.
    """
    centred = placement - np.average(placement, weights=choices.count)
    influence = 2 * centred * choices.count / choices.count.sum()
    size = len(choices.cases)
    by_pair = sparse.csr_array((influence, (choices.chosen, choices.other)), (size, size))
    by_pair += by_pair.T
    return float(np.sqrt(np.sum(by_pair.sum(axis=1) ** 2) + np.sum(by_pair.data**2) / 2))


def _area(placement: Floats, choices: Choices) -> dict[str, float]:
    area, low, high = (np.array(_bounded(2 * placement - 1, choices)) + 1) / 2
    return {"auc": area, "low": low, "high": high}


def _bounded(placement: Floats, choices: Choices) -> tuple[float, float, float]:
    """A mean between −1 and 1, with an interval on Fisher's scale that stays within them."""
    cases = np.count_nonzero(np.bincount(np.concatenate([choices.chosen, choices.other])))
    mean = float(np.average(placement, weights=choices.count))
    if abs(mean) >= 1:
        return mean, np.nan, np.nan
    reach = stdtrit(cases - 1, 0.975) * bootstrap_error(placement, choices) / (1 - mean**2)
    return mean, np.tanh(np.arctanh(mean) - reach), np.tanh(np.arctanh(mean) + reach)


def _delong(placement: Floats, count: Floats) -> dict[str, float]:
    """The paper's figures: in-sample, with an interval that takes the pairs as independent."""
    area = float(np.average(placement, weights=count))
    reach = ndtri(0.975) * 2 * np.sqrt(count @ (placement - area) ** 2) / count.sum()
    low, high = np.clip([area - reach, area + reach], 0, 1)
    return {"auc_in_sample": area, "delong_low": low, "delong_high": high}


def _curve(margin: Floats, count: Floats) -> tuple[Floats, Floats]:
    """Each choice counts once from each side, so the curve does not depend on who stood left."""
    _, ranked, below = rank_margins(margin, count)
    steps = ranked[np.linspace(0, len(ranked) - 1, _CURVE_POINTS).astype(int)]
    cuts = np.unique(np.concatenate([-steps, steps, [-np.inf]]))[::-1]
    return below[ranked.searchsorted(-cuts)], 1 - below[ranked.searchsorted(cuts, "right")]
