"""Draws from the posterior of the graded response model."""

from collections.abc import Mapping
from dataclasses import dataclass

from panelscale.data import Floats, Grades
from panelscale.errors import InputError
from panelscale.grades.marginal_model import build_marginal_model
from panelscale.grades.model import build_model
from panelscale.grades.panel import name_draws
from panelscale.grades.raters import count_repeats
from panelscale.inference.diagnostics import Diagnostics
from panelscale.inference.sampler import sample

# Up to this many raters, integrating the severities out is quicker than sampling them.
SMALL_PANEL = 4


@dataclass(frozen=True, eq=False)
class Posterior:
    """`draws` are arrays that start (chain, draw): `severity` by case, `slope` by rater,
    `threshold` by rater and boundary, and `repeat_correlation` if a rater read a case twice."""

    draws: Mapping[str, Floats]
    diagnostics: Diagnostics


def sample_posterior(
    grades: Grades,
    prior: str = "pooled",
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
) -> Posterior:
    """Repeated readings share their case's severity. A case without grades follows the prior."""
    if not len(grades) or len(grades.scale) < 2:
        raise InputError("The graded response model needs grades on a scale of two or more.")
    build = build_marginal_model if _suits_quadrature(grades, prior) else build_model
    kept, diagnostics = sample(build(grades, prior), chains, warmup, draws, seed)
    return Posterior(name_draws(kept, grades), diagnostics)


def _suits_quadrature(grades: Grades, prior: str) -> bool:
    """The nodes needed grow with the slopes, which the paper's prior does not hold down, and with
    ρ, which nears 1 if no repeat ever differs."""
    repeats, unchanged = count_repeats(grades)
    unchanging = 0 < repeats.sum() == unchanged.sum()
    return len(grades.raters) <= SMALL_PANEL and prior == "pooled" and not unchanging
