"""Draws from the posterior of the graded response model."""

from panelscale.data import Floats, Grades, Indices
from panelscale.errors import InputError
from panelscale.grades.model.building import Form, build_model
from panelscale.inference.diagnostics import Diagnostics
from panelscale.inference.sampler import sample

DEFAULT = Form()


def sample_grades(
    grades: Grades,
    form: Form = DEFAULT,
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
    witness: Indices | None = None,
) -> tuple[dict[str, Floats], Diagnostics]:
    """Arrays that start (chain, draw). A case without grades follows the prior."""
    if not len(grades) or len(grades.scale) < 2:
        raise InputError("The graded response model needs grades on a scale of two or more.")
    model = build_model(grades, form, witness)
    outputs, diagnostics = sample(model.for_sampler(), chains, warmup, draws, seed)
    return model.name(outputs), diagnostics
