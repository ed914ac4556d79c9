"""The chapter on new cases placed on a saved scale."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.reference.result import ABOVE, ANOTHER_OPINION, BELOW, Placements
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table
from panelscale.report.cells import show_interval, show_number

_METHODS = {
    "comparisons": (
        "New cases were compared with the anchors of a fixed Bradley–Terry scale. Each one's "
        "posterior severity was computed with the anchors' own uncertainty and the raters' lapse "
        "rate, from a prior that follows the anchors' distribution and leaves room beyond its ends."
    ),
    "grades": (
        "New cases were graded by raters calibrated with a graded response model. Each one's "
        "posterior severity was averaged over posterior draws of the raters' slopes and thresholds."
    ),
}


def chapter(placements: Placements) -> Chapter:
    caption = "The new cases, under the cases from which the scale was made."
    blocks: list[Block] = [
        Plot("placements", placements.plot_placements, caption),
        _table(placements),
    ]
    return Chapter(
        "New cases",
        _findings(placements),
        [Section("Where they fall", blocks)],
        _METHODS[placements.kind],
    )


def describe_case(row: Mapping[str, Any]) -> str:
    """One case's result in words."""
    words = (
        f"Severity {show_number(row['severity'], 1)} (95% interval "
        f"{show_interval(row['low'], row['high'], 1)}): more severe than about "
        f"{row['percentile']:.0f} in 100 of the reference's cases "
        f"({show_interval(row['percentile_low'], row['percentile_high'], 0)})."
    )
    if "grade" in row:
        words += f" The likeliest grade is {row['grade']} ({row['p_' + row['grade']]:.0%})."
    return words


def _findings(placements: Placements) -> list[Finding]:
    findings = []
    if len(placements.severity) <= 3:
        for case, row in placements.severity.iterrows():
            findings.append(Finding(f"How severe is {case}?", describe_case(row)))
    question = "Is another opinion needed?"
    if doubtful := placements.flagged(ANOTHER_OPINION):
        answer = f"Yes, for {count_of(len(doubtful), 'case')}: {list_some(doubtful)}."
        findings.append(Finding(question, answer, "caution"))
    else:
        findings.append(Finding(question, "No. The judgements given are enough.", "good"))
    if beyond := list(dict.fromkeys(placements.flagged(ABOVE) + placements.flagged(BELOW))):
        answer = (
            f"Perhaps not {list_some(beyond)}. For a case beyond the mildest or the most severe "
            "of the reference, the outer end of its interval is only an assumption."
        )
        findings.append(Finding("Does the scale reach every case?", answer, "caution"))
    return findings


def _table(placements: Placements) -> Table:
    table = placements.severity
    shown = {
        "Case": table.index,
        "Severity": table["severity"],
        "95% interval": list(map(show_interval, table["low"], table["high"])),
        "Percentile": table["percentile"].round().astype(int),
        "Judgements": table["n"],
    }
    if "grade" in table:
        shown["Grade"] = [
            f"{row['grade']} ({row['p_' + row['grade']]:.0%})" for _, row in table.iterrows()
        ]
    return Table(pd.DataFrame(shown | {"Flags": table["flags"]}), "Each new case on the scale.")
