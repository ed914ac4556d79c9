"""Fitting the model of effects."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np

from panelscale.data import Dataset, Floats, Grades
from panelscale.data.readings import is_copy, is_first_reading
from panelscale.effects.design import Design, gather_design
from panelscale.effects.model import Guess, build_model, first_guess
from panelscale.effects.prior import OF_SEVERITY, Prior, build_prior
from panelscale.effects.result import EffectsFit
from panelscale.errors import ConvergenceWarning, InputError, list_some
from panelscale.grades.copies import find_witnesses, name_copies
from panelscale.grades.design import obstacle
from panelscale.grades.model.building import Form
from panelscale.inference.sampler import sample

# A short chain shows roughly where the posterior is, which makes the real ones quicker.
_PILOT = {"chains": 1, "warmup": 120, "draws": 80}
_NOTHING = (
    "There are no effects to estimate. They need a condition, a table of raters, several cases "
    "from one patient, or a column about the cases to adjust for."
)


def fit_effects(
    dataset: Dataset,
    question: str | None = None,
    adjust: str | Sequence[str] = (),
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
    model: str = "robust",
) -> EffectsFit:
    """Fit one question's grades under all its conditions, with the effects that the data describe.

    `dataset` is what `read_tables` returns. Conditions and the columns about raters act on
    harshness and precision. Visits, and the columns about cases that `adjust` names, act on
    severity. Cases of one patient share an effect. The other arguments are those of `fit_grades`.
    """
    if not isinstance(dataset, Dataset):
        raise InputError("fit_effects takes what read_tables returns: fit_effects(read_tables(…)).")
    asked = dataset.asked
    question = next(iter(asked)) if question is None and len(asked) == 1 else question
    if question not in asked:
        raise InputError(f"Name one of the questions: {list_some(asked)}.")
    form, records = Form.of(model, "pooled"), {}
    for condition, grades in asked[question].items():
        if not isinstance(grades, Grades):
            raise InputError(f"Effects are modelled for grades, and '{question}' has measurements.")
        if reason := obstacle(grades):
            raise InputError(reason)
        records[condition] = independent(
            grades, name_copies(grades, find_witnesses(grades, form, seed))
        )
    design = gather_design(
        dataset, question, records, [adjust] if isinstance(adjust, str) else adjust
    )
    if design.is_plain:
        raise InputError(" ".join(design.notes) or _NOTHING)
    fit = sample_effects(design, form, chains, warmup, draws, seed)
    if not fit.converged:
        warnings.warn(" ".join(fit.diagnostics.problems), ConvergenceWarning, stacklevel=2)
    return fit


def independent(grades: Grades, copies: Sequence[Sequence[str]]) -> Grades:
    """Repeats and copies share their errors, and would make every effect look too certain."""
    return grades.select(is_first_reading(grades) & ~is_copy(grades, copies))


def sample_effects(
    design: Design,
    form: Form,
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
) -> EffectsFit:
    prior = build_prior(design)
    model, blocks = build_model(design, prior, first_guess(design, prior), form.robust, pilot=True)
    rough = blocks.name(sample(model, **_PILOT, seed=seed)[0])
    guess = Guess(rough["nodes"][0].mean(axis=0), rough["sd"][0].mean(axis=0))
    model, blocks = build_model(design, prior, guess, form.robust)
    outputs, diagnostics = sample(model, chains, warmup, draws, seed)
    return EffectsFit(design, _standardised(blocks.name(outputs), prior), diagnostics, form)


def _standardised(draws: Mapping[str, Floats], prior: Prior) -> dict[str, Floats]:
    """In the grade model's unit: the SD of severity that the regression leaves unexplained."""
    sds = dict(zip(prior.sds, np.moveaxis(draws["sd"], 2, 0), strict=True))
    unit = np.sqrt(sum(sds[name] ** 2 for name in OF_SEVERITY if name in sds))
    # Where each patient has one site, that level stands for both.
    of_patient = sds.get("patient", sds.get("site", 0.0))
    by_draw, origin = unit[..., None], draws["severity"].mean(axis=2, keepdims=True)
    named = {
        "severity": (draws["severity"] - origin) / by_draw,
        "showing": (draws["showing"] - origin) / by_draw,
        "slope": np.exp(draws["log_slope"]) * by_draw,
        "threshold": (draws["threshold"] - origin[..., None]) / by_draw[..., None],
        "on_severity": draws["case_effect"] / by_draw,
        "on_log_slope": draws["reader_effect"][:, :, 0],
        "on_harshness": -draws["reader_effect"][:, :, 1] / by_draw,
        "patient_share": (of_patient / unit) ** 2,
    }
    if "slip" in draws:
        named |= {name: draws[name] for name in ("ambiguity_sd", "slip")}
        named["ambiguity"] = np.exp(draws["log_ambiguity"])
    return named
