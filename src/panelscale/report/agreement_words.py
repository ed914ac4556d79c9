"""What the chapter on agreement says."""

from collections.abc import Iterator
from math import inf
from typing import TYPE_CHECKING

import pandas as pd

from panelscale.agreement.titles import TITLES
from panelscale.data.wording import count_of, name_some
from panelscale.report.blocks import Finding, Tone
from panelscale.report.cells import show_number

if TYPE_CHECKING:
    from panelscale.agreement import Agreement

_SHARES = ("percent", "specific", "specific_under", "specific_over")
# Landis and Koch's words for an unweighted kappa, each with the value above which it applies.
_WORDS: tuple[tuple[float, str, Tone], ...] = (
    (0.8, "almost perfect", "good"),
    (0.6, "substantial", "good"),
    (0.4, "moderate", "caution"),
    (0.2, "fair", "caution"),
    (0.0, "slight", "bad"),
    (-inf, "poor", "bad"),
)
# An interval wider than this spans three of those words, so none is used.
_WIDEST_JUDGED = 0.6
_CITATIONS = {
    "Brennan": "Brennan RL, Prediger DJ. Coefficient kappa: some uses, misuses, and alternatives. "
    "Educational and Psychological Measurement 1981;41:687–699.",
    "Conger": "Conger AJ. Integration and generalization of kappas for multiple raters. "
    "Psychological Bulletin 1980;88:322–328.",
    "Shrout": "Shrout PE, Fleiss JL. Intraclass correlations: uses in assessing rater "
    "reliability. Psychological Bulletin 1979;86:420–428.",
    "Cohen": "Cohen J. A coefficient of agreement for nominal scales. Educational and "
    "Psychological Measurement 1960;20:37–46.",
    "Fleiss": "Fleiss JL. Measuring nominal scale agreement among many raters. Psychological "
    "Bulletin 1971;76:378–382.",
    "Gwet": "Gwet KL. Handbook of Inter-Rater Reliability. 4th ed. Advanced Analytics; 2014.",
    "Krippendorff": "Krippendorff K. Computing Krippendorff's alpha-reliability. University of "
    "Pennsylvania; 2011.",
    "Landis": "Landis JR, Koch GG. The measurement of observer agreement for categorical data. "
    "Biometrics 1977;33:159–174.",
}
_UNWEIGHTED = {
    "cohen_kappa": "Cohen's kappa (Cohen 1960)",
    "fleiss_kappa": "Fleiss' kappa (Fleiss 1971)",
    "alpha_nominal": "Krippendorff's alpha (nominal; Krippendorff 2011), a counterpart of kappa "
    "for raters who did not all see every case",
}
_WEIGHTED = {
    "kappa_quadratic": "kappa with quadratic weights",
    "alpha_ordinal": "Krippendorff's ordinal alpha (Krippendorff 2011)",
}
_ONE_ANSWER = "One answer dominates, which lowers kappa"
_QUOTE = Finding(
    "Which figures should be quoted?",
    "All those given for agreement, together. Compare only an unweighted kappa with the kappas of "
    "other papers, unless they say that theirs is weighted.",
    general=True,
)


def quoted(results: "Agreement") -> list[str]:
    """The coefficients that a paper should give for agreement between raters."""
    names = ["percent", results.plain_kappa, *["gwet_ac1"] * bool(results.dominant)]
    return list(dict.fromkeys([*names, results.recommended]))


def noun(results: "Agreement") -> str:
    return "grade" if results.grades.scale.ordered else "category"


def show(name: str, value: float, digits: int = 2) -> str:
    """A share in whole percents, unless that would round it to all or nothing."""
    if name not in _SHARES or pd.isna(value):
        return show_number(value, digits)
    share = min(max(value, 0), 1)
    return f"{share:.{2 if 0 < min(share, 1 - share) < 0.005 else digits - 2}%}"


def show_limits(name: str, low: float, high: float, digits: int = 2) -> str:
    return "–" if pd.isna(low) else f"{show(name, low, digits)} to {show(name, high, digits)}"


