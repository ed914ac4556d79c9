"""The six intraclass correlations of Shrout and Fleiss (1979), also where cells are empty.

A complete table gets their analysis of variance. Any other gets REML's variances in its place, as
in R's psych, but with the degrees of freedom of the cells that are filled.
"""

import numpy as np
from scipy.special import fdtri

from panelscale.agreement.estimate import TAIL, Estimate
from panelscale.data import Floats
from panelscale.measurements.components import Components

_UNSHARED = Estimate(note="Undefined: the raters share too few cases. Use ICC(1,1).")


def intraclass(fit: Components) -> dict[str, Estimate]:
    """From a fit to one reading in each cell."""
    cells, (expected, nominal) = fit.cells, fit.strata
    freedom = fit.freedom if cells.clustered else nominal
    per_case, per_rater = expected.diagonal()[:2]
    # Where most cells are empty, nobody will average all the raters.
    panel = cells.raters if 2 * per_case >= cells.raters else max(2, round(per_case))
    between, among, error = _mean_squares(fit)
    of_raters = (among - error) / per_rater
    # One-way, the raters' habits count as error.
    one_way = between + of_raters * (1 - per_case / cells.raters), error + of_raters
    pooled = freedom[2] / nominal[2] * (len(cells) - cells.cases)
    forms = {
        1: (one_way[0], [one_way[1]], [pooled], [1]),
        2: (between, [among, error], freedom[1:3], [1 / per_rater, 1 - 1 / per_rater]),
        3: (between, [error], freedom[2:3], [1]),
    }
    note = "" if cells.complete else f"From an incomplete table, by REML; k is {panel}."
    estimates = {}
    for name, raters in {"1": 1, "k": panel}.items():
        for form, (squares, *rest) in forms.items():
            found = _UNSHARED
            if form == 1 or cells.crossed:
                found = _correlation(raters, per_case, squares, freedom[0], *map(np.array, rest))
            estimates[f"icc_{form}_{name}"] = found.noting(note)
    return estimates


def _mean_squares(fit: Components) -> Floats:
    """Between cases, between raters, and left over."""
    cells = fit.cells
    if not (cells.complete and cells.crossed):
        return (fit.strata.expected @ fit.solution.variances)[:3]
    table = (cells.mean - cells.mean.mean()).reshape(cells.cases, cells.raters)
    cases, raters = table.mean(axis=1, keepdims=True), table.mean(axis=0, keepdims=True)
    sums = np.array([np.mean(part**2) for part in (cases, raters, table - cases - raters)])
    return np.where(sums > 1e-20 * sums.sum(), sums, 0) * table.size / fit.strata.freedom[:3]


def _correlation(
    raters: int,
    size: float,
    between: float,
    freedom: float,
    others: Floats,
    freedoms: Floats,
    weights: Floats,
) -> Estimate:
    """For the mean of so many `raters`.

    `between` expects the last of the `others` plus `size` times the cases' variance, and one
    rater's noise is `weights @ others`. Satterthwaite's rule joins their degrees of freedom.
    """
    error, noise = others[-1], size * weights @ others
    if not between > 0:
        return Estimate(note="Undefined: the cases do not differ.")
    if not noise > 0:
        return Estimate(1.0, note="No interval: the values leave no error to estimate.")
    terms = size * weights * others * (between - error) / noise
    terms[-1] += error
    with np.errstate(divide="ignore", invalid="ignore"):
        joined = terms.sum() ** 2 / np.sum(terms**2 / freedoms)
        signal = between / np.array([1, *fdtri(freedom, joined, [1 - TAIL, TAIL])]) - error
        total = signal + noise / raters
        value, low, high = signal / np.where(total > 0, total, np.nan)
    if not low <= value <= high:
        return Estimate(value, note="No interval: the raters agree too little to give one.")
    return Estimate(value, np.nan, low, high)
