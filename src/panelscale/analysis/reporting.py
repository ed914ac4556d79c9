"""The parts of an analysis as the chapters of one report."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from panelscale.analysis.part import Part
from panelscale.data import Dataset
from panelscale.report.blocks import Block, Chapter, Plot
from panelscale.report.checklist import checklist
from panelscale.report.outline import arrange
from panelscale.report.overview import overview


def write_chapters(
    parts: Sequence[Part],
    dataset: Dataset,
    questions: Mapping[str, Mapping[str, Any]],
    agreement: pd.DataFrame | None,
    full: bool,
) -> list[Chapter]:
    """A chapter for each part, an overview of several questions, and the checklist, arranged.

    `questions` is as in summary.json, and `agreement` is that table.
    """
    compared = any(part.leads and not (part.failure or part.brief) for part in parts)
    chapters, behind = [], []
    for part in parts:
        chapter = _with_plots_named(_about(part, dataset), part, full)
        # Beside the comparison of conditions, each condition by itself is a detail.
        if part.brief or (compared and not part.leads and part.question in dataset.conditions):
            chapter = replace(chapter, minor=True)
            behind.append(chapter)
        chapters.append(chapter)
    if len(dataset.questions) > 1:
        brief = {part.question for part in parts if part.brief and not part.leads}
        place = next((p for p, chapter in enumerate(chapters) if chapter in behind), len(chapters))
        chapters.insert(place, overview(dataset, questions, agreement, behind, brief))
    return arrange([*chapters, checklist(dataset)])


def _about(part: Part, dataset: Dataset) -> Chapter:
    """The part's chapter, with its verdict, and its question if there are several."""
    several = len({dataset.conditions.get(name, [name])[0] for name in dataset.questions}) > 1
    named = part.question and (several or part.question in dataset.conditions)
    failed = [check for check in part.summary.get("checks", {}).values() if not check["passed"]]
    marks = {"Simulated data": dataset.simulated, "Not converged": not part.converged}
    return replace(
        part.chapter(),
        stamp=". ".join(mark for mark, applies in marks.items() if applies),
        question=dataset.spell_out(part.question) if named else "",
        leads=part.leads,
        trusted=part.summary.get("trusted", ""),
        faults=[(check["fault"], check["distrust"]) for check in failed],
    )


def _with_plots_named(chapter: Chapter, part: Part, full: bool) -> Chapter:
    prefix = (_slug(part.question) if chapter.question else "") + part.analysis

    def name(block: Block) -> Block:
        if not isinstance(block, Plot):
            return block
        own = block.name.removeprefix(f"{part.analysis.removesuffix('s')}-")
        return replace(block, name=f"{prefix}-{own}")

    def wanted(block: Block) -> bool:
        return full or not (isinstance(block, Plot) and block.extra)

    sections = [replace(s, blocks=[*map(name, filter(wanted, s.blocks))]) for s in chapter.sections]
    return replace(chapter, sections=sections)


def _slug(question: str) -> str:
    """Only letters and digits of a user's name reach a file's name."""
    return "".join(f"{word}-" for word in re.findall("[a-z0-9]+", question[:24].lower()))
