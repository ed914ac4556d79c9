"""The chapter for answers that get coefficients of agreement and no model."""

import pandas as pd

from panelscale.report.agreement import TITLES
from panelscale.report.blocks import Chapter, Finding, Section, Table


def chapter(coefficients: pd.DataFrame, lead: str, undone: str) -> Chapter:
    value, low, high, note = coefficients.loc[lead, ["value", "low", "high", "note"]]
    interval = f" (95% interval {low:.2f} to {high:.2f})" if pd.notna(low) else ""
    answer = (
        f"{TITLES[lead].partition(':')[0]} is {value:.2f}{interval}." if pd.notna(value) else note
    )
    shown = coefficients.dropna(subset="value").drop(columns="se").rename(index=TITLES)
    table = Table(shown.reset_index().rename(columns=str.capitalize), "With 95% intervals.")
    findings = [
        Finding("How well do the raters agree?", answer),
        Finding("What was not analysed?", undone, "caution"),
    ]
    return Chapter("Agreement", findings, [Section("Coefficients", [table])])
