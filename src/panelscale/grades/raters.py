"""The table with a row for each rater."""

from itertools import pairwise

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.data.readings import count_repeats
from panelscale.fits.draws import affordable, thin
from panelscale.fits.flags import join_flags
from panelscale.grades import curves
from panelscale.grades.cases import rank_within
from panelscale.grades.flags import UNSPLIT
from panelscale.grades.panel import Panel


def rater_table(
    given: Grades,
    panel: Panel,
    repeat_correlation: Floats,
    counted: Flags,
    with_others: Floats,
    flags: pd.DataFrame,
    group: Indices,
) -> pd.DataFrame:
    """`given` are the grades before any repeats were separated. `with_others` is each rater's
    correlation with the others. The model has no ρ for the repeats of the `counted` raters."""
    most = affordable(panel.threshold[0].size * 20)
    panel, rho = panel.thinned(most), thin(repeat_correlation, most)
    unsplit, (repeats, unchanged) = flags[UNSPLIT].to_numpy(), count_repeats(given)

    consistency = panel.consistency(rho)
    # With Jeffreys' prior.
    consistency[:, counted] = np.random.default_rng(0).beta(
        unchanged[counted] + 0.5, (repeats - unchanged)[counted] + 0.5, (len(rho), counted.sum())
    )
    harshness, spread = (_above_average(x, group) for x in curves.mean_and_sd(panel.shares()))
    steepness, location = curves.logistic_approximation(panel.slope, panel.threshold)
    boundaries = [f"threshold_{low}_{high}" for low, high in pairwise(given.scale.labels)]
    table = pd.DataFrame(
        {
            "n": np.bincount(given.rater, minlength=len(given.raters)),
            **_with_interval("slope", _shared_by_pairs(panel.slope, unsplit, group)),
            **_with_interval("consistency", _shared_by_pairs(consistency, unsplit, group)),
            "consistency_is_lower_bound": ~(rho.any(axis=0) | counted),
            "repeats": repeats,
            "repeats_unchanged": unchanged,
            "consistency_observed": unchanged / np.where(repeats > 0, repeats, np.nan),
            **_with_interval("harshness", harshness),
            "harshness_rank": rank_within(pd.Series(harshness.mean(axis=0)), group, "first").array,
            **_with_interval("spread", spread),
            "logistic_g": np.median(steepness, axis=0),
            "logistic_h": np.median(location, axis=0),
            **dict(zip(boundaries, panel.threshold.mean(axis=0).T, strict=True)),
            "correlation": with_others,
            "flags": join_flags(flags),
        },
        flags.index,
    )
    return table.assign(group=group) if group.max() > 1 else table


def _above_average(draws: Floats, group: Indices) -> Floats:
    """Against the rater's own group; NaN for one who shares no case with anybody."""
    above = np.full_like(draws, np.nan)
    for number in np.flatnonzero(np.bincount(group)[1:] > 1) + 1:
        own = draws[:, group == number]
        above[:, group == number] = own - own.mean(axis=1, keepdims=True)
    return above


def _with_interval(name: str, draws: Floats) -> dict[str, Floats]:
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return {name: draws.mean(axis=0), f"{name}_low": low, f"{name}_high": high}


def _shared_by_pairs(draws: Floats, unsplit: Flags, group: Indices) -> Floats:
    """Two raters who cannot be told apart each get the pair's mean: the rest is the prior's."""
    shared = draws.copy()
    for pair in np.unique(group[unsplit & (np.bincount(group)[group] == 2)]):
        shared[:, group == pair] = draws[:, group == pair].mean(axis=1, keepdims=True)
    return shared
