"""The chapter on measurements."""

import pandas as pd

from panelscale.agreement.titles import TITLES
from panelscale.measurements.fit import MeasurementsFit
from panelscale.measurements.limits import LEAST_SHARED, MOST_RATERS
from panelscale.report.blocks import Block, Chapter, Plot, Section, Table, Text
from panelscale.report.cells import percent, show_estimate, show_interval, show_number
from panelscale.report.measurement_words import Words
from panelscale.report.verdict import checks_table, verdict_finding

_MEASURES = {
    "sem_between": "Standard error of measurement, between raters",
    "sem_within": "Standard error of measurement, within a rater",
    "sdc_between": "Smallest detectable change, between raters",
    "sdc_within": "Smallest detectable change, within a rater",
}
_SOURCES = {
    "variance_case": "Real differences between cases",
    "variance_rater": "Raters who measure high or low throughout",
    "variance_interaction": "A rater's own view of a case, kept on repeating",
    "variance_error": "Chance error",
}
_CITATIONS = (
    "Bland JM, Altman DG. Measuring agreement in method comparison studies. Statistical Methods "
    "in Medical Research 1999;8:135–160.",
    "de Vet HCW, Terwee CB, Knol DL, Bouter LM. When to use agreement versus reliability "
    "measures. Journal of Clinical Epidemiology 2006;59:1033–1039.",
    "Koo TK, Li MY. A guideline of selecting and reporting intraclass correlation coefficients "
    "for reliability research. Journal of Chiropractic Medicine 2016;15:155–163.",
    "Shrout PE, Fleiss JL. Intraclass correlations: uses in assessing rater reliability. "
    "Psychological Bulletin 1979;86:420–428.",
    "Weerahandi S. Generalized confidence intervals. Journal of the American Statistical "
    "Association 1993;88:899–905.",
    "Zou GY. Confidence interval estimation for the Bland–Altman limits of agreement with "
    "multiple observations per individual. Statistical Methods in Medical Research "
    "2013;22:630–642.",
)


def chapter(fit: MeasurementsFit, brief: bool = False) -> Chapter:
    words = Words(fit)
    sections = [Section("Reliability and error", [_headline(words)])]
    if not brief:
        checks = [checks_table(fit.verdict), *_strays(words)]
        sections += [
            Section("Limits of agreement", _limits(words)),
            Section("Where the variation comes from", [_sources(words), _correlations(fit)]),
            Section("The raters", _raters(words)),
            Section("Checks", checks),
        ]
    trusted = "No value stands far from its case's others, and no check of the errors failed."
    return Chapter(
        "Measurements",
        [*words.findings(), verdict_finding(fit.verdict, trusted)],
        sections,
        _methods(fit),
        _CITATIONS,
        results=words.results(),
        primary=f"the intraclass correlation for absolute agreement, {words.primary}",
    )


def _headline(words: Words) -> Table:
    fit, columns = words.fit, ["value", "low", "high"]
    between = f"{words.primary}, between {'raters' if fit.shared else 'readings'}"
    figures = {between: (*fit.agreement.loc[fit.recommended, columns], 2)}
    if fit.shared and not fit.within.empty:
        figures["ICC, within a rater"] = (*fit.within.iloc[0][columns], 2)
    figures |= {t: (*fit.measurement.loc[name], words.digits) for name, t in _MEASURES.items()}
    rows = [
        (title, show_number(value, digits), show_interval(low, high, digits))
        for title, (value, low, high, digits) in figures.items()
        if pd.notna(value)
    ]
    unit = fit.record.unit.replace("°", "degrees") or "the unit of the measurements"
    caption = (
        "Reliability and error of measurement. The ICC is the share of the variation that is due "
        f"to real differences between cases. The errors are in {unit}."
    )
    return Table(pd.DataFrame(rows, columns=["Measure", "Value", "95% CI"]), caption, main=True)


def _limits(words: Words) -> list[Block]:
    fit, limits = words.fit, words.fit.limits
    if limits.empty:
        return [Text(f"There are none: no two raters share {LEAST_SHARED} or more patients.")]
    titles = {"bias": "Bias", "lower": "Lower limit", "upper": "Upper limit"}
    rows = [
        {
            "Difference": f"{pair['first']} − {pair['second']}",
            "Cases": pair["n"],
            **{title: words.of_pair(pair, name, "") for name, title in titles.items()},
            "Change in bias per unit": show_estimate(pair.filter(like="slope")[:3]),
        }
        for _, pair in limits.iterrows()
    ]
    frame, pair = pd.DataFrame(rows), fit.pair()
    marked = pd.DataFrame(False, frame.index, frame.columns)
    marked[frame.columns[-1]] = limits["drifts"]
    crowd = f" Only the {MOST_RATERS} busiest raters are paired."
    which = ", who differ most" * (len(limits) > 1 and fit.shared)
    return [
        Plot(
            "limits",
            fit.plot_limits,
            f"Bland–Altman plot of {pair['first']} and {pair['second']}{which}. Each point is one "
            "reading by each. The lines are the mean difference and the limits within which 95% "
            "of differences fall, and the bands are their 95% confidence intervals.",
            main=True,
        ),
        Table(
            frame,
            "Bias and 95% limits of agreement for single readings, with 95% confidence intervals."
            + crowd * (len(fit.record.raters) > MOST_RATERS),
            marked,
        ),
    ]


