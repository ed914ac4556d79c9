"""The chapter on what drives a judgement."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from panelscale.explain.within import ALL_GRADES
from panelscale.figures.explanation import draw_coefficients
from panelscale.report import explanation_words as words
from panelscale.report.blocks import Block, Chapter, Plot, Section, Table, Text

if TYPE_CHECKING:
    from panelscale.explain.result import Explanation


def chapter(results: "Explanation", spell: words.Spell = str) -> Chapter:
    """`spell` gives the wording of a feature's name."""
    parts = {
        "The features and grades": _variables,
        "Which features matter": _features,
        "How well each model predicts": _models,
        "Severity within each grade": _within_grades,
    }
    sections = [Section(title, list(part(results, spell))) for title, part in parts.items()]
    return Chapter(
        "What drives the judgement",
        words.findings(results, spell),
        [section for section in sections if section.blocks],
        *words.methods(results),
        results=words.results_text(results, spell),
    )


def _variables(results: "Explanation", spell: words.Spell) -> Iterator[Block]:
    yield from map(Text, results.notes)
    table = results.variables.reset_index()
    shown = {
        "Variable": table["feature"].map(spell),
        "Kind": table["kind"],
        "Least": table["least"],
        "Most": table["most"],
        "Present in": _percent(table["share"]),
        "Missing": table["missing"],
        "Reliability": table["reliability"],
        "Pearson's r": table["pearson"],
        "Spearman's ρ": _with_interval(table, "spearman", "spearman_low", "spearman_high"),
    }
    yield _table(
        shown, "Each variable's range, and its correlation with severity (95% interval).", rows=120
    )
    if len(results.correlations) > 2:
        caption = "Pearson's correlations between severity and the other variables, as observed."
        yield Plot("correlations", results.plot_correlations, caption)
    if table["spearman"].notna().any():
        caption = "Severity against each variable, closest first (20 at most), with its trend."
        yield Plot("features", results.plot_features, caption)


def _features(results: "Explanation", spell: words.Spell) -> Iterator[Block]:
    if results.model is None:
        return
    yield Text(words.METHOD_IN_SHORT[results.method])
    table = results.coefficients.reset_index()
    table = table.sort_values("standardised", key=abs, ascending=False)
    shown = {
        "Feature": table["feature"].map(spell),
        "Standardised effect": _with_interval(
            table, "standardised", "standardised_low", "standardised_high"
        ),
        "In its own units": _with_interval(table, "estimate", "low", "high", None),
        "p": table["p"].map(words.format_p, "ignore"),
        "Selected": table["selected"],
    }
    caption = (
        "The change in severity for more of a feature, with the others held fixed (95% interval). "
        "The standardised effect is in SDs of severity for one SD of the feature. A few "
        "comparisons hardly fix a feature's own unit, so that interval can be much the wider. "
        "A grade or category is set against the first of its kind."
    )
    yield replace(_table(shown, caption, rows=120), main=len(table) == 1)
    if len(table) > 1:
        caption = (
            "The effect of each feature on severity with the others held fixed, with its 95% "
            "confidence interval. Selected features are filled. SD, standard deviation."
        )
        named = results.model.standardised.rename(index=spell)
        yield Plot("coefficients", partial(draw_coefficients, named), caption, main=True)
    if len(results.model.names) > 1:
        caption = "Adjusted r² as features are added. Forward selection stops at the open marks."
        yield Plot("selection", results.plot_selection, caption)
        yield _selection(results.selection.rename(index=spell).reset_index())
    if len(results.curves):
        yield Text(words.describe_curves(results.curves.rename(index=spell)))
        curves = results.curves.reset_index()
        shown = {
            "Feature": curves["feature"].map(spell),
            "Gain in adjusted r²": curves["r2_gain"].map("{:z.3f}".format),
            "Adjusted p": curves["p_adjusted"].map(words.format_p),
        }
        yield _table(shown, "What a curve in one feature adds to the model of straight lines.")


