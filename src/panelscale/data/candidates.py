"""Taking candidates, such as an AI model, out of the panel."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from panelscale.data import Comparisons, Dataset, Flags, Grades, Measurements
from panelscale.data.names import natural_key
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some

Record = TypeVar("Record", bound=Grades | Measurements | Comparisons)


def set_aside(dataset: Dataset, given: str | Sequence[str]) -> Dataset:
    """With these raters' answers in `candidates`, and nowhere else."""
    names = [_find(dataset, str(name)) for name in ([given] if np.ndim(given) == 0 else given)]
    if not names:
        return dataset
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
    raters = None if dataset.raters is None else dataset.raters.drop(names, errors="ignore")
    note = f"Kept {list_some(dict.fromkeys(names))} out of the panel, in every analysis."
    notes = (*dataset.notes, note)
    return replace(dataset, **panels, candidates=candidates, raters=raters, notes=notes)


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
