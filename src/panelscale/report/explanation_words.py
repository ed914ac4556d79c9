"""The findings and the methods of the chapter on what drives a judgement."""

from collections.abc import Callable, Iterator
from math import floor, isnan, log10
from typing import TYPE_CHECKING

import pandas as pd

from panelscale.comparisons.scores import FEWEST_SCORED
from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.explain.choices import SCALE
from panelscale.explain.least_squares import LEVEL
from panelscale.explain.predictions import CURVED, FEATURES, FOLDS
from panelscale.report.blocks import Finding
from panelscale.report.cells import show_estimate
from panelscale.report.comparison_words import PEDERSEN

if TYPE_CHECKING:
    from panelscale.explain.choices import Roc
    from panelscale.explain.features import FeatureModel
    from panelscale.explain.result import Explanation

Spell = Callable[[str], str]

METHOD_IN_SHORT = {
    "corrected": (
        "These coefficients allow for the noise in scores and signs that raters judged; other "
        "features are taken as exact. A feature is selected when its 95% interval excludes 0. "
        "They show what goes with the judgement, which need not be what causes it."
    ),
    "paper": (
        "These coefficients take every score as exact, as Pedersen et al. (2021) did, and features "
        "are selected backwards by F tests. Noisy scores shrink the coefficients, and let a "
        "useless feature in when it goes with a useful one. The default method corrects both."
    ),
}
_STANDARDISED = ["standardised", "standardised_low", "standardised_high"]
_SPEARMAN = ["spearman", "spearman_low", "spearman_high"]
_REGRESSION = {
    "corrected": (
        "Severity was regressed on the features with a method-of-moments correction for the "
        "measurement error in fitted scores and in raters' yes/no answers, and robust standard "
        "errors. Any missing values were "
        "multiply imputed, and a feature was selected if its 95% interval excluded zero."
    ),
    "paper": (
        "Severity was regressed on the features by least squares in the complete cases, with "
        "forward selection and backward elimination by F tests at the 5% level."
    ),
}


def findings(results: "Explanation", spell: Spell) -> list[Finding]:
    found = [part(results, spell) for part in (_drivers, _best_predictor, _discernment, _outside)]
    return [finding for finding in found if finding]


def methods(results: "Explanation") -> tuple[str, list[str]]:
    """The paragraph and its citations."""
    sentences = {
        _REGRESSION[results.method]: results.model,
        "Each grading system was a factor in a linear model of its own.": results.grades,
        f"Models were validated in up to {FOLDS} folds of cases, with any selection repeated in "
        "each.": results.predictions,
        "As in Pedersen et al. (2021), models were compared by the area under the ROC curve of "
        "predicted differences for the raters' choices; held-out areas have intervals from the "
        "linearised bootstrap over cases.": results.roc,
        "Choices between cases of one grade were tested against coin flips by a sign-flip test of "
        "the cases' net wins.": results.grades and results.comparisons_fit,
        "Outside measures were related to severity by rank correlation.": results.outside,
        "These estimates have 95% confidence intervals (CI).": True,
    }
    paragraph = " ".join(sentence for sentence, applies in sentences.items() if applies)
    return paragraph, [PEDERSEN]


def describe_curves(curves: pd.DataFrame) -> str:
    bent = curves.index[curves["p_adjusted"] < LEVEL]
    if bent.empty:
        return "No feature's relation to severity is clearly curved."
    return (
        f"A curve fits better than a straight line for {list_some(bent)}. Noise in the scores can "
        "bend a line that is truly straight, so heed only a sizeable gain in r²."
    )


def format_p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def format_interval(value: float, low: float, high: float, decimals: int | None = 2) -> str:
    """With `decimals` None, as many as show the interval's width to two figures."""
    if decimals is None:
        decimals = min(max(1 - floor(log10(max(high - low, 1e-300))), 0), 8)
    middle, lower, upper = (f"{x:z,.{decimals}f}".replace("-", "−") for x in (value, low, high))
    return middle if isnan(low) else f"{middle} ({lower} to {upper})"


def results_text(results: "Explanation", spell: Spell) -> str:
    return " ".join([*_regression_results(results, spell), *_prediction_results(results, spell)])


def _regression_results(results: "Explanation", spell: Spell) -> Iterator[str]:
    if results.model is not None and len(results.model.names) == 1:
        name, linked = results.model.names[0], results.model.selected.any()
        rho = results.variables.loc[name, _SPEARMAN]
        size = f", with a rank correlation of {show_estimate(rho, 'CI')}" * all(rho.notna())
        yield f"Severity was {'' if linked else 'not clearly '}associated with {spell(name)}{size}."
    elif results.model is not None:
        strongest, offered = (
            _strongest(results.model),
            count_of(len(results.model.names), "feature"),
        )
        effects = [
            f"{show_estimate(row[_STANDARDISED], 'CI')} for {spell(name)}"
            for name, row in strongest.head(3).iterrows()
        ]
        if effects:
            which = "The standardised effect was"
            if len(effects) > 1:
                which = f"The {'largest ' * (len(strongest) > 3)}standardised effects were"
            yield (
                f"Severity was independently associated with {len(strongest)} of {offered}. "
                f"{which} {list_some(effects)}."
            )
        else:
            yield f"Severity was not clearly associated with any of {offered}."
    for variable in results.outside:
        if variable.name in results.variables.dropna(subset="spearman").index:
            rho = results.variables.loc[variable.name, _SPEARMAN]
            yield (
                f"The rank correlation of severity with {spell(variable.name)} was "
                f"{show_estimate(rho, 'CI')}."
            )


