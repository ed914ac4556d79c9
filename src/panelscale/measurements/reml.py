"""Restricted maximum likelihood for y = μ + case + rater + interaction + error, all normal.

A cell's readings enter by their mean, with variance σ²_interaction + σ²_error / n, and by their
sum of squares. The more numerous of cases and raters are then integrated out one by one, so the
work grows with the number of cells and not with its cube.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.sparse import csr_array

from panelscale.data import Floats, Indices
from panelscale.measurements.cells import Cells
from panelscale.numerics.threads import one_thread

# Noise of this share of the variance is assumed in every value, so that exact agreement has a fit.
FLOOR = 1e-11


class Strata(NamedTuple):
    """The analysis of variance that a design allows, in the order case, rater, interaction, error.

    `expected @ variances` are the expected mean squares (Henderson's third method, on the cells'
    means). A source with no degrees of `freedom` cannot be told from the one after it, or in the
    case of the error from the one before.
    """

    expected: Floats
    freedom: Floats

    @classmethod
    def of(cls, cells: Cells) -> "Strata":
        size, cases, raters = len(cells), cells.cases, cells.raters
        if cells.crossed:
            freedom = np.subtract(
                [cases, raters, size + 2 * cells.groups - cases - raters], cells.groups
            )
            sizes = np.divide([size - raters, size - cases], freedom[:2])
        else:
            freedom, given = np.array([cases - 1, 0, size - cases]), np.bincount(cells.case)
            sizes = np.array([(size - given @ given / size) / (cases - 1), 1])
        expected = np.diag([*sizes, 1.0, 1.0])
        expected[:3, 2:] = 1, np.mean(1 / cells.count)
        return cls(expected, np.append(freedom, cells.repeats).astype(np.float64))


class Solution(NamedTuple):
    # Of case, rater, interaction and error. Those that the design cannot show are 0.
    variances: Floats
    mean: float
    # Each rater's distance from the mean, shrunk by what chance would explain.
    bias: Floats


def fit_reml(cells: Cells) -> Solution:
    """The search is over the logarithms of the ratios of the mean squares, which are nearly
    independent, with variance 2 / freedom. A ratio of 1 is a variance of 0."""
    strata, centre = Strata.of(cells), cells.mean.mean()
    unit = float(cells.mean.var() + cells.squares.mean()) or 1.0
    y, within = (cells.mean - centre) / unit**0.5, cells.squares.sum() / unit
    total = cells.count.sum() - 1
    free = strata.freedom[:3] > 0
    free[2] &= cells.repeats > 0
    precision = np.sqrt(strata.freedom[:3][free] / 2)
    swapped = cells.raters > cells.cases and cells.crossed
    few = cells.case if swapped else cells.rater * cells.crossed
    solve = partial(_least_squares, cells.rater if swapped else cells.case, few, y)

    def evaluate(point: Floats) -> tuple[float, Solution]:
        ratios = np.zeros(3)
        ratios[free] = point / precision
        error = np.exp(-ratios[2]) / strata.expected[2, 3] if cells.repeats else 0.0
        interaction = -np.expm1(-ratios[2]) if cells.repeats else 1.0
        main = np.expm1(ratios[:2]) / strata.expected.diagonal()[:2]
        weight = 1 / (interaction + error / cells.count)
        log_det, squares, mean, *effects = solve(weight, *(main[::-1] if swapped else main))
        squares += FLOOR * (len(cells) - 1)
        if cells.repeats:
            log_det += cells.repeats * np.log(error)
            squares += (within + FLOOR * cells.repeats) / error
        variances = np.array([*main, interaction, error]) * squares / total
        variances[variances < 100 * FLOOR] = 0
        bias = np.broadcast_to(effects[not swapped], cells.raters) * unit**0.5
        solution = Solution(variances * unit, centre + mean * unit**0.5, bias)
        return (log_det + total * np.log(squares)) / 2, solution

    with one_thread():
        found = minimize(
            lambda point: evaluate(point)[0],
            np.log([10.0, 3.0, 2.0])[free] * precision,
            method="L-BFGS-B",
            jac="3-point",
            bounds=[(0, 30 * scale) for scale in precision],
            options={"ftol": 1e-14, "gtol": 1e-6, "finite_diff_rel_step": 1e-4},
        )
        return evaluate(found.x)[1]


def _least_squares(
    many: Indices, few: Indices, y: Floats, weight: Floats, of_many: float, of_few: float
) -> tuple[float, float, float, Floats, Floats]:
    """Penalised least squares for y = μ + u[many] + v[few] + noise (Bates and others 2015).

    From the precisions of the noise and the variances of u and v, it gives log |V| + log 1'V⁻¹1,
    the penalised sum of squares, μ, u and v.
    """
    known = np.bincount(many, weight)
    shrink = 1 / (1 + of_many * known)

    def without_u(values: Floats) -> tuple[Floats, Floats]:
        totals = shrink * np.bincount(many, weight * values)
        return values - of_many * totals[many], totals

    links = csr_array((weight * np.sqrt(of_many * shrink)[many], (many, few)))
    matrix = -of_few * (links.T @ links).toarray()
    matrix[np.diag_indices_from(matrix)] += 1 + of_few * np.bincount(few, weight)
    factor = cho_factor(matrix, overwrite_a=True, check_finite=False)

    def whiten(values: Floats) -> Floats:
        """Standardised u, v and noise, whose squares add up to values' V⁻¹ values."""
        v = cho_solve(factor, np.bincount(few, weight * without_u(values)[0]))
        noise, u = without_u(values - of_few * v[few])
        return np.concatenate([of_many**0.5 * u, of_few**0.5 * v, weight**0.5 * noise])

    white, ones = whiten(y), whiten(np.ones(len(y)))
    mean = float(white @ ones / (ones @ ones))
    white -= mean * ones
    u, v, _ = np.split(white, np.cumsum([len(known), len(matrix)]))
    log_det = 2 * np.log(factor[0].diagonal()).sum() - np.log(shrink).sum() - np.log(weight).sum()
    log_det += np.log(ones @ ones)
    return log_det, float(white @ white), mean, of_many**0.5 * u, of_few**0.5 * v