def with_interval(table: pd.DataFrame, name: str, kind: str = "interval") -> str:
    value, low, high = table.loc[name, ["value", "low", "high"]]
    return show(name, value) + f" (95% {kind} {show_limits(name, low, high)})" * pd.notna(low)


def findings(results: "Agreement") -> Iterator[Finding]:
    if not results.pairs.empty:
        yield _between(results)
    if results.dominant:
        yield _dominance(results, *results.dominant)
    if not results.within.empty:
        yield _within(results)
    if not results.pairs.empty:
        yield _QUOTE


def _between(results: "Agreement") -> Finding:
    kappa, weighted, table = results.plain_kappa, results.recommended, results.coefficients
    asked, share = "How well do the raters agree?", show("percent", table.at["percent", "value"])
    said = [f"Two raters give a case the same {noun(results)} {share} of the time."]
    if pd.isna(table.at[kappa, "value"]):
        reason = table.at[kappa, "note"].removeprefix("Undefined: ")
        answer = f"{said[0]} Kappa is undefined: {reason}"
        return Finding(asked, answer, "caution", "Kappa is undefined")
    word, tone = _judge(results)
    called = "which is too uncertain to call good or poor"
    point = "Kappa is very uncertain"
    if results.dominant:
        called, point = "but see the next answer", _ONE_ANSWER
    elif word:
        called, point = f"conventionally called “{word}”", f"Agreement is {word}"
    said.append(f"{TITLES[kappa]} is {with_interval(table, kappa)}, {called}.")
    if weighted != kappa:
        said.append(
            f"{TITLES[weighted]}, which gives credit for a near miss, is "
            f"{with_interval(table, weighted)}."
        )
    return Finding(asked, " ".join([*said, results.left_out]).strip(), tone, point)


def _judge(results: "Agreement") -> tuple[str, Tone]:
    """The conventional word for kappa, unless it would mislead."""
    kappa = results.coefficients.loc[results.plain_kappa]
    if results.dominant or not kappa["high"] - kappa["low"] <= _WIDEST_JUDGED:
        return "", "caution"
    return next((word, tone) for least, word, tone in _WORDS if round(kappa["value"], 2) > least)


def _dominance(results: "Agreement", grade: str, share: float) -> Finding:
    return Finding(
        "Why is kappa low when the raters mostly agree?",
        f"One {noun(results)} dominates: {share:.0%} of the answers are “{grade}”. With such a "
        "prevalence, kappa credits most of the agreement to chance. Gwet's AC1, which does not, is "
        f"{with_interval(results.coefficients, 'gwet_ac1')}. Raters may still disagree on the rare "
        f"answers: see the agreement for each {noun(results)}.",
        "caution",
        _ONE_ANSWER,
    )


def _within(results: "Agreement") -> Finding:
    table, pairs, raters = results.within_overall, results.repeat_pairs, results.within.index
    who = "raters" if len(raters) >= results.raters else name_some("rater", raters)
    said = [
        f"In {count_of(pairs, 'pair')} of readings of the same case, {who} kept the "
        f"{noun(results)} in {round(pairs * results.unchanged):,} "
        f"({show('percent', results.unchanged)})."
    ]
    if pd.notna(table.at["cohen_kappa", "value"]):
        said.append(f"Kappa within raters is {with_interval(table, 'cohen_kappa')}.")
    if len(raters) < results.raters:
        said.append("This says nothing of the raters who repeated no case.")
    return Finding("Do raters agree with themselves?", " ".join(said))


def primary(results: "Agreement") -> str:
    if results.pairs.empty:
        return "Cohen's kappa for agreement within raters"
    return f"{TITLES[results.plain_kappa]} for agreement between raters"


def results_text(results: "Agreement") -> str:
    said = [] if results.pairs.empty else list(_between_results(results))
    if results.repeat_pairs:
        table, pairs = results.within_overall, count_of(results.repeat_pairs, "pair")
        said.append(
            f"In {pairs} of repeated readings by {count_of(len(results.within), 'rater')}, exact "
            f"agreement within raters was {_and_kappa(table, 'cohen_kappa')}."
        )
    return " ".join(filter(None, said))


