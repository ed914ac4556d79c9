"""The chapter on agreement."""

from math import inf
from string import ascii_lowercase

import pandas as pd

from panelscale.agreement import Agreement
from panelscale.agreement.rater_pairs import MOST_RATERS
from panelscale.agreement.within import LEAST_FOR_KAPPA
from panelscale.data.wording import count_of, name_some
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table, Text, Tone
from panelscale.report.cells import show_interval, show_number

TITLES = {
    "percent": "Exact agreement",
    "cohen_kappa": "Cohen's kappa",
    "fleiss_kappa": "Fleiss' kappa",
    "conger_kappa": "Conger's kappa",
    "gwet_ac1": "Gwet's AC1",
    "brennan_prediger": "Brennan–Prediger",
    "alpha_nominal": "Krippendorff's alpha (nominal)",
    "kappa_linear": "Weighted kappa (linear)",
    "kappa_quadratic": "Weighted kappa (quadratic)",
    "gwet_ac2": "Gwet's AC2 (quadratic)",
    "alpha_ordinal": "Krippendorff's alpha (ordinal)",
    "alpha_interval": "Krippendorff's alpha (interval)",
    "icc_1_1": "ICC(1,1): one rater, one-way",
    "icc_1_k": "ICC(1,k): the mean, one-way",
    "icc_2_1": "ICC(2,1): one rater, absolute",
    "icc_2_k": "ICC(2,k): the mean, absolute",
    "icc_3_1": "ICC(3,1): one rater, consistency",
    "icc_3_k": "ICC(3,k): the mean, consistency",
    "kendall_w": "Kendall's W",
    "specific": "Another rater agrees",
    "specific_under": "Agreement on cases under the line",
    "specific_over": "Agreement on cases over the line",
}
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
    "nominal": (
        "Brennan RL, Prediger DJ. Coefficient kappa: some uses, misuses, and alternatives. "
        "Educational and Psychological Measurement 1981;41:687–699.",
        "Cohen J. A coefficient of agreement for nominal scales. Educational and Psychological "
        "Measurement 1960;20:37–46.",
        "Conger AJ. Integration and generalization of kappas for multiple raters. Psychological "
        "Bulletin 1980;88:322–328.",
        "Fleiss JL. Measuring nominal scale agreement among many raters. Psychological Bulletin "
        "1971;76:378–382.",
        "Gwet KL. Handbook of Inter-Rater Reliability. 4th ed. Advanced Analytics; 2014.",
        "Krippendorff K. Computing Krippendorff's alpha-reliability. University of Pennsylvania; "
        "2011.",
        "Landis JR, Koch GG. The measurement of observer agreement for categorical data. "
        "Biometrics 1977;33:159–174.",
    ),
    "ordered": (
        "Shrout PE, Fleiss JL. Intraclass correlations: uses in assessing rater reliability. "
        "Psychological Bulletin 1979;86:420–428.",
    ),
}


def chapter(results: Agreement, brief: bool = False) -> Chapter:
    between = not results.pairs.empty
    findings = [_between_finding(results)] if between else []
    if results.dominant:
        findings.append(_dominance_finding(results, *results.dominant))
    if not results.within.empty:
        findings.append(_within_finding(results))
    sections = [_main_coefficients(results)] * between if brief else _sections(results)
    ordered = results.grades.scale.ordered
    citations = _CITATIONS["nominal"] + (_CITATIONS["ordered"] if ordered else ())
    return Chapter("Agreement", findings, sections, _methods(results), citations)


def _between_finding(results: Agreement) -> Finding:
    kappa, weighted, table = results.plain_kappa, results.recommended, results.coefficients
    asked = "How well do the raters agree, and which figures should be quoted?"
    percent = _show_share(table.at["percent", "value"])
    exact = f"Two raters give a case the same grade {percent} of the time."
    if pd.isna(table.at[kappa, "value"]):
        reason = table.at[kappa, "note"].removeprefix("Undefined: ")
        return Finding(asked, f"{exact} Quote that alone. Kappa is undefined: {reason}", "caution")
    words, tone = _judge(table.loc[kappa])
    if results.dominant:
        words, tone = "but see the next answer", "caution"
    said = [exact, f"{TITLES[kappa]} is {_with_interval(table.loc[kappa])}, {words}."]
    if weighted == kappa:
        said.append("Quote both.")
    else:
        said.append(
            f"{TITLES[weighted]}, which gives credit for a near miss, is "
            f"{_with_interval(table.loc[weighted])}. Quote all three, and compare only the "
            "unweighted figure with the kappas of other papers, unless they say that theirs "
            "is weighted."
        )
    return Finding(asked, " ".join([*said, results.left_out]).strip(), tone)


