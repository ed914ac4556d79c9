"""Draws from the posterior of the graded response model."""

from collections.abc import Mapping
from dataclasses import dataclass

from panelscale.data import Floats, Grades
from panelscale.errors import InputError
from panelscale.grades.model import build_model, name_draws
from panelscale.inference.diagnostics import Diagnostics
from panelscale.inference.sampler import sample

PRIORS = ("pooled", "paper")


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
    if prior not in PRIORS:
        raise InputError(f"The prior must be 'pooled' or 'paper', not {prior!r}.")
    if not len(grades) or len(grades.scale) < 2:
        raise InputError("The graded response model needs grades on a scale of two or more.")
    model = build_model(grades, prior)
    kept, diagnostics = sample(model, chains, warmup, draws, seed)
    return Posterior(name_draws(kept, grades, model.make_arrays()), diagnostics)
