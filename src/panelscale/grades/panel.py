"""The raters' share of a position, under either prior: six single parameters, then a block."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from panelscale.data import Floats, Grades
from panelscale.errors import InputError
from panelscale.grades import paper_prior, pooled_prior
from panelscale.grades.frame import LOG_UNIT, ORIGIN
from panelscale.grades.pooled_prior import FIRST_SD, MIDDLE, PooledArrays
from panelscale.numerics.jit import kernel

# The single parameters are the frame's two, the logit of ρ, and the pooled prior's three SDs.
CORRELATION, SINGLES = 2, 6
# The work grows without bound as ρ nears 1, which it does if no repeat ever differs.
MOST_CORRELATION = 0.999


class PanelArrays(NamedTuple):
    pooled: PooledArrays
    is_pooled: bool
    # (grades, raters): a row of slopes, then a row for each cut; and the likelihood's gradient.
    raters: Floats
    rater_gradient: Floats


def arrange_panel(grades: Grades, prior: str) -> PanelArrays:
    if prior not in ("pooled", "paper"):
        raise InputError(f"The prior must be 'pooled' or 'paper', not {prior!r}.")
    shape = len(grades.scale), len(grades.raters)
    pooled = pooled_prior.arrange(grades)
    return PanelArrays(pooled, prior == "pooled", np.zeros(shape), np.zeros(shape))


def grade_shares(grades: Grades) -> Floats:
    """How often each grade is given, kept away from 0."""
    counts = np.bincount(grades.grade, minlength=len(grades.scale)) + 0.5
    return counts / counts.sum()


def start_panel(grades: Grades, prior: str) -> tuple[Floats, Floats]:
    """A starting position and its rough SDs."""
    cuts = 1.2 * ndtri(np.cumsum(grade_shares(grades))[:-1])
    block, spread = (pooled_prior if prior == "pooled" else paper_prior).start(grades, cuts)
    frame = (len(grades.cases) + 10) ** -0.5
    correlation = 3 * ((grades.reading > 1).sum() + 30) ** -0.5
    sd = 2 * (len(grades.raters) + 5) ** -0.5
    return (
        np.r_[0, 0, -1, 2, 2, 2, block.ravel()],
        np.r_[frame, frame, correlation, sd, sd, sd, spread.ravel()],
    )


def count_outputs(grades: Grades) -> int:
    return len(grades.cases) + len(grades.scale) * len(grades.raters) + 4


def name_draws(kept: Floats, grades: Grades) -> dict[str, Floats]:
    """Split draws that hold the severities and then what `write_panel` wrote."""
    cases, raters, levels = len(grades.cases), len(grades.raters), len(grades.scale)
    end = cases + levels * raters
    draws = {
        "severity": kept[..., :cases],
        "slope": kept[..., cases : cases + raters],
        "threshold": kept[..., cases + raters : end].reshape(*kept.shape[:2], raters, levels - 1),
    }
    if not np.diff(grades.case * raters + grades.rater).all():
        draws["repeat_correlation"] = kept[..., end]
    return draws


@kernel
def _block(panel: PanelArrays, vector: Floats) -> Floats:
    levels = len(panel.raters)
    return vector[SINGLES:].reshape(levels, (len(vector) - SINGLES) // levels)


@kernel
def place_panel(panel: PanelArrays, position: Floats) -> float:
    """Fill `panel.raters` and clear their gradient. Returns ρ."""
    panel.rater_gradient.fill(0.0)
    if panel.is_pooled:
        pooled_prior.place_raters(panel.pooled, position, _block(panel, position), panel.raters)
    else:
        paper_prior.place_raters(_block(panel, position), panel.raters)
    return MOST_CORRELATION / (1 + math.exp(-position[CORRELATION]))


@kernel
def log_panel_prior(
    panel: PanelArrays, position: Floats, by_correlation: float, gradient: Floats, with_value: bool
) -> float:
    """After the likelihood: the log prior. Adds the gradient of both to `gradient`."""
    # ρ ~ Beta(1, 2), on the logit scale.
    share = 1 / (1 + math.exp(-position[CORRELATION]))
    correlation = MOST_CORRELATION * share
    value = math.log(share * (1 - share) * (1 - correlation)) if with_value else 0.0
    by_correlation -= 1 / (1 - correlation)
    gradient[CORRELATION] = 1 - 2 * share + by_correlation * correlation * (1 - share)

    pooled, is_pooled, raters, by_raters = panel
    block, by_block = _block(panel, position), _block(panel, gradient)
    if is_pooled:
        return value + pooled_prior.log_prior(
            pooled, position, block, raters, by_raters, gradient, by_block, with_value
        )
    # The paper's prior leaves three coordinates idle; they need some density.
    for idle in range(FIRST_SD, SINGLES):
        value -= 0.5 * position[idle] ** 2
        gradient[idle] = -position[idle]
    return value + paper_prior.log_prior(position, block, raters, by_raters, gradient, by_block)


@kernel
def write_panel(panel: PanelArrays, position: Floats, outputs: Floats) -> None:
    """Slopes and thresholds; then ρ and the pooled prior's SDs, so that they are diagnosed too."""
    levels, raters = panel.raters.shape
    end = levels * raters
    outputs[end] = place_panel(panel, position)
    origin, unit = position[ORIGIN], math.exp(position[LOG_UNIT])
    for j in range(raters):
        slope = outputs[j] = panel.raters[0, j] / unit
        for cut in range(1, levels):
            outputs[raters + j * (levels - 1) + cut - 1] = origin + panel.raters[cut, j] / slope
    for kind in range(3):
        sd = panel.pooled.sds[0, kind] * (unit if kind == MIDDLE else 1.0)
        outputs[end + 1 + kind] = sd if panel.is_pooled else position[FIRST_SD + kind]
