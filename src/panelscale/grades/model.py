"""The graded response model as the sampler sees it.

A position holds the severities, the impressions shared by repeated readings, any coordinates
that a larger model adds, the single parameters, and a block for the raters.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from panelscale.data import Floats, Grades
from panelscale.grades import likelihood, paper_prior, pooled_prior
from panelscale.grades.frame import LOG_UNIT, ORIGIN, log_severity_prior
from panelscale.grades.likelihood import GradeArrays, log_likelihood
from panelscale.grades.pooled_prior import FIRST_SD, MIDDLE, PooledArrays
from panelscale.inference.model import Model, register
from panelscale.numerics.jit import kernel

# The single parameters are the frame's two, the logit of ρ, and the pooled prior's three SDs.
CORRELATION, SINGLES = 2, 6


class GradedArrays(NamedTuple):
    grades: GradeArrays
    pooled: PooledArrays
    is_pooled: bool
    weights: Floats
    impressions: int
    first_single: int
    # Slopes and cuts, and the likelihood's gradient in them.
    raters: Floats
    rater_gradient: Floats


def build_model(
    grades: Grades, prior: str, added: int = 0, added_precision: Floats | float = 0.0
) -> Model:
    """A larger model asks for `added` coordinates, and says what precision it adds to each case."""
    cases, raters, levels = len(grades.cases), len(grades.raters), len(grades.scale)
    grade_arrays, pooled = likelihood.arrange(grades), pooled_prior.arrange(grades)
    impressions = len(np.unique(grade_arrays.impression))
    severities, precisions, cuts = _rough_estimates(grades)
    precisions += added_precision
    if prior == "pooled":
        block, block_spread = pooled_prior.start(pooled, cuts)
    else:
        block, block_spread = paper_prior.start(np.bincount(grades.rater, minlength=raters), cuts)

    def make_arrays() -> GradedArrays:
        return GradedArrays(
            grade_arrays._replace(scratch=grade_arrays.scratch.copy()),
            pooled._replace(scratch=pooled.scratch.copy(), sds=pooled.sds.copy()),
            prior == "pooled",
            precisions,
            impressions,
            cases + impressions + added,
            np.zeros((levels, raters)),
            np.zeros((levels, raters)),
        )

    frame_spread = (cases + 10) ** -0.5
    return Model(
        make_arrays,
        start=np.r_[severities, np.zeros(impressions + added + 2), -1, 2, 2, 2, block.ravel()],
        spread=np.r_[
            0.7 * precisions**-0.5,
            np.full(impressions, 0.7),
            np.full(added + 2, frame_spread),
            3 * (impressions + 30) ** -0.5,
            np.full(3, 2 * (raters + 5) ** -0.5),
            block_spread.ravel(),
        ],
        outputs=cases + levels * raters + 4,
        cost=len(grades) + block.size * levels,
        blocks=block.shape[1],
        block_size=levels,
    )


def name_draws(kept: Floats, grades: Grades, arrays: GradedArrays) -> dict[str, Floats]:
    """Split what `write_graded` wrote."""
    cases, (levels, raters) = len(grades.cases), arrays.raters.shape
    end = cases + levels * raters
    draws = {
        "severity": kept[..., :cases],
        "slope": kept[..., cases : cases + raters],
        "threshold": kept[..., cases + raters : end].reshape(*kept.shape[:2], raters, levels - 1),
    }
    if arrays.impressions:
        draws["repeat_correlation"] = kept[..., end]
    return draws


def _rough_estimates(grades: Grades) -> tuple[Floats, Floats, Floats]:
    """Severities, their precisions and the panel's thresholds, from counts alone."""
    counts = np.zeros((len(grades.cases), len(grades.scale)))
    np.add.at(counts, (grades.case, grades.grade), 1)
    shares = (counts.sum(axis=0) + 0.5) / (len(grades) + 0.5 * len(grades.scale))
    below = np.cumsum(shares)
    severities = counts @ ndtri(below - shares / 2) / (counts.sum(axis=1) + 0.3)
    # Grades that are all at one end of the scale do not pin a case down.
    precisions = 1 + 1.5 * (counts.sum(axis=1) - np.maximum(counts[:, 0], counts[:, -1]))
    return severities, precisions, 1.2 * ndtri(below[:-1])


