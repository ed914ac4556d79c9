"""Fits and columns of any type, as variables of a linear model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias, TypeGuard

import numpy as np
import pandas as pd

from panelscale.data import Grades
from panelscale.data.names import encode
from panelscale.errors import InputError, list_some
from panelscale.explain.noise import Noise, fit_noise
from panelscale.explain.signs import FEWEST_SHARED, sign_noise
from panelscale.fits.interface import SeverityFit
from panelscale.grades.fit import fit_grades

Measure: TypeAlias = SeverityFit | Grades | pd.Series | Mapping[str, object]
Kind = Literal["continuous", "yes/no", "grade", "category"]

MOST_LEVELS = 12
_YES_NO = {"no": 0.0, "yes": 1.0, "false": 0.0, "true": 1.0}


@dataclass(frozen=True, eq=False)
class Variable:
    """Numbers by case, NaN where unknown. For grades and categories, places in `levels`."""

    name: str
    kind: Kind
    values: pd.Series
    levels: tuple[str, ...] = ()
    noise: Noise | None = None

    def on(self, cases: pd.Index) -> Self:
        return replace(self, values=self.values.reindex(cases))

    def columns(self) -> pd.DataFrame:
        """Its columns in a linear model: itself, or an indicator of each level after the first."""
        if not self.levels:
            return self.values.to_frame(self.name)
        used = np.unique(self.values.dropna()).astype(int)[1:]
        indicators = {f"{self.name} = {self.levels[level]}": self.values == level for level in used}
        return pd.DataFrame(indicators, dtype=float).mask(self.values.isna(), axis=0)

    def as_grade(self) -> Self | None:
        """Itself as a grade, if it is one, or if it holds a few whole numbers, as stars do."""
        if self.kind == "grade":
            return self
        seen = np.unique(self.values.dropna())
        if self.kind != "continuous" or not 3 <= len(seen) <= MOST_LEVELS or (seen % 1).any():
            return None
        if 2 * len(seen) > self.values.count():
            return None
        places = self.values.map(dict(zip(seen, range(len(seen)), strict=True)))
        return replace(self, kind="grade", values=places, levels=tuple(f"{x:.0f}" for x in seen))


def as_variable(name: str, measure: Measure) -> Variable:
    match measure:
        case Grades():
            return _from_series(name, combine_raters(measure, combining_rule(measure)))
        case pd.Series() | Mapping():
            return _from_series(name, pd.Series(measure))
        case _ if is_fit(measure):
            # Only the largest group of linked cases is on one scale.
            values = measure.severity["severity"].where(measure.groups == 1)
            return Variable(name, "continuous", values)
    raise InputError(f"'{name}' must be a fit or a Series by case, not {type(measure).__name__}.")


def with_noise(name: str, measure: Measure, outcome: Measure, seed: int) -> Variable:
    """The variable, with its noise if it has a fit or several raters' answers to show it."""
    if isinstance(measure, Grades) and len(measure.scale) > 2 and _is_panel(measure):
        measure = fit_grades(measure, seed=seed)
    variable = as_variable(name, measure)
    if is_fit(measure):
        return replace(variable, noise=fit_noise(measure, outcome))
    if isinstance(measure, Grades) and variable.kind == "yes/no":
        return replace(variable, noise=sign_noise(measure, as_variable(name, outcome).values))
    return variable


def is_fit(measure: object) -> TypeGuard[SeverityFit]:
    """Unlike `isinstance`, this does not make a fit work out all that it could be asked."""
    return hasattr(type(measure), "discernment")


def _is_panel(grades: Grades) -> bool:
    raters_by_case = grades.to_frame().groupby("case")["rater"].nunique()
    return grades.scale.ordered and (raters_by_case > 1).sum() >= FEWEST_SHARED


def combining_rule(grades: Grades) -> str:
    """The paper's "any" suits two raters' yes/no answers; among many, someone always says yes."""
    if not grades.scale.ordered:
        return "commonest"
    raters_by_case = grades.to_frame().groupby("case")["rater"].nunique()
    return "any" if len(grades.scale) == 2 and raters_by_case.median() <= 2 else "median"


def combine_raters(grades: Grades, rule: str) -> pd.Series:
    """One answer for each case, from each rater's earliest reading."""
    answers = pd.DataFrame({"case": grades.case, "rater": grades.rater, "grade": grades.grade})
    by_case = answers.drop_duplicates(["case", "rater"]).groupby("case")["grade"]
    if rule == "commonest":
        places = by_case.agg(lambda given: given.mode()[0])
    else:
        places = by_case.quantile(1.0 if rule == "any" else 0.5, interpolation="higher")
    answer = pd.Categorical.from_codes(places, grades.scale.labels, grades.scale.ordered)
    return pd.Series(answer, pd.Index(grades.cases)[places.index])


def _from_series(name: str, column: pd.Series) -> Variable:
    column = column.rename(index=str)
    if not column.index.is_unique:
        twice = column.index[column.index.duplicated()].unique()
        raise InputError(f"'{name}' has several values for case {list_some(twice)}. Give one.")
    known = column.dropna()
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        places, levels = known.cat.codes.astype(float), tuple(map(str, column.cat.categories))
        if len(levels) == 2:
            return Variable(name, "yes/no", places)
        return Variable(name, "grade", places, levels)
    words = known.astype(str).str.strip().str.lower()
    if words.isin(_YES_NO).all():
        return Variable(name, "yes/no", words.map(_YES_NO).astype(float))
    numbers = pd.to_numeric(words, errors="coerce").astype(float)
    if isinstance(column.dtype, pd.CategoricalDtype) or numbers.notna().mean() < 0.5:
        levels, codes = encode(known.astype(str))
        return Variable(name, "category", pd.Series(codes, known.index, float), levels)
    wrong = known[~np.isfinite(numbers)]
    if len(wrong):
        raise InputError(
            f"'{name}' is '{wrong.iloc[0]}' for case {wrong.index[0]}, among numbers. "
            "Give a number there, or leave it empty."
        )
    return Variable(name, "yes/no" if numbers.isin([0, 1]).all() else "continuous", numbers)
