"""The parts of an analysis as the chapters of one report."""

import re
from collections.abc import Sequence
from dataclasses import replace

from panelscale.analysis.part import Part
from panelscale.report.blocks import Block, Chapter, Plot


def write_chapters(parts: Sequence[Part]) -> list[Chapter]:
    """A chapter for each part, in their order."""
    names = list(dict.fromkeys(part.question for part in parts if part.question))
    chapters = []
    for part in parts:
        chapter = replace(part.chapter(), minor=True) if part.brief else part.chapter()
        prefix = ""
        if len(names) > 1 and part.question:
            chapter = replace(chapter, title=f"{part.question}: {chapter.title}")
            prefix = f"{names.index(part.question) + 1:02}-{_slug(part.question)}"
        chapters.append(_name_plots(chapter, prefix, part.analysis))
    return chapters


def _slug(question: str) -> str:
    """Only letters and digits of a user's name reach a file's name."""
    return "".join(f"{word}-" for word in re.findall("[a-z0-9]+", question[:24].lower()))


def _name_plots(chapter: Chapter, prefix: str, analysis: str) -> Chapter:
    def rename(block: Block) -> Block:
        if not isinstance(block, Plot):
            return block
        name = block.name.removeprefix(f"{analysis.removesuffix('s')}-")
        return replace(block, name=f"{prefix}{analysis}-{name}")

    sections = [replace(s, blocks=[rename(block) for block in s.blocks]) for s in chapter.sections]
    return replace(chapter, sections=sections)