def _with_interval(estimate: pd.Series) -> str:
    limits = f" (95% interval {show_interval(estimate['low'], estimate['high'])})"
    return show_number(estimate["value"]) + ("" if pd.isna(estimate["low"]) else limits)


def _judge(kappa: pd.Series) -> tuple[str, Tone]:
    if not kappa["high"] - kappa["low"] <= _WIDEST_JUDGED:
        return "which is too uncertain to call good or poor", "caution"
    word, tone = next(
        (word, tone) for least, word, tone in _WORDS if round(kappa["value"], 2) > least
    )
    return f"conventionally called “{word}”", tone


def _dominance_finding(results: Agreement, grade: str, share: float) -> Finding:
    value, name = results.coefficients["value"], results.plain_kappa
    return Finding(
        "Why is kappa low when the raters mostly agree?",
        f"One grade dominates: {share:.0%} of the answers are “{grade}”. With such a prevalence, "
        f"kappa credits most of the agreement to chance. {TITLES[name]} is "
        f"{show_number(value[name], 3)}, while Gwet's AC1, which does not, is "
        f"{show_number(value['gwet_ac1'], 3)}. Quote the two together, and see the agreement "
        "for each grade: raters may still disagree on the rare ones.",
        "caution",
    )


def _within_finding(results: Agreement) -> Finding:
    table, pairs, raters = results.within_overall, results.repeat_pairs, results.within.index
    who = "raters" if len(raters) >= results.raters else name_some("rater", raters)
    said = [
        f"In {count_of(pairs, 'pair')} of readings of the same case, {who} kept the grade in "
        f"{round(pairs * results.unchanged):,} ({_show_share(results.unchanged)})."
    ]
    if pd.notna(table.at["cohen_kappa", "value"]):
        said.append(f"Kappa within raters is {_with_interval(table.loc['cohen_kappa'])}.")
    if len(raters) < results.raters:
        said.append("This says nothing of the raters who repeated no case.")
    return Finding("Do raters agree with themselves?", " ".join(said))


def _show_share(share: float) -> str:
    """Whole percents, unless that would round to all or nothing."""
    return f"{100 * share:.{2 if share < 0.99 else 4}g}%"


def _main_coefficients(results: Agreement) -> Section:
    names = ["percent", results.plain_kappa, "gwet_ac1", results.recommended]
    table = results.coefficients.loc[list(dict.fromkeys(names))]
    caption = "The main coefficients. The others are in agreement.csv."
    return Section("", [_estimates(table, caption, results)])


def _sections(results: Agreement) -> list[Section]:
    sections = []
    if not results.pairs.empty:
        sections += [
            Section("Between raters", _between(results)),
            Section("For each grade", _by_grade(results)),
        ]
    if not results.decision.empty:
        caption = f"Agreement on whether a case is grade {results.decision_at} or higher."
        shown = results.decision.dropna(subset="value")
        sections.append(Section("Across the treatment line", [_estimates(shown, caption)]))
    if len(results.pairs) > 1:
        sections.append(Section("For each pair of raters", _pairs(results)))
    if not results.within.empty:
        sections.append(Section("Within raters", _within(results)))
    return sections


def _within(results: Agreement) -> list[Block]:
    each = results.within
    each = each.drop(columns=[name for name in TITLES if name in each and each[name].isna().all()])
    caption = "Each rater's agreement with their own other readings, with 95% intervals."
    if results.within["cohen_kappa"].isna().any():
        caption += f" One rater's kappa needs {LEAST_FOR_KAPPA} repeated cases of varied grades."
    return [
        _estimates(results.within_overall, "Agreement within raters, over all their repeats."),
        Table(_with_intervals(each.reset_index(), rater="Rater", n="Cases repeated"), caption),
    ]


def _between(results: Agreement) -> list[Block]:
    table = results.coefficients
    if results.raters > 2:
        table = table.drop("cohen_kappa")
    caption = "Agreement between raters. What to quote is highlighted."
    uncorrected = "exact agreement" + " and Kendall's W" * results.grades.scale.ordered
    text = (
        f"Apart from {uncorrected}, a coefficient is 1 for perfect agreement and "
        "0 for what chance would give. They differ in what they take as chance and in the credit "
        "for a near miss, so they cannot be compared with each other."
    )
    return [Text(text), _estimates(table, caption, results)]