def _prediction_results(results: "Explanation", spell: Spell) -> Iterator[str]:
    shares = [
        f"{max(prediction.held_out_r2, 0):.0%} by {'the ' * (name == FEATURES)}{spell(name)}"
        for name, prediction in results.predictions.items()
        if name != CURVED and not isnan(prediction.held_out_r2)
    ]
    if shares:
        yield f"In held-out cases, the share of its variance predicted was {list_some(shares)}."
    if results.roc and not results.roc.differences.empty:
        _, rival, difference = _against_rival(results.roc)
        own, other = (
            show_estimate(results.roc.areas.loc[name, ["auc", "low", "high"]], "CI", 3)
            for name in (SCALE, rival)
        )
        yield (
            f"For the raters' choices, the held-out AUC was {own} for the {SCALE} and {other} for "
            f"the best other model, that of {'the ' * (rival == FEATURES)}{spell(rival)}, a "
            f"difference of {show_estimate(difference, 'CI', 3)}."
        )
    for name, row in _within_grades(results).items():
        p = "<0.001" if row["p"] < 0.001 else f"={row['p']:.3f}"
        yield (
            f"In {row['choices']:,.0f} choices between cases with the same {spell(name)}, the "
            f"scale's held-out AUC was {row['auc']:.2f} (p{p} against guessing)."
        )


def _strongest(model: "FeatureModel") -> pd.DataFrame:
    """A row for each selected feature."""
    chosen = model.coefficients[model.coefficients["selected"]]
    return chosen.sort_values("standardised", key=abs, ascending=False).drop_duplicates("variable")


def _against_rival(roc: "Roc") -> tuple[str, str, pd.Series]:
    """How the scale stands to the best other model, its name, and the difference in AUC."""
    rival = roc.areas["auc"].drop([CURVED, SCALE], errors="ignore").idxmax()
    gap = roc.differences.set_index(["model", "against"]).loc[SCALE, rival]
    _, low, high = gap
    verdict = "better than" if low > 0 else "worse than" if high < 0 else "not clearly apart from"
    return verdict, rival, gap


def _within_grades(results: "Explanation") -> dict[str, pd.Series]:
    """By grading system, the choices between cases of one grade, if there are enough."""
    pooled = {name: table.iloc[-1] for name, table in results.within_grades.items()}
    return {
        name: row
        for name, row in pooled.items()
        if pd.notna(row.get("p")) and row["choices"] >= FEWEST_SCORED
    }


def _drivers(results: "Explanation", spell: Spell) -> Finding | None:
    if results.model is None:
        return None
    question, strongest = "Which features go with the judgement?", _strongest(results.model)
    names, offered = strongest["variable"].map(spell).tolist(), results.model.names
    if len(offered) == 1:
        row = results.variables.loc[offered[0]]
        verdict = "goes with it" if len(names) else "shows no clear link with it"
        return Finding(question, f"'{spell(offered[0])}' {verdict}{_rank_correlation(row)}.")
    if not len(names):
        return Finding(question, f"None of the {len(offered)} shows a clear link of its own.")
    order = ", the strongest first" if len(names) > 1 else ""
    answer = f"{len(names)} of {len(offered)} features{order}: {list_some(names, 5)}."
    top = strongest.iloc[0]
    effect = format_interval(top["standardised"], top["standardised_low"], top["standardised_high"])
    answer += f" The standardised effect of {top.name} is {effect}."
    share = results.predictions[FEATURES].held_out_r2
    if not isnan(share):
        answer += f" The selection predicts {max(share, 0):.0%} of the variance in new cases."
    return Finding(question, answer)


def _best_predictor(results: "Explanation", spell: Spell) -> Finding | None:
    if results.roc is None or results.roc.differences.empty:
        return None
    areas = results.roc.areas["auc"].drop(CURVED, errors="ignore").dropna()
    listed = list_some((f"{spell(name)} {area:.2f}" for name, area in areas.nlargest(5).items()), 5)
    verdict, rival, (difference, low, high) = _against_rival(results.roc)
    answer = (
        f"Held-out AUC, where 0.5 is guessing and 1 is perfect: {listed}. The {SCALE} is "
        f"{verdict} {rival}: the difference is {format_interval(difference, low, high, 3)}."
    )
    scored = results.comparisons_fit.summary["scored"] if results.comparisons_fit else 0
    if results.roc.choices < scored:
        answer += (
            f" These figures are for only the {results.roc.choices:,} of {scored:,} choices that "
            "every model can predict, so the scale's AUC can differ from that for all choices."
        )
    return Finding("What predicts the raters' choices best?", answer)


def _discernment(results: "Explanation", spell: Spell) -> Finding | None:
    answers = [
        f"{spell(name)}: {'yes' if row['p'] < LEVEL else 'not clearly'} (held-out AUC "
        f"{row['auc']:.2f} in {row['choices']:,.0f} choices within a grade; "
        f"p {format_p(row['p'])})."
        for name, row in _within_grades(results).items()
    ]
    question = "Do raters tell cases of one grade apart?"
    return Finding(question, " ".join(answers[:3])) if answers else None


def _outside(results: "Explanation", spell: Spell) -> Finding | None:
    table = results.variables
    rows = table[table.index.isin([v.name for v in results.outside]) & table["spearman"].notna()]
    answers = [
        f"{spell(name)}: "
        f"{'not clearly' if row['spearman_low'] <= 0 <= row['spearman_high'] else 'yes'}"
        f"{_rank_correlation(row)}."
        for name, row in rows.iterrows()
    ]
    question = "Does severity go with the outside measures?"
    return Finding(question, " ".join(answers[:3])) if answers else None


def _rank_correlation(row: pd.Series) -> str:
    rho, low, high = row[["spearman", "spearman_low", "spearman_high"]]
    return "" if isnan(rho) else f", with a rank correlation of {format_interval(rho, low, high)}"
