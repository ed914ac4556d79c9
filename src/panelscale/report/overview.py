"""What a report says of the data as a whole."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from panelscale.agreement.titles import TITLES
from panelscale.data import Comparisons, Dataset, Grades
from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.report.blocks import Block, Chapter, Finding, Section, Table, Text
from panelscale.report.cells import show_estimate

_ANSWERS = ("grade", "measurement", "comparison")


class _Estimate(NamedTuple):
    value: float
    low: float = float("nan")
    high: float = float("nan")


_NONE = {"–": _Estimate(float("nan"))}


def sizes(dataset: Dataset) -> dict[str, int]:
    """By noun, without those of which there are none. Only what was judged counts."""
    questions = len({dataset.conditions.get(name, [name])[0] for name in dataset.questions})
    counts = {
        "question": questions if questions > 1 else 0,
        "condition": len({condition for _, condition in dataset.conditions.values()}),
        "rater": len(_raters(dataset)),
        "case": len(_cases(dataset)),
        "grade": sum(map(len, dataset.grades.values())),
        "measurement": sum(map(len, dataset.measurements.values())),
        "comparison": round(sum(pairs.count.sum() for pairs in dataset.comparisons.values())),
    }
    return {noun: count for noun, count in counts.items() if count}


def _raters(dataset: Dataset) -> set[str]:
    named = [r for r in dataset.records if r.raters and not (isinstance(r, Grades) and r.anonymous)]
    return {record.raters[rater] for record in named for rater in np.unique(record.rater)}


def _cases(dataset: Dataset) -> set[str]:
    return {
        r.cases[case]
        for r in dataset.records
        for case in np.unique([r.left, r.right] if isinstance(r, Comparisons) else r.case)
    }


def describe_size(dataset: Dataset) -> str:
    """As in "12 raters · 15 cases · 240 grades"."""
    return " · ".join(count_of(count, noun) for noun, count in sizes(dataset).items())


def describe_data(dataset: Dataset) -> str:
    """A sentence with the numbers of judgements, cases and raters."""
    said = {noun: count_of(count, noun) for noun, count in sizes(dataset).items()}
    if patients := len({dataset.patients.get(case) for case in _cases(dataset)} - {None}):
        said["patient"] = count_of(patients, "patient")
    if not all(grades.scale.ordered for grades in dataset.grades.values()):
        said["grade"] = said["grade"].replace("grade", "rating")
    answers = list_some(said[noun] for noun in _ANSWERS if noun in said)
    joints = {"case": "of", "patient": "from", "rater": "by", "question": "for", "condition": "in"}
    rest = [f"{joint} {said[noun]}" for noun, joint in joints.items() if noun in said]
    candidates = [record for own in dataset.candidates.values() for record in own]
    names = list_some(dict.fromkeys(record.raters[0] for record in candidates))
    apart = f", and {sum(map(len, candidates)):,} more by {names}, outside the panel" * bool(names)
    return f"The data were {' '.join([answers, *rest])}{apart}."


def overview(
    dataset: Dataset,
    questions: Mapping[str, Mapping[str, Any]],
    agreement: pd.DataFrame | None,
    behind: Sequence[Chapter],
    brief: Collection[str],
) -> Chapter:
    """`behind` are the chapters that are only in the appendix, and `brief` names the questions
    that have no other."""
    estimates = {name: dict(_headline(name, e, agreement)) for name, e in questions.items()}
    rows = [
        [
            *(cell if place == 0 else "" for cell in _counts(dataset.spell_out(name), entry)),
            title,
            show_estimate(estimate),
        ]
        for name, entry in questions.items()
        for place, (title, estimate) in enumerate((estimates[name] or _NONE).items())
    ]
    headings = ["Question", "Cases", "Raters", "Judgements", "Measure", "Value (95% CI)"]
    caption = "The questions that were asked, and how reliably each was answered."
    frame = pd.DataFrame(rows, columns=headings, dtype=object)
    blocks: list[Block] = [Table(frame, caption, rows=len(rows), main=bool(brief))]
    if brief:
        blocks.append(Text("Some questions are reported briefly. --full gives each every figure."))
    briefly = {dataset.spell_out(name): estimates[name] for name in estimates if name in brief}
    return Chapter(
        "All questions",
        [_attention(behind)] if behind else [],
        [Section("", blocks)],
        results=" ".join(_ranges(briefly)),
        primary=next((chapter.primary for chapter in behind if chapter.primary), ""),
    )


def _counts(question: str, entry: Mapping[str, Any]) -> list[object]:
    return [question, entry["cases"], entry["raters"] or None, entry["judgements"]]


def _headline(
    question: str, entry: Mapping[str, Any], agreement: pd.DataFrame | None
) -> Iterator[tuple[str, _Estimate]]:
    if entry.get("reliability") is not None:
        yield "Reliability", _Estimate(entry["reliability"])
    elif entry["kind"] == "joint":
        yield "Reliability", _Estimate(entry["fit"]["reliability"])
    if agreement is not None and (quoted := entry.get("agreement")):
        rows = agreement[agreement["question"] == question].set_index("coefficient")
        for name in filter(None, [quoted.get("kappa"), quoted["recommended"]]):
            if pd.notna(rows["value"].get(name)):
                title = TITLES[name].partition(":")[0]
                yield title, _Estimate(*rows.loc[name, ["value", "low", "high"]])


def _ranges(estimates: Mapping[str, Mapping[str, _Estimate]]) -> Iterator[str]:
    for title in dict.fromkeys(title for each in estimates.values() for title in each):
        ranked = sorted((each[title], name) for name, each in estimates.items() if title in each)
        least, most = (
            f"{show_estimate(e, 'CI')} for {name}" for e, name in (ranked[0], ranked[-1])
        )
        if len(ranked) == 1:
            yield f"{title} was {least}."
        else:
            yield f"{title} ranged from {least} to {most}, in {len(ranked)} questions."


def _attention(behind: Sequence[Chapter]) -> Finding:
    asked = "Does anything in the appendix need attention?"
    points: dict[tuple[bool, str], dict[str, None]] = {}
    for chapter in behind:
        for finding in chapter.doubts:
            point = finding.point or f"See the answer to “{finding.question}”"
            points.setdefault((finding.tone != "bad", point), {})[chapter.question] = None
    if not points:
        return Finding(asked, "No. The checks of the questions there found nothing.", "good")
    said = [
        f"{point}{'' if mild else ', which is serious'}: {list_some(points[mild, point], 4)}."
        for mild, point in sorted(points, key=lambda key: key[0])
    ]
    serious = not all(mild for mild, _ in points)
    opening = "Yes." if serious else "Nothing serious."
    return Finding(asked, " ".join([opening, *said]), "caution" if serious else "plain")