def _by_grade(results: Agreement) -> list[Block]:
    table = results.confusion
    if results.raters == 2:
        first, second = results.pairs.loc[0, ["rater", "other"]]
        caption = f"Confusion table: the grades of {first} (rows) against those of {second}."
    else:
        caption = (
            "Confusion table: one rater's grade (rows) against another's for the same case, "
            "over all pairs of raters, each pair counted both ways."
        )
    frame = table.rename_axis("Grade").reset_index(allow_duplicates=True)
    marked = pd.DataFrame([[False, *(table.columns == grade)] for grade in table.index])
    return [
        Table(
            _with_intervals(results.by_grade.reset_index(), grade="Grade", n="Times given"),
            "When one rater gives a grade, how often another gives it too; and kappa for that "
            "grade against all others. With 95% intervals.",
        ),
        Table(frame, caption, marked),
    ]


def _pairs(results: Agreement) -> list[Block]:
    pairs, name = results.ranked_pairs, results.pair_kappa
    cut = f" Only the {MOST_RATERS} busiest raters are paired." * (results.raters > MOST_RATERS)
    few = " Pairs with few cases in common are left out." * (len(pairs) < len(results.pairs))
    return [
        Plot(
            "pairs",
            results.plot_pairs,
            f"{TITLES[name]} for each pair of raters, on the cases that both graded.{few}",
        ),
        Table(
            _with_intervals(pairs.head(10), rater="Rater", other="With", n="Cases"),
            "The pairs that agree least, with 95% intervals. All "
            f"{len(results.pairs):,} pairs are in agreement_pairs.csv.{cut}",
        ),
    ]


def _estimates(table: pd.DataFrame, caption: str, quoted: Agreement | None = None) -> Table:
    frame = pd.DataFrame(
        {
            "Coefficient": [TITLES[name] for name in table.index],
            "Value": [_show(name, row.value, 3) for name, row in table.iterrows()],
            "95% interval": [_show_limits(name, r.low, r.high, 3) for name, r in table.iterrows()],
        }
    )
    signs = dict(zip(filter(None, table["note"].unique()), ascii_lowercase, strict=False))
    if signs:
        frame["Note"] = [signs.get(note, "") for note in table["note"]]
    marked = pd.DataFrame(False, frame.index, frame.columns)
    marked["Coefficient"] = table.index.isin(
        [quoted.plain_kappa, quoted.recommended] if quoted else []
    )
    return Table(frame, caption, marked, notes=[f"({sign}) {note}" for note, sign in signs.items()])


def _with_intervals(table: pd.DataFrame, **headings: str) -> pd.DataFrame:
    """The columns in `headings`, then each coefficient as "value (low to high)"."""
    frame = table[list(headings)].rename(columns=headings)
    for name in table.columns.intersection(list(TITLES), sort=False):
        frame[TITLES[name]] = [
            _show(name, value) + ("" if pd.isna(low) else f" ({_show_limits(name, low, high)})")
            for value, low, high in table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        ]
    return frame


def _show(name: str, value: float, digits: int = 2) -> str:
    if name in _SHARES and pd.notna(value):
        return f"{max(value, 0):.{digits - 2}%}"
    return show_number(value, digits)


def _show_limits(name: str, low: float, high: float, digits: int = 2) -> str:
    return "–" if pd.isna(low) else f"{_show(name, low, digits)} to {_show(name, high, digits)}"


def _methods(results: Agreement) -> str:
    readings = (
        "used each rater's first reading of a case"
        if results.repeats == "shared"
        else "treated each showing as a case"
    )
    ordered = (
        " For weighted kappa and for ordinal and interval alpha these were formed on Fisher's z "
        "scale. Weights came from the grades' places on the whole scale, and intraclass "
        "correlations and their F intervals follow Shrout and Fleiss (1979)."
    )
    within = (
        "Agreement within raters was Cohen's kappa over all pairs of readings, with the cases as "
        "the sample. "
    )
    return (
        f"Agreement between raters {readings}. It was measured by the coefficients of Cohen "
        "(1960), Fleiss (1971), Conger (1980), Brennan and Prediger (1981), Krippendorff (2011) "
        "and Gwet (2014). These have 95% t intervals "
        "from Gwet's linearised variance, which treats the cases as a sample and the raters as "
        f"fixed.{ordered * results.grades.scale.ordered} "
        f"{within * bool(results.repeat_pairs)}"
        "Verbal labels are those of Landis and Koch (1977), and apply to unweighted kappa."
    )
