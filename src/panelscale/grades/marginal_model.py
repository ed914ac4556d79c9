"""The graded response model with only the panel as coordinates.

Few raters leave their slopes poorly known, and every severity would have to follow each change
in them. With the severities integrated out the slopes move freely; the posterior is the same.
"""

from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Grades
from panelscale.grades.marginal_likelihood import (
    PatternArrays,
    arrange,
    draw_severities,
    marginal_log_likelihood,
)
from panelscale.grades.panel import (
    PanelArrays,
    arrange_panel,
    count_outputs,
    log_panel_prior,
    place_panel,
    start_panel,
    write_panel,
)
from panelscale.inference.model import Model, register
from panelscale.numerics.jit import kernel

# There is no frame: its origin and log unit stay at 0, and out of the position.
_FRAME = 2


class MarginalArrays(NamedTuple):
    patterns: PatternArrays
    panel: PanelArrays


def build_marginal_model(grades: Grades, prior: str) -> Model:
    patterns = arrange(grades)
    start, spread = start_panel(grades, prior)
    readings = np.where(patterns.runs[:, 1] > 1, 20, 1).sum() * len(grades.scale)
    return Model(
        MarginalArrays(patterns, arrange_panel(grades, prior)),
        start=start[_FRAME:],
        spread=spread[_FRAME:],
        outputs=count_outputs(grades),
        cost=int(50 * readings + 10 * patterns.patterns.size + len(grades.cases)),
        blocks=1,
        block_size=len(start) - _FRAME,
    )


@kernel
def _with_frame(position: Floats) -> Floats:
    framed = np.zeros(_FRAME + len(position))
    for i in range(len(position)):
        framed[_FRAME + i] = position[i]
    return framed


@kernel
def marginal_density(
    arrays: MarginalArrays, position: Floats, gradient: Floats, with_value: bool
) -> float:
    patterns, panel = arrays
    of_panel, by_panel = _with_frame(position), np.zeros(_FRAME + len(position))
    correlation = place_panel(panel, of_panel)
    value, by_correlation = marginal_log_likelihood(
        patterns, correlation, panel.raters, panel.rater_gradient
    )
    value += log_panel_prior(panel, of_panel, by_correlation, by_panel, with_value)
    for i in range(len(gradient)):
        gradient[i] = by_panel[_FRAME + i]
    return value


@kernel
def write_marginal(
    arrays: MarginalArrays, position: Floats, random: np.random.Generator, outputs: Floats
) -> None:
    patterns, panel = arrays
    of_panel = _with_frame(position)
    draw_severities(patterns, place_panel(panel, of_panel), panel.raters, random, outputs)
    write_panel(panel, of_panel, outputs[len(patterns.pattern_of_case) :])


register(MarginalArrays, marginal_density, write_marginal)
