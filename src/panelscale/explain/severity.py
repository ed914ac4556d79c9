"""From a severity and what is known of the cases to an explanation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias, get_args

import pandas as pd

from panelscale.comparisons.fit import ComparisonFit
from panelscale.errors import InputError, list_some
from panelscale.explain.features import FeatureModel, Method
from panelscale.explain.matrix import why_unusable
from panelscale.explain.result import Explanation
from panelscale.explain.variables import Measure, Variable, as_variable, is_fit, with_noise
from panelscale.fits.interface import SeverityFit

Measures: TypeAlias = Mapping[str, Measure] | pd.DataFrame


def explain_severity(
    severity: SeverityFit | pd.Series,
    features: Measures | None = None,
    method: Method = "corrected",
    *,
    grades: Measures | None = None,
    outside: Measures | None = None,
    patients: Mapping[str, str] | pd.Series | None = None,
    seed: int = 0,
) -> Explanation:
    """Relate a severity to features of the cases, to grading systems and to outside measures.

    Each is a fit, a `Grades` record, or a Series by case: numbers, yes/no, or a categorical. The
    `features` share one linear model, each of the `grades` has its own, and `outside` measures
    are only correlated with severity. `corrected` allows for the noise in fitted scores and in
    raters' answers, and imputes gaps; `paper` is stepwise least squares on the complete cases.
    The intervals of `corrected` allow for cases that share one of the `patients`, given by case.
    """
    if method not in get_args(Method):
        raise InputError(f"The explanation must be corrected or paper, not '{method}'.")
    corrected = method == "corrected"
    read = partial(with_noise, outcome=severity, seed=seed) if corrected else as_variable
    outcome = _usable_outcome(read(severity.question if is_fit(severity) else "severity", severity))
    cases = outcome.values.index
    given = _read_all(features, cases, read)
    systems, measures = _read_all(grades, cases), _read_all(outside, cases)
    usable, left_out = _screen(given, outcome, complete=not corrected)
    left_out |= {v.name: why for v in systems + measures if (why := why_unusable(v))}
    if all(variable.name in left_out for variable in given + systems + measures):
        reasons = "; ".join(f"'{name}': {why}" for name, why in left_out.items())
        raise InputError(
            f"Nothing can explain '{outcome.name}' ({reasons or 'no features were given'}). "
            f"Give features by case, with names such as {list_some(cases[:2])}."
        )
    of_case = {} if patients is None else {str(case): of for case, of in patients.items()}
    model = FeatureModel(outcome, usable, method, seed, of_case) if usable else None
    notes = (
        *_note_fits([(outcome.name, severity), *_items(features)], corrected),
        *_note_signs(usable),
        *(f"'{name}' is left out: {why}." for name, why in left_out.items()),
        *_note_gaps([v for v in given if v.name not in left_out], model),
    )
    fit = severity if isinstance(severity, ComparisonFit) else None
    rivals = _grading_systems(given, systems, left_out)
    return Explanation(outcome, given, rivals, measures, model, fit, method, left_out, notes, seed)


def _items(measures: Measures | None) -> list[tuple[str, Measure]]:
    if not isinstance(measures, Mapping | pd.DataFrame | None):
        raise InputError('Give features by name, as in {"JSW": fit, "age": series}.')
    return [] if measures is None else list(measures.items())


def _read_all(
    measures: Measures | None, cases: pd.Index, read: Callable[..., Variable] = as_variable
) -> list[Variable]:
    return [read(str(name), measure).on(cases) for name, measure in _items(measures)]


def _usable_outcome(outcome: Variable) -> Variable:
    outcome = outcome.on(outcome.values.dropna().index)
    why = "it is not a number" if outcome.levels else why_unusable(outcome)
    if why:
        raise InputError(f"'{outcome.name}' cannot be explained: {why}.")
    return outcome


def _screen(
    features: Sequence[Variable], outcome: Variable, complete: bool
) -> tuple[list[Variable], dict[str, str]]:
    """The usable features, on the cases that have some or all of them; and why others are not."""
    described = max((feature.values.count() for feature in features), default=0)
    left_out = {f.name: why for f in features if (why := why_unusable(f, described))}
    usable = [feature for feature in features if feature.name not in left_out]
    if not usable:
        return [], left_out
    known = pd.concat([feature.values.notna() for feature in usable], axis=1)
    cases = outcome.values.index[known.all(axis=1) if complete else known.any(axis=1)]
    if outcome.values[cases].nunique() < 2:
        raise InputError(
            f"Too few cases have every feature ({len(cases)}). "
            "Leave out the features with most gaps, or use the corrected explanation."
        )
    usable = [feature.on(cases) for feature in usable]
    left_out |= {f.name: why for f in usable if (why := why_unusable(f))}
    return [feature for feature in usable if feature.name not in left_out], left_out


def _grading_systems(
    features: Sequence[Variable], systems: Sequence[Variable], left_out: Mapping[str, str]
) -> list[Variable]:
    """The grading systems given, and the features that are grades."""
    usable = [system for system in systems if system.name not in left_out]
    if wrong := [system.name for system in usable if system.as_grade() is None]:
        raise InputError(
            f"'{wrong[0]}' is not a grade: give an ordered categorical of three or more grades."
        )
    candidates = [feature for feature in features if feature.name not in left_out] + usable
    return list({v.name: grade for v in candidates if (grade := v.as_grade())}.values())


def _note_fits(measures: Sequence[tuple[str, Measure]], corrected: bool) -> Iterator[str]:
    fits = {name: measure for name, measure in measures if is_fit(measure)}
    for name, fit in fits.items():
        if apart := int((fit.groups > 1).sum()):
            yield (
                f"The {apart:,} cases that no judgements link to the largest group have no "
                f"'{name}' on its scale, and count as missing."
            )
    if corrected and any(
        isinstance(f, ComparisonFit) and f.method != "bayes" for f in fits.values()
    ):
        yield "The coefficients are in the logits of the bayes fit, which the correction needs."


def _note_signs(features: Sequence[Variable]) -> Iterator[str]:
    if signs := [f.name for f in features if f.kind == "yes/no" and f.noise and f.noise.variance]:
        yield (
            f"Raters sometimes disagreed on {list_some(signs)}. The coefficients allow for that, "
            "and are the effects of the sign's truly being present."
        )


def _note_gaps(features: Sequence[Variable], model: FeatureModel | None) -> Iterator[str]:
    gaps = [f"{f.name} ({count:,})" for f in features if (count := f.values.isna().sum())]
    if gaps and model:
        cases, used = len(features[0].values), len(model.filled)
        how = "with the gaps filled by multiple imputation"
        if not model.observed.has_gaps:
            how = "those that have every feature"
        yield (
            f"Values are missing for {list_some(gaps)}. "
            f"The model uses {used:,} of {cases:,} cases, {how}."
        )
