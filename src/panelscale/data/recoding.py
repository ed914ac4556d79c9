"""Joining grades (`--merge`), and adding sub-scores up (`--total`)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from panelscale.data import Dataset, Grades, Measurements, Scale
from panelscale.data.scale import LONGEST_SCALE
from panelscale.data.spelling import fold, grade_key, parse_grade, spell_number
from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some

Found = TypeVar("Found")


def merge(dataset: Dataset, rule: str) -> Dataset:
    """[QUESTION=]NEW=OLD+OLD. Without a question, it is for each that has all those grades."""
    asked = {
        name: own for name, own in dataset.asked.items() if dataset.grades.keys() & _titles(own)
    }
    named, sign, rest = rule.partition("=")
    own = [name for name in asked if fold(name) == fold(named) and "=" in rest]
    if own:
        named, sign, rest = rest.partition("=")
    if not (sign and named.strip() and "+" in rest):
        raise InputError(f"--merge takes [QUESTION=]NEW=OLD+OLD, as in A=A1+A2+A3, not '{rule}'.")
    scales = {
        title: dataset.grades[title].scale for n in own or asked for title in _titles(asked[n])
    }
    found = {title: places for title, s in scales.items() if (places := _split(rest, s.find))}
    if not found:
        known = "; ".join(f"{title}: {scale}" for title, scale in [*scales.items()][:4])
        raise InputError(
            f"--merge '{rule}' fits no question: none has all of the grades {rest.strip()}. "
            + (f"The grades are, for {known}." if known else "There are no grades.")
        )
    for title, places in found.items():
        dataset = _merge_one(dataset, title, named.strip(), sorted(set(places)))
    note = f"Merged {rest.strip()} into {named.strip()}"
    return replace(dataset, notes=(*dataset.notes, f"{note}{f', for {own[0]}' if own else ''}."))


def _titles(records: Mapping[str, Grades | Measurements]) -> set[str]:
    return {record.question for record in records.values()}


def _split(text: str, find: Callable[[str], Found | None]) -> list[Found]:
    """The things that are joined by +, which their names may hold too. Empty if any is unknown."""
    for end in [len(text), *(place for place in range(len(text))[::-1] if text[place] == "+")]:
        if text[:end].strip() and (first := find(text[:end].strip())) is not None:
            rest = _split(text[end + 1 :], find) if end < len(text) else []
            if rest or end == len(text):
                return [first, *rest]
    return []


def _merge_one(dataset: Dataset, title: str, name: str, places: Sequence[int]) -> Dataset:
    grades = dataset.grades[title]
    old = grades.scale
    if old.ordered and np.ptp(places) >= len(places):
        raise InputError(
            f"--merge joins {list_some(old.labels[p] for p in places)}, which are not neighbours "
            f"in the scale {old}. If the order means nothing, add --scale nominal."
        )
    if old.find(name) not in (None, *places):
        raise InputError(f"--merge makes '{name}', which is already another grade of '{title}'.")
    renamed = [name if place in places else label for place, label in enumerate(old.labels)]
    scale = Scale(tuple(dict.fromkeys(renamed)), old.ordered)
    if len(scale) < 2:
        raise InputError(f"--merge leaves '{title}' with one grade. Keep at least two apart.")

    def rename(text: object) -> object:
        return text if (place := old.find(text)) is None else renamed[place]

    grade = np.array([scale.labels.index(label) for label in renamed])[grades.grade]
    changes: dict = {"grades": {**dataset.grades, title: replace(grades, scale=scale, grade=grade)}}
    before = dataset.merged.get(title) or {label: label for label in old.labels}
    changes["merged"] = {**dataset.merged, title: {g: rename(now) for g, now in before.items()}}
    truth = dataset.truth.get(title, {})
    # A diagnosis coded 0 and 1 is not written in the grades, even if they have those numbers.
    if len(old) == 2 or not {*map(grade_key, truth.values())} <= {"0", "1"}:
        changes["truth"] = {**dataset.truth, title: {c: rename(t) for c, t in truth.items()}}
    if dataset.cases is not None and title in dataset.cases:
        settled = dataset.cases[title].astype(object).map(rename, "ignore")
        kind = pd.CategoricalDtype(scale.labels, scale.ordered)
        changes["cases"] = dataset.cases.assign(**{title: settled.astype(kind)})
    return replace(dataset, **changes)


def total(dataset: Dataset, rule: str) -> Dataset:
    """NAME=Q1+Q2: a new question, for each reading in which a rater answered all of those."""
    name, _, rest = (part.strip() for part in rule.partition("="))
    asked = dataset.asked
    by_fold = {fold(question): question for question in asked}
    parts = _split(rest, lambda text: by_fold.get(fold(text)))
    if not name or len(set(parts)) < max(len(parts), 2):
        raise InputError(
            f"--total takes NAME=Q1+Q2, with two or more different questions, not '{rule}'. "
            f"The questions are {list_some(map(repr, asked), 30)}."
        )
    if fold(name) in {*by_fold, *map(fold, dataset.questions)}:
        raise InputError(f"--total makes '{name}', which is already a question. Use another name.")

    sums = dict(_sums([asked[part] for part in parts]))
    if not sums:
        raise InputError(f"--total '{name}' is empty: no rater answered all of {rest} for a case.")
    values = np.concatenate([own.dropna() for own in sums.values()])
    steps = np.arange(values.min(), values.max() + 1)
    graded = all(isinstance(r, Grades) for part in parts for r in asked[part].values())
    graded &= len(steps) <= LONGEST_SCALE and bool(np.isin(values, steps).all())
    for condition, own in sums.items():
        title, known = f"{name} ({condition})" if condition else name, own.dropna()
        case, rater, reading = map(known.index.get_level_values, range(3))
        record: Grades | Measurements = Measurements.build(title, case, rater, known, reading)
        if graded:
            scale = Scale(tuple(map(spell_number, steps)))
            record = Grades.build(title, scale, case, rater, steps.searchsorted(known), reading)
        dataset = _add(dataset, record, [asked[part][condition].question for part in parts])
        if condition:
            dataset = replace(dataset, conditions={**dataset.conditions, title: (name, condition)})
        gaps = count_of(len(own) - len(known), "reading")
        left = f" Left out {gaps} with a part missing." * (len(own) > len(known))
        note = f"{title} is the sum of {list_some(parts, 30)}: {record.describe()}.{left}"
        dataset = replace(dataset, notes=(*dataset.notes, note))
    return replace(dataset, sums={**dataset.sums, name: tuple(parts)})


def _sums(parts: Sequence[Mapping[str, Grades | Measurements]]) -> Iterator[tuple[str, pd.Series]]:
    """By condition: the sums by case, rater and reading, which are NaN where a part is missing."""
    for condition in parts[0]:
        if all(condition in part for part in parts):
            scores = pd.concat([_scores(part[condition]) for part in parts], axis=1)
            if (summed := scores.sum(axis=1, skipna=False).round(12)).notna().any():
                yield condition, summed


def _scores(record: Grades | Measurements) -> pd.Series:
    index = pd.MultiIndex.from_frame(record.to_frame()[["case", "rater", "reading"]])
    if isinstance(record, Measurements):
        return pd.Series(record.value, index)
    answers = {"no": (0.0, ""), "yes": (1.0, "")}
    points = [answers.get(grade_key(label)) or parse_grade(label) for label in record.scale.labels]
    numbers = [point[0] for point in points if point and not point[1]]
    if record.anonymous or len(numbers) < len(points):
        fault = "are only counted" if record.anonymous else f"are not numbers ({record.scale})"
        raise InputError(
            f"--total adds up '{record.question}', whose answers {fault}. Give each rater's points."
        )
    return pd.Series(np.array(numbers)[record.grade], index)


def _add(dataset: Dataset, record: Grades | Measurements, parts: Sequence[str]) -> Dataset:
    """With the truth that all of its parts share, as a diagnosis is."""
    kind = "grades" if isinstance(record, Grades) else "measurements"
    changes: dict = {kind: {**getattr(dataset, kind), record.question: record}}
    first, *others = (dataset.truth.get(part) for part in parts)
    if first and all(other == first for other in others):
        changes["truth"] = {**dataset.truth, record.question: first}
    return replace(dataset, **changes)
