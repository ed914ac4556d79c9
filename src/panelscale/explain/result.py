"""What explains a severity. Everything past the coefficients is computed on first use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.comparisons.fit import ComparisonFit
from panelscale.data import Floats
from panelscale.errors import InputError
from panelscale.explain.choices import SCALE, Roc, compare_models
from panelscale.explain.curves import Curves, smooth
from panelscale.explain.features import FeatureModel
from panelscale.explain.predictions import Prediction, predict_from_features, predict_from_grade
from panelscale.explain.relations import correlate, describe_variables
from panelscale.explain.variables import Variable
from panelscale.explain.within import describe_grades, discern_within
from panelscale.fits.plotting import draw

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Made by `explain_severity`. Every variable is on the cases of `outcome`."""

    outcome: Variable
    features: Sequence[Variable]
    # Grading systems, each of which has a model of its own; and measures that enter no model.
    grades: Sequence[Variable]
    outside: Sequence[Variable]
    model: FeatureModel | None
    comparisons_fit: ComparisonFit | None
    method: str
    # Why each unusable variable was left out.
    left_out: Mapping[str, str]
    notes: tuple[str, ...]
    seed: int
    # Nothing here is sampled or iterated.
    converged = True

    @cached_property
    def variables(self) -> pd.DataFrame:
        """By feature, grade and outside measure: range, gaps and correlation with severity."""
        return describe_variables(self.outcome, self.described)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The full model, in the input's units. A level is set against its feature's first."""
        columns = ["estimate", "low", "high", "standardised", "selected", "p"]
        columns += ["standardised_low", "standardised_high", "missing", "note"]
        rows = []
        for feature in self.features:
            own = pd.DataFrame({"selected": False}, [feature.name])
            if self.model and feature.name in self.model.names:
                own = self.model.coefficients[self.model.coefficients["variable"] == feature.name]
            note = self.left_out.get(feature.name, "")
            rows.append(own.assign(missing=feature.values.isna().sum(), note=note))
        table = pd.concat(rows) if rows else pd.DataFrame()
        return table.reindex(columns=columns).rename_axis("feature")

    @cached_property
    def correlations(self) -> pd.DataFrame:
        return correlate([self.outcome, *self.described])

    @cached_property
    def selection(self) -> pd.DataFrame:
        """Features in the order of forward selection: r² so far, verdicts, and their stability."""
        model = self._require_model()
        selected = pd.Series(model.selected, model.names)
        return model.path.assign(selected=selected, stability=model.stability)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """By continuous feature: what a spline adds to the straight line."""
        return Curves(self._require_model()).test_each()

    @cached_property
    def trends(self) -> dict[str, tuple[Floats, Floats, Floats]]:
        """By ordered variable: its values in order, the cases' severities, and their spline."""
        trends = {}
        for variable in self.described:
            if variable.kind != "category":
                values = variable.values.dropna().sort_values()
                x, y = values.to_numpy(), self.outcome.values[values.index].to_numpy()
                trends[variable.name] = (x, y, smooth(x, y))
        return trends

    @cached_property
    def predictions(self) -> dict[str, Prediction]:
        graded = {g.name: predict_from_grade(self.outcome, g, self.seed) for g in self.grades}
        if self.model is None or (len(self.model.names) == 1 and self.model.names[0] in graded):
            return graded
        return predict_from_features(self.model, self.seed) | graded

    @cached_property
    def roc(self) -> Roc | None:
        """None unless severity comes from comparisons, and some of them were random."""
        fit = self.comparisons_fit
        return compare_models(fit, self.predictions) if fit else None

    @cached_property
    def models(self) -> pd.DataFrame:
        """By model: adjusted and held-out r² for severity, and AUC for the choices."""
        rows = [(len(p.observed), p.adjusted_r2, p.held_out_r2) for p in self.predictions.values()]
        table = pd.DataFrame(rows, list(self.predictions), ["cases", "adjusted_r2", "held_out_r2"])
        if self.roc:
            table = table.reindex([SCALE, *table.index]).join(self.roc.areas)
            table.loc[SCALE, "cases"] = len(self.outcome.values)
        return table.astype({"cases": int}).rename_axis("model")

    @cached_property
    def within_grades(self) -> dict[str, pd.DataFrame]:
        """By grading system and grade: its cases, and whether raters tell them apart."""
        tables = {}
        for grade in self.grades:
            table = describe_grades(self.outcome, grade)
            if self.comparisons_fit:
                tests = discern_within(self.comparisons_fit, grade, self.seed)
                everyone = {"cases": table["cases"].sum(), "share": 1.0}
                table = pd.concat([table, pd.DataFrame([everyone])], ignore_index=True)
                table = table.set_axis(tests.index).assign(**tests.to_dict("list"))
            tables[grade.name] = table
        return tables

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Tidy tables to save beside the coefficients, by file name."""
        tables = {"features": self.variables, "models": self.models}
        if self.model:
            tables["selection"] = self.selection.join(self.curves.add_prefix("curve_"))
        if self.grades:
            tables["within_grades"] = pd.concat(self.within_grades, names=["system"])
        return {f"explanation_{name}": table.reset_index() for name, table in tables.items()}

    @cached_property
    def summary(self) -> dict[str, Any]:
        corrected = self.model is not None and self.method == "corrected"
        return {
            "outcome": self.outcome.name,
            "method": self.method,
            "cases": len(self.outcome.values),
            "cases_in_model": len(self.model.filled) if self.model else 0,
            "selected": self.model.names[self.model.selected].tolist() if self.model else [],
            "true_r2": self.model.true_r2 if self.model and corrected else None,
            "missing": {v.name: int(v.values.isna().sum()) for v in self.described},
            "left_out": dict(self.left_out),
            "models": _plain(self.models).to_dict("index"),
            "auc_differences": _plain(self.roc.differences).to_dict("records") if self.roc else [],
            "notes": list(self.notes),
        }

    def plot_coefficients(self, ax: "Axes | None" = None) -> "Figure":
        return draw("explanation.draw_coefficients", self._require_model().standardised, ax)

    def plot_correlations(self, ax: "Axes | None" = None) -> "Figure":
        return draw("explanation.draw_correlations", self.correlations, ax)

    def plot_selection(self, ax: "Axes | None" = None) -> "Figure":
        return draw("explanation.draw_selection", self._require_model().path, ax)

    def plot_features(self, ax: "Axes | None" = None) -> "Figure":
        return draw("explanation_panels.draw_features", self, ax)

    def plot_predictions(self, ax: "Axes | None" = None) -> "Figure":
        return draw("explanation_panels.draw_predictions", self, ax)

    def plot_within_grades(self, ax: "Axes | None" = None) -> "Figure":
        return draw("explanation_panels.draw_within_grades", self, ax)

    def plot_roc(self, ax: "Axes | None" = None) -> "Figure":
        if self.roc is None:
            raise InputError(
                "ROC curves need a model, and enough random comparisons that it predicts."
            )
        return draw("explanation.draw_roc", self.roc, ax)

    def __repr__(self) -> str:
        table = self._shown.to_string(float_format="{:.3f}".format)
        return "\n".join([self._title, table, *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        table = self._shown.to_html(float_format="{:.3f}".format)
        return f"<p>{escape(self._title)}</p>{table}{notes}"

    @property
    def _title(self) -> str:
        cases = len(self.outcome.values)
        return f"What explains {self.outcome.name} in {cases:,} cases ({self.method})"

    @property
    def _shown(self) -> pd.DataFrame:
        if self.model:
            return self.coefficients.drop(columns="note")
        return self.variables[["cases", "spearman", "spearman_low", "spearman_high"]]

    @property
    def described(self) -> list[Variable]:
        """Each usable variable once: stars, say, are both a feature and a grade."""
        named = {v.name: v for v in [*self.features, *self.grades, *self.outside]}
        return [variable for name, variable in named.items() if name not in self.left_out]

    def _require_model(self) -> FeatureModel:
        if self.model is None:
            raise InputError("No features were given, so there is no model of them.")
        return self.model


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    """With None for NaN, which JSON lacks."""
    return table.astype(object).replace({np.nan: None})
