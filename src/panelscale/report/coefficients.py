"""The chapter for answers that get coefficients of agreement and no model."""

import pandas as pd

from panelscale.report import agreement_words as words
from panelscale.report.blocks import Chapter, Finding, Section, Table

_SOURCES = {
    "alpha_ordinal": "Krippendorff 2011",
    "fleiss_kappa": "Fleiss 1971",
}


def chapter(coefficients: pd.DataFrame, lead: str, undone: str) -> Chapter:
    title, defined = words.TITLES[lead], coefficients.dropna(subset="value")
    answer = results = coefficients.at[lead, "note"]
    if lead in defined.index:
        answer = f"{title} is {words.with_interval(defined, lead)}."
        results = f"{title} was {words.with_interval(defined, lead, 'CI')}."
    rows = [
        (words.TITLES[name], words.show(name, value), words.show_limits(name, low, high))
        for name, value, low, high in defined[["value", "low", "high"]].itertuples()
    ]
    table = Table(
        pd.DataFrame(rows, columns=["Measure", "Value", "95% CI"]),
        "Agreement between raters, with 95% confidence intervals (CI).",
        notes=list(filter(None, defined["note"].unique())),
        main=True,
    )
    findings = [
        Finding("How well do the raters agree?", answer),
        Finding("What was not analysed?", undone, "caution", "Only coefficients are given"),
    ]
    methods = (
        f"Agreement between raters was measured by {title} ({_SOURCES[lead]}). "
        "Its 95% confidence interval (CI) treats the cases as a sample (Gwet 2014)."
    )
    return Chapter(
        "Agreement",
        findings,
        [Section("", [table])],
        methods,
        words.citations(methods),
        results=results,
        primary=f"{title} for agreement between raters",
    )
