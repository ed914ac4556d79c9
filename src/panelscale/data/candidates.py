"""Taking candidates, such as an AI model, out of the panel."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from panelscale.data import Comparisons, Dataset, Flags, Grades, Measurements, Scale
from panelscale.data.names import natural_key
from panelscale.data.spelling import fold, spell_number
from panelscale.errors import InputError, list_some

Record = TypeVar("Record", bound=Grades | Measurements | Comparisons)

# Whole numbers in so few steps are grades, though a candidate's scores stood in their column.
_MOST_GRADES = 11


def set_aside(dataset: Dataset, given: str | Sequence[str]) -> Dataset:
    """With these raters' answers in `candidates`, and nowhere else."""
    asked = [str(name) for name in ([given] if np.ndim(given) == 0 else given)]
    if not asked:
        return dataset
    scores = {name: column for name in asked if (column := _column_of_scores(dataset, name))}
    names = [scores[name].raters[0] if name in scores else _find(dataset, name) for name in asked]
    panels: dict[str, Any] = {}
    for kind in ("grades", "measurements", "comparisons"):
        panels[kind] = {}
        for title, record in getattr(dataset, kind).items():
            members = ~np.isin(record.raters, names)
            if members.all() or members.any():
                panels[kind][title] = record if members.all() else _of_raters(record, members)
    if not any(panels.values()):
        raise InputError("--candidate names every rater, which leaves no panel to judge by.")
    candidates = {
        record.question: tuple(_of_raters(record, np.equal(record.raters, name)) for name in own)
        for records in dataset.asked.values()
        for record in records.values()
        if (own := [name for name in dict.fromkeys(names) if name in record.raters])
    }
    for column in scores.values():
        candidates[column.question] = (*candidates.get(column.question, ()), column)
    notes = [f"Kept {list_some(dict.fromkeys(names))} out of the panel, in every analysis."]
    for name, records in dataset.asked.items():
        titles = [r.question for r in records.values() if r.question in panels["measurements"]]
        graded = _as_grades([panels["measurements"][title] for title in titles])
        if graded and not _as_grades([dataset.measurements[title] for title in titles]):
            panels["grades"] |= {panels["measurements"].pop(r.question).question: r for r in graded}
            notes.append(f"The panel's answers to '{name}' are then grades, {graded[0].scale}.")
    columns = [own.raters[0] for own in scores.values()]
    cases = None if dataset.cases is None else dataset.cases.drop(columns=columns)
    raters = None if dataset.raters is None else dataset.raters.drop(names, errors="ignore")
    changes = {"cases": cases, "raters": raters, "notes": (*dataset.notes, *notes), **panels}
    return replace(dataset, candidates=candidates, **changes)


def _column_of_scores(dataset: Dataset, given: str) -> Measurements | None:
    """Beside the raters' grades, a model's probabilities are read as a fact about the cases."""
    raters = {fold(name) for record in dataset.records for name in record.raters}
    if dataset.cases is None or len(dataset.asked) != 1 or fold(given) in raters:
        return None
    title = next(iter(*[own.values() for own in dataset.asked.values()])).question
    for name, column in dataset.cases.items():
        if fold(str(name)) == fold(given) and column.dtype == float and column.notna().any():
            known = column.dropna()
            scores = Measurements.build(title, known.index, [str(name)] * len(known), known)
            return replace(scores, patients=dataset.patients)
    return None


def _as_grades(records: Sequence[Measurements]) -> list[Grades]:
    """On one scale; or none, if they are not grades."""
    values = np.concatenate([[], *(record.value for record in records)])
    if not len(values) or (values % 1).any() or np.ptp(values) >= _MOST_GRADES:
        return []
    least = values.min()
    scale = Scale(tuple(map(spell_number, np.arange(least, values.max() + 1))))
    return [
        Grades(
            r.question,
            scale,
            r.cases,
            r.raters,
            r.case,
            r.rater,
            (r.value - least).astype(np.int64),
            r.reading,
        )
        for r in records
    ]


def _find(dataset: Dataset, given: str) -> str:
    raters = {name for record in dataset.records for name in record.raters}
    found = [name for name in raters if fold(name) == fold(given)]
    if given not in raters and len(found) != 1:
        known = list_some(sorted(raters, key=natural_key), 30)
        remedy = f"The raters are {known}." if raters else "These data do not name their raters."
        raise InputError(f"--candidate names '{given}', who is not a rater. {remedy}")
    return given if given in raters else found[0]


def _of_raters(record: Record, chosen: Flags) -> Record:
    """As though the others had never answered."""
    keep = chosen[record.rater]
    columns = {field.name: getattr(record, field.name) for field in fields(record)}
    changes: dict[str, Any] = {
        name: own[keep] for name, own in columns.items() if isinstance(own, np.ndarray)
    }
    changes["rater"] = (chosen.cumsum() - 1)[changes["rater"]]
    changes["raters"] = tuple(np.array(record.raters, object)[chosen])
    # Cases that only the others answered go too.
    sides = ("left", "right") if isinstance(record, Comparisons) else ("case",)
    cases = np.ones(len(record.cases), bool)
    cases[np.concatenate([columns[side] for side in sides])] = False
    cases[np.concatenate([changes[side] for side in sides])] = True
    changes |= {side: (cases.cumsum() - 1)[changes[side]] for side in sides}
    changes["cases"] = tuple(np.array(record.cases, object)[cases])
    return replace(record, **changes)
