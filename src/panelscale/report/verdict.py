"""The verdict on a fit: its finding, and the table of its checks."""

import pandas as pd

from panelscale.fits.verdict import Trust, Verdict
from panelscale.report.blocks import Finding, Table, Tone
from panelscale.report.cells import show_interval, show_number

QUESTION = "Can this fit be trusted?"
_TONES: dict[Trust, Tone] = {"yes": "good", "with care": "caution", "no": "bad"}
_OUTCOMES = {"yes": "passed", "with care": "failed", "no": "failed badly"}


def verdict_finding(verdict: Verdict, if_trusted: str) -> Finding:
    """`if_trusted` follows a "Yes". Any other answer is followed by its reasons."""
    answer = [f"{verdict.trusted.capitalize()}.", *(verdict.reasons or [if_trusted])]
    point = "".join(f"The check “{check.title}” failed" for check in verdict.failed[:1])
    return Finding(QUESTION, " ".join(answer), _TONES[verdict.trusted], point)


def checks_table(verdict: Verdict) -> Table:
    rows = [
        {
            "Check": check.title,
            "In the data": show_number(check.observed),
            "From the model": show_number(check.expected),
            "Its 95% range": show_interval(check.low, check.high),
            "Outcome": _OUTCOMES[check.trusted],
        }
        for check in verdict.checks
    ]
    frame = pd.DataFrame(rows)
    marked = pd.DataFrame(False, frame.index, frame.columns)
    marked["Outcome"] = [not check.passed for check in verdict.checks]
    caption = (
        "The checks behind the verdict. Where there are figures, the data are compared with "
        "studies simulated from the fitted model. Such a check fails only on a difference that "
        "is both beyond chance and large enough to matter."
    )
    return Table(frame, caption, marked)