def _selection(table: pd.DataFrame) -> Table:
    shown = {
        "Feature added": table["feature"],
        "Adjusted r²": table["adjusted_r2"].map("{:z.3f}".format),
        "p on entry": table["p"].map(words.format_p),
        "Kept forwards": table["forward"],
        "Kept backwards": table["backward"],
        "Selected here": table["selected"],
        "Stability": _percent(table["stability"]),
    }
    caption = (
        "Stepwise selection on the observed scores, beside this report's. Stability is the share "
        "of bootstrap samples in which this report's method selects the feature."
    )
    return _table(shown, caption)


def _models(results: "Explanation", spell: words.Spell) -> Iterator[Block]:
    if not results.predictions:
        return
    table = results.models.reset_index()
    shown = {
        "Model": table["model"].map(spell),
        "Cases": table["cases"],
        "Adjusted r²": table["adjusted_r2"],
        "Held-out r²": table["held_out_r2"],
    }
    caption = "How well each model predicts. Held-out figures are for cases that it had not seen."
    if results.roc:
        shown["Held-out AUC"] = _with_interval(table, "auc", "low", "high", 3)
        shown["In-sample AUC"] = (
            _with_interval(table, "auc_in_sample", "delong_low", "delong_high", 3)
            if results.method == "paper"
            else table["auc_in_sample"].map("{:.3f}".format)
        )
        caption += f" Every AUC is for the same {results.roc.choices:,} choices (95% interval)."
        if results.method == "paper":
            caption += " DeLong's in-sample intervals are too narrow, as pairs share cases."
    yield replace(_table(shown, caption), main=True)
    caption = "Observed severity against that predicted by each model."
    yield Plot("predicted", results.plot_predictions, caption)
    if results.roc:
        caption = "ROC curves for the raters' choices. In-sample curves flatter the models."
        yield Plot("roc", results.plot_roc, caption)
        table = results.roc.differences
        shown = {
            "Model": table["model"].map(spell),
            "Against": table["against"].map(spell),
            "Difference": _with_interval(table, "difference", "low", "high", 3),
        }
        if len(table):
            yield _table(shown, "Differences in held-out AUC (95% interval).")


def _within_grades(results: "Explanation", spell: words.Spell) -> Iterator[Block]:
    if results.grades:
        caption = "Every case's severity by grade. Bars mark the means."
        yield Plot("within-grades", results.plot_within_grades, caption)
    for name, by_grade in results.within_grades.items():
        table = by_grade.reset_index()
        shown = {
            "Grade": table["grade"],
            "Cases": table["cases"],
            "Share": table["share"].map("{:.1%}".format),
            "Mean severity": table["mean"],
            "SD": table["sd"],
        }
        caption = f"The cases in each grade of {spell(name)}."
        if "p" in table:
            shown["Choices within"] = table["choices"]
            shown["Held-out AUC"] = table["auc"]
            shown["p"] = table["p"].map(words.format_p, "ignore")
            caption += (
                " p tests whether choices between two cases of one grade are coin flips; "
                f"'{ALL_GRADES}' pools those choices."
            )
        yield _table(shown, caption)


def _table(columns: dict[str, pd.Series], caption: str, rows: int = 40) -> Table:
    """Without the columns that would be empty."""
    return Table(pd.DataFrame(columns).dropna(axis=1, how="all"), caption, rows=rows)


def _percent(shares: pd.Series) -> pd.Series:
    return shares.map("{:.0%}".format, "ignore")


def _with_interval(
    table: pd.DataFrame, value: str, low: str, high: str, decimals: int | None = 2
) -> pd.Series:
    rows = table[[value, low, high]].dropna(subset=value)
    texts = [words.format_interval(a, b, c, decimals) for a, b, c in rows.to_numpy()]
    return pd.Series(texts, rows.index, object).reindex(table.index)
