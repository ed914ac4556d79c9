"""The chapter on new cases placed on a saved scale."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.fits.flags import SURE
from panelscale.reference.result import ABOVE, ANOTHER_OPINION, BELOW, CONFLICT, Placements
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table
from panelscale.report.cells import percent, show_interval, show_number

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
    if placements.decision_at is not None:
        caption += " Among a case's chances of each grade, a black mark is where treatment changes."
    blocks: list[Block] = [
        Plot("placements", placements.plot_placements, caption, main=True),
        _table(placements),
    ]
    return Chapter(
        "New cases",
        _findings(placements),
        [Section("Where they fall", blocks)],
        f"{_METHODS[placements.kind]} The reference's fingerprint is "
        f"{placements.reference.fingerprint}; only scores with the same one can be compared.",
    )


def describe_case(row: Mapping[str, Any], decision_at: str | None) -> str:
    """One case's result in words."""
    words = (
        f"Severity {show_number(row['severity'], 1)} (95% interval "
        f"{show_interval(row['low'], row['high'], 1)}): more severe than about "
        f"{row['percentile']:.0f} in 100 of the reference's cases "
        f"({show_interval(row['percentile_low'], row['percentile_high'], 0)})."
    )
    if "grade" in row:
        words += f" The likeliest grade is {_grade(row)}."
    if decision_at is not None:
        words += f" The chance of grade {decision_at} or higher is {percent(row['p_over_line'])}."
    return words


def _grade(row: Mapping[str, Any]) -> str:
    return f"{row['grade']} ({percent(row['p_' + row['grade']])})"


def _doubt(placements: Placements) -> str:
    if placements.decision_at is not None:
        doubt = f"It is in doubt whether grade {placements.decision_at} is reached."
        if placements.kind == "comparisons":
            doubt += " Near that line graders themselves differ, which no comparison can settle."
        return doubt
    if placements.kind == "grades":
        return f"No grade has a chance of {SURE:.0%}."
    return "The interval is still wide, compared with the differences between cases."


def _findings(placements: Placements) -> list[Finding]:
    findings = []
    if len(placements.severity) <= 3:
        for case, row in placements.severity.iterrows():
            words = describe_case(row, placements.decision_at)
            findings.append(Finding(f"How severe is {case}?", words))
    question = "Is another opinion needed?"
    if doubtful := placements.flagged(ANOTHER_OPINION):
        answer = f"Yes, for {count_of(len(doubtful), 'case')}: {list_some(doubtful)}."
        conflicting = placements.flagged(CONFLICT)
        if len(conflicting) < len(doubtful):
            answer += f" {_doubt(placements)}"
        if conflicting:
            answer += (
                f" The judgements of {list_some(conflicting)} fit no one severity, so the interval "
                "cannot be trusted. Check them for slips, and that the more severe was meant."
            )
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
        shown["Grade (chance)"] = [_grade(row) for _, row in table.iterrows()]
    if placements.decision_at is not None:
        shown[f"Grade {placements.decision_at} or higher"] = table["p_over_line"].map(percent)
    return Table(
        pd.DataFrame(shown | {"Flags": table["flags"]}), "Each new case on the scale.", main=True
    )
