"""`design_scale`: how many grades, where they begin, and example cases for each."""

from collections.abc import Collection
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from panelscale.comparisons.fit import ComparisonFit
from panelscale.data import Floats
from panelscale.design.scales.cuts import Continuum
from panelscale.design.scales.result import ScaleDesign
from panelscale.errors import InputError
from panelscale.families import ordinal
from panelscale.fits.interface import SeverityFit
from panelscale.grades.fit import GradesFit
from panelscale.grades.graded import GradedDraws
from panelscale.simulation.truth import require

LEAST_CASES, LEAST_RELIABILITY, MOST_GRADES = 10, 0.7, 12


def design_scale(
    fit: SeverityFit,
    grades: int | None = None,
    *,
    accuracy: float = 0.9,
    examples: int = 3,
    pictured: Collection[str] = (),
) -> ScaleDesign:
    """Cut the fine scale of `fit_comparisons`, `fit_grades` or `fit_joint` into bands.

    Unless `grades` is given, there are as many as keep each pair of neighbouring grades in the
    right order `accuracy` of the time. Cases in `pictured` are preferred as `examples`.
    """
    require("grades", 2 if grades is None else grades, 2, MOST_GRADES)
    require("accuracy", accuracy, 0.55, 0.999)
    require("examples", examples, 1, 12)
    fixed_prior = isinstance(fit, ComparisonFit) and fit.method != "bayes"
    if fixed_prior or not isinstance(fit, SeverityFit):
        raise InputError("Give the result of fit_grades, or of fit_comparisons by 'bayes'.")
    question, table = fit.question, fit.severity[fit.groups == 1]
    if len(table) < LEAST_CASES:
        raise InputError(
            f"Designing a scale needs at least {LEAST_CASES} cases on one scale, "
            f"and '{question}' has {len(table)}."
        )
    severity, sd = table["severity"].to_numpy(), table["sd"].to_numpy()
    continuum = Continuum.of(severity, sd, *fit.discernment)
    all_cuts = continuum.best_cuts(MOST_GRADES)
    choices = pd.DataFrame(
        [
            (continuum.information(c), continuum.told_apart(c).min(), continuum.agreement(c))
            for c in all_cuts.values()
        ],
        pd.Index(all_cuts, name="grades"),
        ["information", "told_apart", "agreement"],
    )
    # Grades cannot show that raters would tell more grades apart than they were offered.
    real = fit.grades.scale.labels if isinstance(fit, GradedDraws) else ()
    most = min(len(real), MOST_GRADES) if isinstance(fit, GradesFit) else MOST_GRADES
    distinct = int(min(max(choices.index[choices["told_apart"] >= accuracy], default=1), most))
    # With so little data, a wide spread of severities comes from the prior, not from the raters.
    if distinct > 1 and fit.reliability < LEAST_RELIABILITY:
        raise InputError(
            f"The severities of '{question}' are too uncertain to design a scale on: their "
            f"reliability is {fit.reliability:.2f}, and {LEAST_RELIABILITY} is needed. "
            "Collect more judgements of each case."
        )
    cuts = all_cuts[grades or max(distinct, 2)]
    cases = _grade_cases(table, cuts)
    cases["example"] = _choose_examples(cases, continuum.centres(cuts), examples, pictured)
    levels = _describe_grades(continuum, cuts, cases)
    levels.insert(0, "name", _band_names(len(levels), real))
    cases["name"] = cases["grade"].map(levels["name"])
    return ScaleDesign(
        question, fit.unit, accuracy, distinct, most, real, choices, levels, cases, continuum
    )


def _band_names(count: int, real: Collection[str]) -> list[str]:
    """Lettered, unless the `real` grades are, so that neither is taken for the other."""
    lettered = any(grade.split()[-1].upper() in ("A", "B") for grade in real)
    return [f"Band {place + 1 if lettered else ascii_uppercase[place]}" for place in range(count)]


def _grade_cases(table: pd.DataFrame, cuts: Floats) -> pd.DataFrame:
    cases = table[["severity", "sd", "low", "high"]].copy()
    severity = cases["severity"].to_numpy()
    place = np.searchsorted(cuts, severity)
    chances = ordinal.probabilities((cuts - severity[:, None]) / cases[["sd"]].to_numpy())
    return cases.assign(grade=place + 1, chance=chances[np.arange(len(place)), place])


def _choose_examples(
    cases: pd.DataFrame, centres: Floats, count: int, pictured: Collection[str]
) -> Any:
    """The cases whose true severity is expected to be nearest to the middle of their grade."""
    distance = (cases["severity"] - centres[cases["grade"] - 1]) ** 2 + cases["sd"] ** 2
    ranked = cases.assign(unpictured=~cases.index.isin(list(pictured)), distance=distance)
    best = ranked.sort_values(["unpictured", "distance"]).groupby("grade").head(count)
    return cases.index.isin(best.index)


def _describe_grades(continuum: Continuum, cuts: Floats, cases: pd.DataFrame) -> pd.DataFrame:
    grades = pd.RangeIndex(1, len(cuts) + 2, name="grade")
    return pd.DataFrame(
        {
            "start": [np.nan, *cuts],
            "end": [*cuts, np.nan],
            "centre": continuum.centres(cuts),
            "share": continuum.split(cuts).sum(axis=1),
            "cases": cases["grade"].value_counts().reindex(grades, fill_value=0),
            "told_from_next": [*continuum.told_apart(cuts), np.nan],
        },
        grades,
    )