def _sources(words: Words) -> Table:
    variances = words.fit.measurement.loc[list(_SOURCES)].dropna()
    frame = pd.DataFrame(
        {
            "Source": variances.index.map(_SOURCES),
            "Variance": [
                show_estimate(row, digits=2 * words.digits) for row in variances.to_numpy()
            ],
            "SD": [show_estimate(row, digits=words.digits) for row in variances.to_numpy() ** 0.5],
            "Share": [*map(percent, variances["value"] / variances["value"].sum())],
        }
    )
    missing = " A source that this design cannot tell from chance error is counted with it." * (
        len(variances) < len(_SOURCES) and words.fit.shared
    )
    return Table(frame, f"The sources of variation, with 95% confidence intervals.{missing}")


def _correlations(fit: MeasurementsFit) -> Table:
    table = fit.agreement
    frame = pd.DataFrame(
        {
            "Coefficient": table.index.map(TITLES),
            "Value": table["value"],
            "95% CI": [*map(show_interval, table["low"], table["high"])],
        }
    )
    caption = (
        "The six intraclass correlations, from each rater's first reading. Absolute agreement "
        "counts a rater's measuring high or low as error, and consistency does not."
    )
    return Table(frame, caption, notes=[*filter(None, table["note"].unique())])


def _raters(words: Words) -> list[Block]:
    fit, raters = words.fit, words.fit.raters
    frame = pd.DataFrame({"Rater": raters.index, "Measurements": raters["n"]})
    if raters["bias"].notna().any():
        frame["Bias"] = [show_number(bias, words.digits) for bias in raters["bias"]]
    own = {"sem_within": ("Own error (SEM)", words.digits), "icc_within": ("Own ICC", 2)}
    for name, (title, digits) in own.items():
        if name in raters:
            frame[title] = [
                show_estimate(row, digits=digits) for row in raters.filter(like=name).values
            ]
    return [
        Table(
            frame,
            "Bias is how far a rater measures above the average rater, less what chance would "
            "explain. A rater's own error and ICC need repeated readings.",
        ),
        Plot(
            "raters",
            fit.plot_raters,
            "Each value's distance from the mean of its case. A funnel shows an error that grows "
            "with the value, and a rater who stays on one side of the line has a bias.",
            extra=len(raters) <= 2,
        ),
    ]


def _strays(words: Words) -> list[Table]:
    strays = words.fit.strays
    if strays.empty:
        return []
    shown = strays.assign(
        value=[f"{value:.12g}" for value in strays["value"]],
        expected=[show_number(value, words.digits) for value in strays["expected"]],
    )
    caption = "Values far from the others of their case. They were kept in the analysis."
    return [Table(shown.rename(columns=str.capitalize), caption)]


def _methods(fit: MeasurementsFit) -> str:
    cells = fit.components.cells
    patients = " Every interval treated patients, not cases, as the sample." * cells.clustered
    readings = " No case had two raters, so readings took the place of raters." * (not fit.shared)
    incomplete = (
        " Where the table was incomplete, they were computed from REML variance components."
        * (not cells.complete and fit.shared)
    )
    return (
        "Variance components for cases, raters, their interaction and error were estimated from "
        "all readings by restricted maximum likelihood (REML), as far as the design separated "
        "them. The standard error of measurement (SEM) within raters was the square root of the "
        "error variance, and between raters that of all components but the cases'; the smallest "
        "detectable change was 1.96 × √2 × SEM (de Vet et al. 2006). These have generalised "
        "95% confidence intervals (CI; Weerahandi 1993), which treat cases and raters as samples "
        "and were widened where the errors had long tails. Intraclass correlations (ICCs) and "
        "their F intervals follow Shrout and Fleiss (1979), used each rater's first reading, and "
        f"are described in the words of Koo and Li (2016).{incomplete}{readings} Bias and 95% "
        "limits of agreement were calculated for single readings, allowing for any repeats "
        "(Bland and Altman 1999), with confidence intervals after Zou (2013). Differences, and "
        f"the ranks of the cases' SDs, were regressed on the size of the value.{patients}"
    )
