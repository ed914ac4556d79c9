"""The graded response model with every severity as a coordinate.

A position holds the severities, the impressions shared by repeated readings, any coordinates
that a larger model adds, and the panel.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from panelscale.data import Floats, Grades
from panelscale.grades import likelihood
from panelscale.grades.frame import LOG_UNIT, ORIGIN, log_severity_prior
from panelscale.grades.likelihood import GradeArrays, log_likelihood
from panelscale.grades.panel import (
    SINGLES,
    PanelArrays,
    arrange_panel,
    count_outputs,
    grade_shares,
    log_panel_prior,
    place_panel,
    start_panel,
    write_panel,
)
from panelscale.inference.model import Model, register
from panelscale.numerics.jit import kernel


class GradedArrays(NamedTuple):
    grades: GradeArrays
    panel: PanelArrays
    precisions: Floats
    impressions: int
    panel_start: int


def build_model(
    grades: Grades, prior: str, added: int = 0, added_precision: Floats | float = 0.0
) -> Model:
    """A larger model asks for `added` coordinates, and says what precision it adds to each case."""
    arranged, levels = likelihood.arrange(grades), len(grades.scale)
    impressions = len(np.unique(arranged.impression))
    severities, precisions = _rough_severities(grades)
    precisions += added_precision
    panel, panel_spread = start_panel(grades, prior)
    panel_start = len(severities) + impressions + added
    return Model(
        GradedArrays(arranged, arrange_panel(grades, prior), precisions, impressions, panel_start),
        start=np.r_[severities, np.zeros(impressions + added), panel],
        spread=np.r_[0.7 * precisions**-0.5, [0.7] * impressions, [0.1] * added, panel_spread],
        outputs=count_outputs(grades),
        cost=len(grades) + len(panel) * levels,
        blocks=(len(panel) - SINGLES) // levels,
        block_size=levels,
    )


def _rough_severities(grades: Grades) -> tuple[Floats, Floats]:
    """Severities and their precisions, from counts alone."""
    counts = np.zeros((len(grades.cases), len(grades.scale)))
    np.add.at(counts, (grades.case, grades.grade), 1)
    shares = grade_shares(grades)
    severities = counts @ ndtri(np.cumsum(shares) - shares / 2) / (counts.sum(axis=1) + 0.3)
    # Grades that are all at one end of the scale do not pin a case down.
    return severities, 1 + 1.5 * (counts.sum(axis=1) - np.maximum(counts[:, 0], counts[:, -1]))


@kernel
def graded_density(
    arrays: GradedArrays, position: Floats, gradient: Floats, with_value: bool
) -> float:
    grades, panel, precisions, impressions, panel_start = arrays
    of_panel, by_panel, cases = position[panel_start:], gradient[panel_start:], len(precisions)
    gradient.fill(0.0)
    correlation = place_panel(panel, of_panel)
    value, by_correlation = log_likelihood(
        grades,
        position,
        cases,
        correlation,
        panel.raters,
        gradient,
        panel.rater_gradient,
        with_value,
    )
    for i in range(np.uint64(cases), np.uint64(cases + impressions)):
        value -= 0.5 * position[i] ** 2
        gradient[i] -= position[i]
    value += log_severity_prior(precisions, position, of_panel, gradient, by_panel)
    return value + log_panel_prior(panel, of_panel, by_correlation, by_panel, with_value)


@kernel
def write_graded(
    arrays: GradedArrays, position: Floats, random: np.random.Generator, outputs: Floats
) -> None:
    of_panel, cases = position[arrays.panel_start :], len(arrays.precisions)
    origin, unit = of_panel[ORIGIN], math.exp(of_panel[LOG_UNIT])
    for i in range(cases):
        outputs[i] = origin + unit * position[i]
    write_panel(arrays.panel, of_panel, outputs[cases:])


register(GradedArrays, graded_density, write_graded)
