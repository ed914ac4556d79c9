"""Whether raters tell apart cases that have the same grade."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from panelscale.comparisons.fit import ComparisonFit
from panelscale.comparisons.model import lists_winners
from panelscale.data import Comparisons, Flags, Floats
from panelscale.explain.choices import Choices
from panelscale.explain.variables import Variable

ALL_GRADES = "all"
_FLIPS = 1999
_MOST_TO_FLIP = 2000


def describe_grades(outcome: Variable, grade: Variable) -> pd.DataFrame:
    """By grade, used or not: how many cases have it, and how their severities spread."""
    by_grade = outcome.values.groupby(grade.values)
    places = np.arange(len(grade.levels), dtype=float)
    cases = by_grade.size().reindex(places, fill_value=0)
    table = pd.DataFrame({"cases": cases, "share": cases / cases.sum()})
    table = table.assign(mean=by_grade.mean(), sd=by_grade.std())
    table = table.assign(least=by_grade.min(), most=by_grade.max())
    return table.set_axis(pd.Index(grade.levels, name="grade"))


def discern_within(fit: ComparisonFit, grade: Variable, seed: int) -> pd.DataFrame:
    """By grade, and for all together: the choices within it, their held-out AUC, and the test."""
    rng = np.random.default_rng(seed)
    pairs = replace(fit.comparisons, sided=not lists_winners(fit.comparisons))
    choices = Choices.of(fit, grade.values.dropna().index)
    level = grade.values.reindex(choices.cases).to_numpy()
    shared = np.where(level[choices.chosen] == level[choices.other], level[choices.chosen], -1)
    subsets = [shared == place for place in range(len(grade.levels))] + [shared >= 0]
    rows = [
        (
            int(choices.count[subset].sum()),
            _held_out_auc(choices, subset),
            coin_flip_p(pairs.select(choices.rows[subset]), rng),
        )
        for subset in subsets
    ]
    grades = pd.Index([*grade.levels, ALL_GRADES], name="grade")
    return pd.DataFrame(rows, grades, ["choices", "auc", "p"])


def _held_out_auc(choices: Choices, among: Flags) -> float:
    if not among.any():
        return np.nan
    return float(np.average(choices.scale_placements(among), weights=choices.count[among]))


def coin_flip_p(pairs: Comparisons, rng: np.random.Generator) -> float:
    """The p of the hypothesis that each of these choices is a coin flip; NaN if none can tell.

    The statistic is Σ (wins − losses)² / comparisons over cases. It uses no fitted severity:
    fitted severities differ within a grade even when the true ones do not.
    """
    if len(pairs) < 2:
        return np.nan
    votes = _independent_votes(pairs)
    first, second = (votes.index.get_level_values(level) for level in (0, 1))
    units, sizes = np.arange(len(votes)), votes.to_numpy()
    ends = (np.concatenate([first, second]), np.tile(units, 2))
    net_wins = sparse.csr_array((np.concatenate([sizes, -sizes]), ends))
    exposure = net_wins.power(2).sum(axis=1)
    standard = sparse.diags_array(1 / np.sqrt(np.where(exposure > 0, exposure, 1))) @ net_wins
    statistic = np.sum(standard.sum(axis=1) ** 2)

    own: Floats = standard.power(2).sum(axis=0)
    variance = 2 * ((standard @ standard.T).power(2).sum() - own @ own)
    if variance < 1e-9:
        return np.nan
    if len(votes) > _MOST_TO_FLIP:
        # Satterthwaite's scaled χ², with the exact mean and variance under the flips.
        scale = variance / (2 * own.sum())
        return float(chdtrc(own.sum() / scale, statistic / scale))
    flipped = np.sum((standard @ rng.choice([-1.0, 1.0], (len(votes), _FLIPS))) ** 2, axis=0)
    return (1 + np.count_nonzero(flipped >= statistic - 1e-9)) / (1 + _FLIPS)


def _independent_votes(pairs: Comparisons) -> pd.Series:
    """One vote for the first case by (first, second, rater), as a rater may recall a pair.

    A habit of choosing one side would favour cases that often stood there, so it is taken out.
    """
    vote = pairs.score - (np.average(pairs.score, weights=pairs.count) if pairs.sided else 0.5)
    vote *= np.where(pairs.left < pairs.right, 1, -1) * pairs.count
    units = [np.minimum(pairs.left, pairs.right), np.maximum(pairs.left, pairs.right), pairs.rater]
    return pd.Series(vote).groupby(units).sum() / pd.Series(pairs.count).groupby(units).sum()
