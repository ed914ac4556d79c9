"""From the entries of every table to one dataset."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from panelscale.data import Comparisons, Dataset, Grades, Measurements, Scale
from panelscale.data.names import natural_key
from panelscale.data.spelling import fold
from panelscale.errors import InputError
from panelscale.tables.cells.texts import among
from panelscale.tables.layout.record import Question
from panelscale.tables.reading.comparisons import build_comparisons
from panelscale.tables.reading.descriptions import describe, join_frames, locate, one_for_each
from panelscale.tables.reading.entries import Entries
from panelscale.tables.reading.grades import build_grades
from panelscale.tables.reading.melting import Body, melt_comparisons, melt_grades
from panelscale.tables.reading.notes import tell, tell_of

_EARLIER = re.compile(r"(pre|before|baseline|without|unaided|unassisted)\b")


def split_questions(bodies: Sequence[Body], holds: str) -> dict[str, Entries]:
    """The entries of each question, from whichever tables of grades or of comparisons hold them."""
    parts: dict[str, list[tuple[str, Entries]]] = defaultdict(list)
    for body in bodies:
        if body.table.holds == holds and len(body.rows):
            melted = melt_grades(body) if holds == "grades" else melt_comparisons(body)
            for name, entries in melted.split("question"):
                if holds == "comparisons":  # a copy of grades shows in its duplicates
                    _refuse_copy(entries, [other for _, other in parts[fold(name)]])
                parts[fold(name)].append((name or holds, entries))
    return {
        min(name for name, _ in parts[key]): Entries.stack([part for _, part in parts[key]])
        for key in sorted(parts, key=natural_key)
    }


def _refuse_copy(entries: Entries, others: list[Entries]) -> None:
    roles = ("left", "right", "choice", "rater", "count")
    for other in others:
        if len(other) == len(entries) and all([*other[r]] == [*entries[r]] for r in roles):
            raise InputError(f"{entries.source} is a copy of {other.source}. Give each table once.")


def build_dataset(
    name: str,
    bodies: Sequence[Body],
    questions: Sequence[tuple[Question, Entries]],
    scales: Mapping[str, Scale],
) -> Dataset:
    """`scales`, by folded heading, are for the columns about the cases."""
    records: dict[type, dict[str, Any]] = {Grades: {}, Comparisons: {}, Measurements: {}}
    roles: dict[str, Any] = {"conditions": {}, "truth": {}}
    told: dict[tuple[str, str], list[str]] = defaultdict(list)
    for question, entries in questions:
        parts = dict(entries.split("condition"))
        for condition in sorted(parts, key=lambda c: (not _EARLIER.match(fold(c)), natural_key(c))):
            title, own = question.name + f" ({condition})" * bool(condition), parts[condition]
            record, truth = _build(title, own, question)
            for note in record.notes if record else ["it holds no grades."]:
                told[own.source, note].append(title)
            if record:
                said = tuple(tell_of(own.source, [title], note) for note in record.notes)
                records[type(record)][title] = replace(record, notes=said)
                roles["conditions"] |= {title: (question.name, condition)} if condition else {}
                roles["truth"] |= {title: truth} if truth else {}
    notes = tuple(tell_of(source, titles, note) for (source, note), titles in told.items())
    if not any(records.values()):
        raise InputError("\n".join(notes) or "The tables hold no grades or comparisons.")
    roles |= {"measurements": records[Measurements], "notes": notes}
    roles["simulated"] = any(body.simulated for body in bodies)
    dataset = Dataset(name, records[Grades], records[Comparisons], **roles)
    asked = {fold(q.name): Scale(q.scale, q.answers == "grades") for q, _ in questions if q.scale}
    missing = [code for question, _ in questions for code in question.missing]
    return _add_descriptions(dataset, bodies, {**scales, **asked}, missing)


def _build(name: str, entries: Entries, question: Question) -> tuple[Any, dict[str, str]]:
    """The record, if anyone answered, and the truth of its cases."""
    record: Grades | Comparisons | Measurements | None
    standard = among(entries["standard"], ["yes"])
    if question.paired:
        record = build_comparisons(name, entries, question)
    elif standard.all() or not (record := build_grades(name, entries.select(~standard), question)):
        return None, {}
    truth: dict[str, str] = {}
    for role, own in (("truth", entries), ("grade", entries.select(standard))):
        if role in own and len(own):
            truth |= one_for_each(own, role, record.cases, "truth")
    return record, truth


def _add_descriptions(
    dataset: Dataset, bodies: Sequence[Body], scales: Mapping[str, Scale], missing: Sequence[str]
) -> Dataset:
    frames: dict[str, list] = {"case": [], "rater": []}
    known: dict[str, dict[str, str]] = {"patient": {}, "visit": {}, "truth": {}, "picture": {}}
    pictures: dict[str, Path] = {}
    notes = list(dataset.notes)

    def judged(role: str) -> set[str]:
        return {name for record in dataset.records for name in getattr(record, f"{role}s")}

    for body in bodies:
        table, said = body.table, list(tell(body))
        for role in frames:
            if table.holds == f"{role}s" or table.holding(f"about {role}"):
                frame, more = describe(body, role, judged(role), scales, missing)
                frames[role].append(frame)
                said += more
        for role in known:
            if table.holding(role) and (role != "truth" or table.holds == "cases"):
                entries = melt_grades(body) if table.holds == "grades" else body.entries()
                known[role] |= (values := one_for_each(entries, role, judged("case"), role))
                if role == "picture":
                    pictures |= {c: locate(body.sheet.path.parent, p) for c, p in values.items()}
        notes += [f"{body.sheet.name}: {note}" for note in said]
    cases, raters = join_frames(frames["case"]), join_frames(frames["rater"])
    if cases is not None:
        questions = {fold(question): question for question in dataset.grades}
        cases = cases.rename(columns=lambda heading: questions.get(fold(heading), heading))
    # The cases' truth is for every question, unless the answers repeat it for some only.
    is_placed = any(own.items() <= known["truth"].items() for own in dataset.truth.values())
    truth = {
        r.question: known["truth"] for r in dataset.records if known["truth"] and not is_placed
    }
    described: dict[str, Any] = {"patients": known["patient"], "visits": known["visit"]}
    described |= {"truth": truth | dict(dataset.truth), "pictures": pictures}
    return replace(dataset, cases=cases, raters=raters, notes=tuple(notes), **described)
