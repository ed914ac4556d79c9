"""What a report says of the data as a whole."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from panelscale.data import Dataset
from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.report.agreement import TITLES
from panelscale.report.blocks import Chapter, Finding, Section, Table, Text
from panelscale.report.cells import show_number


def describe_size(dataset: Dataset) -> str:
    """As in "12 raters · 15 cases · 240 grades"."""
    records = dataset.records
    questions = len({record.question for record in records})
    counts = {
        "question": questions if questions > 1 else 0,
        "rater": len({rater for record in records for rater in record.raters}),
        "case": len({case for record in records for case in record.cases}),
        "grade": sum(map(len, dataset.grades.values())),
        "measurement": sum(map(len, dataset.measurements.values())),
        "comparison": round(sum(pairs.count.sum() for pairs in dataset.comparisons.values())),
    }
    return " · ".join(count_of(count, noun) for noun, count in counts.items() if count)


def overview(questions: Mapping[str, Mapping[str, Any]], minor: Sequence[Chapter]) -> Chapter:
    """`questions` is as in summary.json; `minor` are the chapters of those reported briefly."""
    rows = [
        {
            "Question": name,
            "Answered by": entry["kind"],
            "Cases": entry["cases"],
            "Raters": entry["raters"] or None,
            "Judgements": entry["judgements"],
            "Reliability or agreement": _headline(entry),
        }
        for name, entry in questions.items()
    ]
    table = Table(pd.DataFrame(rows, dtype=object), "The questions in these data.", rows=len(rows))
    if not minor:
        return Chapter("All questions", sections=[Section("", [table])])
    hint = Text("Some questions are reported briefly. Add --full to get every figure for each.")
    return Chapter("All questions", [_attention(minor)], [Section("", [table, hint])])


def _headline(entry: Mapping[str, Any]) -> str:
    if entry.get("reliability") is not None:
        return f"Reliability {show_number(entry['reliability'])}"
    if agreement := entry.get("agreement"):
        names, values = (
            dict.fromkeys(agreement[key] for key in ("kappa", "recommended") if key in agreement),
            agreement["coefficients"],
        )
        return "; ".join(f"{TITLES[name]} {show_number(values[name])}" for name in names)
    return "–"


def _attention(minor: Sequence[Chapter]) -> Finding:
    asked = "Do the questions that are reported briefly need attention?"
    serious, doubtful = (
        [f"“{chapter.title}”" for chapter in minor if any(f.tone == tone for f in chapter.findings)]
        for tone in ("bad", "caution")
    )
    if serious:
        answer = f"Yes. A serious problem is marked under {list_some(serious)}."
        return Finding(asked, answer, "caution")
    if doubtful:
        points = f"Points to check are marked in {len(doubtful)} of their {len(minor)} chapters."
        return Finding(asked, f"None has a serious problem. {points}")
    return Finding(asked, "No. Their checks found nothing.", "good")