@kernel
def _unpack(arrays: GradedArrays, vector: Floats) -> tuple[Floats, Floats]:
    block = vector[arrays.first_single + SINGLES :]
    levels = len(arrays.raters)
    return vector[arrays.first_single :], block.reshape(levels, len(block) // levels)


@kernel
def _place_raters(arrays: GradedArrays, singles: Floats, block: Floats) -> float:
    """Fill `arrays.raters`, and return ρ."""
    if arrays.is_pooled:
        pooled_prior.place_raters(arrays.pooled, singles, block, arrays.raters)
    else:
        paper_prior.place_raters(block, arrays.raters)
    return 1 / (1 + math.exp(-singles[CORRELATION]))


@kernel
def graded_density(
    arrays: GradedArrays, position: Floats, gradient: Floats, with_value: bool
) -> float:
    raters, rater_gradient, cases = arrays.raters, arrays.rater_gradient, len(arrays.weights)
    singles, block = _unpack(arrays, position)
    single_gradient, block_gradient = _unpack(arrays, gradient)
    gradient.fill(0.0)
    rater_gradient.fill(0.0)

    correlation = _place_raters(arrays, singles, block)
    value, by_correlation = log_likelihood(
        arrays.grades, position, cases, correlation, raters, gradient, rater_gradient, with_value
    )
    # ρ ~ Beta(1, 2), on the logit scale.
    if with_value:
        value += math.log(correlation * (1 - correlation) ** 2)
    single_gradient[CORRELATION] = 1 + correlation * (by_correlation * (1 - correlation) - 3)
    for i in range(np.uint64(cases), np.uint64(cases + arrays.impressions)):
        value -= 0.5 * position[i] ** 2
        gradient[i] -= position[i]
    value += log_severity_prior(arrays.weights, position, singles, gradient, single_gradient)

    if arrays.is_pooled:
        return value + pooled_prior.log_prior(
            arrays.pooled,
            singles,
            block,
            raters,
            rater_gradient,
            single_gradient,
            block_gradient,
            with_value,
        )
    # The paper's prior leaves three coordinates idle; they need some density.
    for idle in range(FIRST_SD, SINGLES):
        value -= 0.5 * singles[idle] ** 2
        single_gradient[idle] = -singles[idle]
    return value + paper_prior.log_prior(
        singles, block, raters, rater_gradient, single_gradient, block_gradient
    )


@kernel
def write_graded(arrays: GradedArrays, position: Floats, outputs: Floats) -> None:
    """Severities, slopes and thresholds; then ρ and the pooled prior's SDs, to be diagnosed."""
    singles, block = _unpack(arrays, position)
    correlation = _place_raters(arrays, singles, block)
    origin, unit = singles[ORIGIN], math.exp(singles[LOG_UNIT])
    cases, (levels, raters) = len(arrays.weights), arrays.raters.shape
    for i in range(cases):
        outputs[i] = origin + unit * position[i]
    for j in range(raters):
        slope = outputs[cases + j] = arrays.raters[0, j] / unit
        for cut in range(1, levels):
            place = cases + raters + j * (levels - 1) + cut - 1
            outputs[place] = origin + arrays.raters[cut, j] / slope
    end = cases + levels * raters
    outputs[end] = correlation
    for kind in range(3):
        sd = arrays.pooled.sds[0, kind] * (unit if kind == MIDDLE else 1.0)
        outputs[end + 1 + kind] = sd if arrays.is_pooled else singles[FIRST_SD + kind]


register(GradedArrays, graded_density, write_graded)
