"""From fits to a reference."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from panelscale.comparisons.fit import ComparisonFit
from panelscale.comparisons.posterior import Posterior
from panelscale.data import Floats, Grades, Scale
from panelscale.data.wording import count_of
from panelscale.errors import InputError
from panelscale.families.choice import Choice
from panelscale.fits.draws import affordable
from panelscale.fits.interface import SeverityFit
from panelscale.grades.graded import GradedDraws
from panelscale.images.decoding import read_screen
from panelscale.joint.fit import JointFit
from panelscale.reference.anchors import Anchors
from panelscale.reference.grade_link import GradeLink
from panelscale.reference.population import Population
from panelscale.reference.record import Calibration, Reference

_MOST_SHARED = 12


def build_reference(
    *fits: SeverityFit,
    grades: Grades | pd.Series | None = None,
    pictures: Mapping[str, str | os.PathLike[str]] | None = None,
    prompt: str = "",
    simulated: bool = False,
) -> Reference:
    """Freeze a fit of comparisons, a fit of grades, one of each, or a joint fit of both.

    `grades` of the compared cases (as read, or a Series by case) give a new
    case its matching grade. `pictures` are files by case; only their pixels are saved.
    """
    compared = [fit for fit in fits if isinstance(fit, ComparisonFit | JointFit)]
    graded = [fit for fit in fits if isinstance(fit, GradedDraws)]
    if not fits or len(fits) != len({*compared, *graded}) or max(len(compared), len(graded)) > 1:
        raise InputError(
            "Give the result of fit_comparisons, of fit_grades, one of each, or that of fit_joint."
        )
    if isinstance(fits[0], JointFit):
        if fits[0].sameness.different:
            raise InputError(f"This joint fit cannot be reused. {fits[0].sameness.verdict}")
        grades = fits[0].grades if grades is None else grades
    # One grader is enough for a joint fit, but makes no panel.
    calibration = _calibrate(graded[0]) if graded and len(graded[0].grades.raters) > 1 else None
    notes = tuple(
        f"Left out: {count_of(apart, 'case')} not linked to the rest by {kind}."
        for kind, some in (("comparisons", compared), ("a shared rater", graded))
        for fit in some
        if (apart := int((fit.groups != 1).sum()))
    )
    if not compared:
        question = graded[0].grades.question
        reference = Reference(question)
    else:
        reference = replace(_anchored(compared[0], pictures or {}), prompt=prompt)
    reference = replace(reference, calibration=calibration, notes=notes, simulated=simulated)
    return reference if grades is None else match_grades(reference, grades)


def _anchored(
    fit: ComparisonFit | JointFit, pictures: Mapping[str, str | os.PathLike[str]]
) -> Reference:
    anchors = _anchor(fit)
    pictured = [name for name in anchors.names if name in pictures]
    screens = {name: partial(read_screen, Path(pictures[name])) for name in pictured}
    return Reference(fit.comparisons.question, anchors, pictures=screens)


def _population(table: pd.DataFrame) -> Population:
    return Population(table["severity"].to_numpy(float), table["sd"].to_numpy(float))


def _anchor(fit: ComparisonFit | JointFit) -> Anchors:
    if isinstance(fit, JointFit):
        draws = fit.some("severity")
        errors = (draws - draws.mean(axis=0)) / len(draws) ** 0.5
        return _as_anchors(fit, fit.parts[1].bayes_posterior, errors)
    if fit.method != "bayes":
        raise InputError(f"A reference needs method='bayes', not '{fit.method}'. Fit it again.")
    if not fit.converged:
        raise InputError("The fit of the comparisons did not converge, so it cannot be reused.")
    return _as_anchors(fit, fit.posterior, fit.posterior.drift.T)


def _as_anchors(fit: SeverityFit, compared: Posterior, errors: Floats) -> Anchors:
    """In logits. Whoever places a new case is taken to have the middle rater's habits."""
    (sharpness, lapse), table = fit.discernment, fit.severity[fit.groups == 1]
    population = _population(sharpness * table[["severity", "sd"]])
    return Anchors(
        tuple(table.index),
        population,
        Choice(lapse, compared.tie_threshold, compared.choice.tie_share),
        compared.side,
        compared.quirk_sd,
        fit.reliability,
        _largest(sharpness * errors[:, fit.groups == 1], population.sd),
    )


def _largest(errors: Floats, sd: Floats) -> Floats | None:
    """The principal components of errors that cases share, if they hold 1% of the variance."""
    _, sizes, directions = np.linalg.svd(errors, full_matrices=False)
    kept = np.flatnonzero(sizes**2 > 0.01 * sd @ sd)[:_MOST_SHARED]
    return (sizes[kept, None] * directions[kept]).round(4) if len(kept) else None


def _calibrate(fit: GradedDraws) -> Calibration:
    if not fit.diagnostics.converged:
        problems = " ".join(fit.diagnostics.problems)
        raise InputError(
            f"The fit of the grades did not converge, so it cannot be reused. {problems}"
        )
    panel = fit.panel.select(fit.links.rater == 1)
    panel = panel.thinned(affordable(10 * panel.threshold[0].size))
    return Calibration(panel, _population(fit.severity[fit.groups == 1]))


def match_grades(reference: Reference, grades: Grades | pd.Series) -> Reference:
    """The reference, with the link from its anchors' severities to these grades of them."""
    if (anchors := reference.anchors) is None:
        raise InputError("Only a scale made from comparisons can be matched with other grades.")
    if isinstance(grades, pd.Series):
        grades = _as_grades(grades)
    if not isinstance(grades, Grades):
        raise InputError("Give grades as read_grades returns them, or as a Series by case.")
    anchor = pd.Index(anchors.names).get_indexer(grades.cases)[grades.case]
    known = anchor >= 0
    link = GradeLink.fit(
        grades.question, grades.scale, anchors.population, anchor[known], grades.grade[known]
    )
    return replace(reference, grade_link=link)


def _as_grades(by_case: pd.Series) -> Grades:
    """The scale is that of a categorical, or else is found as for a table of grades."""
    question, given = str(by_case.name or "grade"), by_case.dropna()
    cases = given.index.map(str)
    if isinstance(given.dtype, pd.CategoricalDtype):
        scale = Scale(tuple(map(str, given.cat.categories)), bool(given.cat.ordered))
        return Grades.build(question, scale, cases, ["panel"] * len(cases), given.cat.codes)
    from panelscale.tables import read_grades

    table = pd.DataFrame({"case": cases, "rater": "panel", "grade": given.array})
    try:
        return replace(read_grades(table), question=question)
    except InputError as error:
        raise InputError(f"'{question}' cannot be read as grades. {error}") from error
