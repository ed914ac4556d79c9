"""The parts of an analysis, gathered into tables and one summary."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from panelscale import __version__
from panelscale.analysis.options import Options
from panelscale.analysis.part import Part
from panelscale.data import Dataset

NOT_CONVERGED = "not converged"
_FIRST_TABLES = ("severity", "raters", "agreement", "explanation")
_SEVERITY_COLUMNS = ["question", "case", "severity", "sd", "low", "high", "rank", "n", "flags"]


def listed_as(part: Part, dataset: Dataset) -> str:
    """The question's name in the files. One answered both ways keeps it for the joint fit."""
    both = part.question in dataset.grades and part.question in dataset.comparisons
    if both and part.analysis in ("grades", "comparisons"):
        return f"{part.question} ({part.analysis})"
    return part.question


def collate_tables(parts: Sequence[Part], dataset: Dataset) -> dict[str, pd.DataFrame]:
    """Each table that has rows, by the name of its file."""
    pieces: dict[str, list[pd.DataFrame]] = {name: [] for name in _FIRST_TABLES}
    for part in parts:
        for name, table in part.tables.items():
            if not table.empty:
                pieces.setdefault(name.replace("-", "_"), []).append(
                    _labelled(table, part, dataset)
                )
    tables = {name: pd.concat(group, ignore_index=True) for name, group in pieces.items() if group}
    if "severity" in tables:
        others = tables["severity"].columns.difference(_SEVERITY_COLUMNS, sort=False)
        tables["severity"] = tables["severity"][[*_SEVERITY_COLUMNS, *others]]
    if "raters" in tables:
        tables["raters"]["flags"] = tables["raters"].pop("flags")
    if dataset.simulated:
        return {name: table.assign(simulated="yes") for name, table in tables.items()}
    return tables


def _labelled(table: pd.DataFrame, part: Part, dataset: Dataset) -> pd.DataFrame:
    # Whole numbers stay whole beside questions that lack their column.
    table = table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64")).copy()
    if part.analysis != "explanation" and "question" not in table:
        table.insert(0, "question", listed_as(part, dataset))
    if not part.converged:
        flags = table.get("flags", pd.Series("", table.index))
        table["flags"] = (f"{NOT_CONVERGED}; " + flags).str.removesuffix("; ")
    return table


def collate_summary(parts: Sequence[Part], dataset: Dataset, options: Options) -> dict[str, Any]:
    questions: dict[str, dict[str, Any]] = {}
    answered = {*dataset.grades, *dataset.comparisons, *dataset.measurements}
    summary: dict[str, Any] = {
        "version": __version__,
        "name": dataset.name,
        "simulated": dataset.simulated,
        "converged": all(part.converged for part in parts),
        "options": vars(options),
        "inputs": dataset.hashes,
        "notes": dataset.notes,
        "questions": questions,
    }
    for part in parts:
        entry = summary
        if part.question in answered:
            entry = questions.setdefault(listed_as(part, dataset), _counts(part, dataset))
        elif part.question:  # such as a question over all its conditions
            entry = summary.setdefault("across", {}).setdefault(part.question, {})
        converged = part.converged and entry.get("converged", True)
        entry |= {**part.summary, "converged": converged}
    return _plain(summary)


def _counts(part: Part, dataset: Dataset) -> dict[str, Any]:
    if measured := dataset.measurements.get(part.question):
        kind, cases, raters = "measurements", measured.cases, measured.raters
        judgements = len(measured)
    elif part.analysis == "comparisons" or part.question not in dataset.grades:
        pairs = dataset.comparisons[part.question]
        kind, cases, raters, judgements = (
            "comparisons",
            pairs.cases,
            pairs.raters,
            pairs.count.sum(),
        )
    else:
        grades = dataset.grades[part.question]
        kind = "grades" if grades.scale.ordered else "categories"
        cases, raters, judgements = grades.cases, grades.raters, len(grades)
    return {
        "kind": kind,
        "cases": len(cases),
        "raters": len(raters),
        "judgements": round(judgements),
    }


def _plain(value: Any) -> Any:
    """In the types that strict JSON has, which has no NaN."""
    match value:
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple() | np.ndarray():
            return [_plain(item) for item in value]
        case np.generic():
            return _plain(value.item())
        case float():
            return value if np.isfinite(value) else None
        case None | int() | str():
            return value
    return str(value)
