"""What is lost by merging a scale's grades into two: the hip paper's first question."""

import numpy as np
import pandas as pd

from panelscale.data import Floats
from panelscale.families import ordinal
from panelscale.grades.curves import latent_bounds
from panelscale.grades.panel import Panel

_SIMULATED_CASES, _LARGEST_PANEL = 4000, 5
# Of all raters together, as a crowd's many raters vary as much as a small panel's draws.
_DRAWS = 600
_GRID = np.linspace(-4.0, 4.0, 65)
_AMBIGUITIES = np.linspace(-2.4, 2.4, 5)


def cost_of_merging(panel: Panel, line: int, seed: int) -> pd.DataFrame:
    """Score simulated cases from the same answers twice: as grades, and as sides of the line.

    By number of raters, for the full and the merged scale: the share of cases put on the wrong
    side, and the typical error of a severity.
    """
    random, panel = (
        np.random.default_rng(seed),
        panel.independent().thinned(max(5, _DRAWS // len(panel.raters))),
    )
    z, sizes = _AMBIGUITIES if panel.robust else np.zeros(1), min(len(panel.raters), _LARGEST_PANEL)
    slopes = panel.slope[..., None] * np.exp(np.outer(panel.ambiguity_sd, z))[:, None]
    bounds = latent_bounds(slopes, panel.threshold[:, :, None], _GRID)
    # (draw, rater, grade, ambiguity, severity)
    of_grade = np.moveaxis(ordinal.probabilities(bounds, panel.slip[:, None, None, None]), -1, 2)
    of_side = np.add.reduceat(of_grade, [0, line], axis=2)

    draw = np.arange(_SIMULATED_CASES) % len(panel.slope)
    chosen = random.random((len(draw), len(panel.raters))).argsort(axis=1)[:, :sizes]
    severity, log_ambiguity = random.standard_normal((2, len(draw)))
    ambiguity = np.exp(panel.ambiguity_sd[draw] * log_ambiguity)
    step = _GRID[1] - _GRID[0]
    share_over = ((_GRID - panel.cutpoints[draw, line - 1, None]) / step + 0.5).clip(0.0, 1.0)

    full = merged = np.exp(-(z[:, None] ** 2 + _GRID**2) / 2)
    rows = []
    for rater in chosen.T:
        of_rater = panel.slope[draw, rater], panel.threshold[draw, rater]
        own = ordinal.bounds_of(*of_rater, severity, ambiguity)
        grade = ordinal.simulate(own, random.standard_normal(len(draw)), panel.slip[draw], random)
        full = full * of_grade[draw, rater, grade]
        merged = merged * of_side[draw, rater, (grade >= line).astype(int)]
        rows.append([*_losses(full, share_over), *_losses(merged, share_over)])
    return pd.DataFrame(
        rows,
        pd.RangeIndex(1, sizes + 1, name="raters"),
        ["wrong_side", "error", "wrong_side_merged", "error_merged"],
    )


def _losses(posterior: Floats, share_over: Floats) -> tuple[float, float]:
    """The expected share of wrong decisions, and the root mean square error of severity."""
    mass = posterior.sum(axis=1) + 1e-300
    mass /= mass.sum(axis=1, keepdims=True)
    over = (mass * share_over).sum(axis=1)
    variance = mass @ _GRID**2 - (mass @ _GRID) ** 2
    return np.minimum(over, 1 - over).mean(), np.sqrt(variance.mean())