def _and_kappa(table: pd.DataFrame, kappa: str) -> str:
    value = with_interval(table, kappa, "CI") if pd.notna(table.at[kappa, "value"]) else "undefined"
    return f"{with_interval(table, 'percent', 'CI')} and {TITLES[kappa]} was {value}"


def _between_results(results: "Agreement") -> Iterator[str]:
    table, kappa, weighted = results.coefficients, results.plain_kappa, results.recommended
    word = _judge(results)[0]
    yield (
        f"Exact agreement between the {count_of(results.raters, 'rater')} was "
        f"{_and_kappa(table, kappa)}{word and f', which is conventionally called {word}'}."
    )
    if weighted != kappa and pd.notna(table.at[weighted, "value"]):
        yield (
            f"With credit for near misses, {_in_prose(weighted)} was "
            f"{with_interval(table, weighted, 'CI')}."
        )
    if results.dominant:
        grade, share = results.dominant
        yield (
            f"Because {share:.0%} of the answers were “{grade}”, kappa credited most of the "
            f"agreement to chance; Gwet's AC1 was {with_interval(table, 'gwet_ac1', 'CI')}."
        )
    if not results.decision.empty:
        yield (
            f"On whether a case was grade {results.decision_at} or higher, exact agreement was "
            f"{_and_kappa(results.decision, kappa)}."
        )
    yield results.left_out


def _in_prose(name: str) -> str:
    return "weighted kappa" if name == "kappa_quadratic" else "Krippendorff's ordinal alpha"


def citations(text: str) -> list[str]:
    return [citation for author, citation in _CITATIONS.items() if author in text]


def other_methods(results: "Agreement") -> str:
    """For the table of every coefficient."""
    ordered = results.grades.scale.ordered
    kendall = " and Kendall's W" * ordered
    weights = (
        " Weights come from the grades' places on the whole scale, and intraclass correlations "
        "(ICC) and their F intervals follow Shrout and Fleiss (1979)."
    )
    return (
        f"Apart from exact agreement{kendall}, a coefficient is 1 for perfect "
        "agreement and 0 for what chance would give. They differ in what they take as chance and "
        "in the credit for a near miss, so they cannot be compared with each other. They are those "
        "of Cohen (1960), Fleiss (1971), Conger (1980), Brennan and Prediger (1981), Krippendorff "
        f"(2011) and Gwet (2014).{weights * ordered}"
    )


def methods(results: "Agreement") -> str:
    between, weighted = not results.pairs.empty, _WEIGHTED.get(results.recommended)
    repeated, clustered = bool(results.repeat_pairs), results.patients < results.cases
    sentences = {
        "Agreement between raters was measured by the proportion of exact agreement, and corrected "
        f"for chance by {_UNWEIGHTED[results.plain_kappa]}.": between,
        f"Near misses on the ordered scale were given credit by {weighted}, with an interval "
        "formed on Fisher's z scale.": between and weighted,
        "Gwet's AC1 was added because one answer dominated, which lowers kappa.": results.dominant,
        "Agreement between raters used each rater's first reading of a case.": between
        and repeated
        and results.repeats == "shared",
        "Each showing of a repeated case counted as a case.": between
        and repeated
        and results.repeats != "shared",
        "Agreement within raters was Cohen's kappa (Cohen 1960) over all pairs of readings of a "
        "case by one rater.": repeated,
        "The 95% confidence intervals (CI) are t intervals from the linearised variance (Gwet "
        "2014), which treats the cases as a sample and the raters as fixed.": not clustered,
        "Some patients had several cases, so the 95% confidence intervals (CI) are t intervals "
        "from a jackknife over patients, with the raters fixed.": clustered,
        "Verbal labels apply to unweighted kappa only (Landis and Koch 1977).": between,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
